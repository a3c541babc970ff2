package jobdir

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

// maxCompactedFrameSize limits the frames of a compacted log, and so the memory needed to read one.
const maxCompactedFrameSize = 1 << 20

// compact replaces the log with a snapshot of the current state. The old log is unchanged until the new one is on
// disk. The caller holds j.commitMu and j.mu.
func (j *job) compact() error {
	refs := j.ListRefs()
	for i := range j.journal.failedRefs {
		refs = append(refs, &j.journal.failedRefs[i])
	}
	slices.SortFunc(refs, func(a, b *memory.Ref) int { return cmp.Compare(*a, *b) })

	path := filepath.Join(j.dir, stateFileName)
	var next *journal
	var newRefs []memory.Ref
	newLogs := map[string][]memory.Ref{}
	err := atomicfile.Write(path, atomicfile.Options{
		TempPath: filepath.Join(j.dir, compactedFileName), Perm: 0o600, Sync: true,
		BeforeRename: j.closeLog, // Windows cannot rename over an open file
	}, func(file *os.File) (err error) {
		next = &journal{logFile: newLogFile(file)}
		newRefs, err = j.writeSnapshot(next, refs, newLogs)
		return err
	})
	if err == nil {
		err = atomicfile.SyncDirectory(j.dir)
	}
	if err == nil {
		next.file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		if j.journal.logFile == nil { // one of the two logs is intact on disk, but this process has neither open
			j.err = err
		}
		return err
	}
	j.journal.logFile = next.logFile
	j.compactedSize = next.size
	j.Logs = newLogs
	for i, ref := range refs {
		*ref = newRefs[i]
	}
	return nil
}

// writeSnapshot writes the current state to next, and returns the new value of each of refs. It adds the new
// refs of the logs to newLogs.
func (j *job) writeSnapshot(
	next *journal, refs []*memory.Ref, newLogs map[string][]memory.Ref,
) (newRefs []memory.Ref, err error) {
	_, err = next.file.WriteString(versionLine)
	flushFrame := func(threshold int) {
		if err == nil && len(next.frame) > threshold {
			err = next.flushFrame()
		}
		if err != nil {
			next.frame = next.frame[:headerSize]
		}
	}
	for fingerprint, isHandled := range j.Seen {
		if isHandled {
			next.StoreKey(frontier.Key{Kind: frontier.FinalURLKey, Hash: fingerprint})
		} else {
			next.MarkSeen(fingerprint)
		}
		flushFrame(maxCompactedFrameSize)
	}
	for hash := range j.DedupeKeys {
		next.StoreKey(frontier.Key{Kind: frontier.DedupeKey, Hash: hash})
		flushFrame(maxCompactedFrameSize)
	}
	for hash, digest := range j.IncrementalKeys {
		next.StoreKey(frontier.Key{Kind: frontier.IncrementalKey, Hash: hash, Digest: digest})
		flushFrame(maxCompactedFrameSize)
	}
	for hash, digest := range j.StagedKeys {
		next.StoreKey(frontier.Key{Kind: frontier.StagedKey, Hash: hash, Digest: digest})
		flushFrame(maxCompactedFrameSize)
	}
	for name, entryRefs := range j.Logs {
		for _, ref := range entryRefs {
			data, err := j.journal.readOperand(ref)
			if err != nil {
				return nil, err
			}
			newLogs[name] = append(newLogs[name], next.AddLogEntry(frontier.LogEntry{Name: name, Data: data}))
			flushFrame(maxCompactedFrameSize)
		}
	}
	for _, record := range j.Records {
		next.StoreRecord(record)
		flushFrame(maxCompactedFrameSize)
	}
	for name, n := range j.Tables.Status.Counters {
		next.AddToCounter(name, n)
	}
	newRefs = make([]memory.Ref, len(refs))
	for i, ref := range refs {
		operand, err := j.journal.readOperand(*ref)
		if err != nil {
			return nil, err
		}
		newRefs[i] = next.appendRequest(operand)
		flushFrame(maxCompactedFrameSize)
	}
	next.writeMetadata(j.buildMetadata())
	flushFrame(0)
	// Repeat the metadata in a final frame, so that corruption of any frame above is not mistaken for a torn
	// write.
	next.writeMetadata(j.buildMetadata())
	flushFrame(0)
	return newRefs, err
}
