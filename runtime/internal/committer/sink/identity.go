package sink

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

const noteVersion = 1

var castagnoliTable = crc32.MakeTable(crc32.Castagnoli)

// fileIdentity identifies one content of a target. It is zero if the target does not exist.
type fileIdentity struct {
	Exists   bool   `json:"exists,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Checksum uint32 `json:"checksum,omitempty"`
	// UploadTime identifies an object. The server assigns it, so unlike a file's it changes only with the content.
	UploadTime int64 `json:"uploaded,omitempty"`
}

// crawlNote records which files belong to a crawl, so that a later run continues only those.
type crawlNote struct {
	Version int       `json:"version"`
	CrawlID string    `json:"crawl"`
	State   fileState `json:"state"`
	// HasWorkFile is set while the work file of State.Batch has unpublished rows.
	HasWorkFile bool `json:"has_work_file,omitempty"`
	// IsOnlyCopy is set if no later crawl emits the unpublished rows again.
	IsOnlyCopy bool `json:"only_copy,omitempty"`

	LastOwnBatch int64 `json:"last_own_batch,omitempty"` // the highest batch that the crawl has published
	IsPublishing bool  `json:"publishing,omitempty"`     // Target is unknown, because the process may have replaced it
	// Target is the target as the crawl last published it, or copied it in order to append.
	Target fileIdentity `json:"target"`
}

func (n crawlNote) hasUnpublishedRows() bool {
	return n.HasWorkFile || n.State.LastPublished+1 < n.State.Batch
}

// getHiddenPath returns the path of a hidden file beside path.
func getHiddenPath(path, extension string) string {
	directory, name := filepath.Split(path)
	return filepath.Join(directory, "."+name+extension)
}

// readNote returns the zero value if the note is missing or unreadable: its files are then of unknown origin.
func readNote[T any](path string) T {
	var note, zero T
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &note) != nil {
		return zero
	}
	return note
}

func writeNote[T any](path string, note T, isSynced bool) error {
	return atomicfile.Write(path, atomicfile.Options{TempPath: path + tempSuffix, Sync: isSynced},
		func(file *os.File) error { return json.NewEncoder(file).Encode(note) })
}

// isNoted reports whether a later run may continue the output's files.
func (s *fileSink) isNoted() bool {
	return s.staging.canRollBack() || s.options.Joinable && !s.isInPlace()
}

func (s *fileSink) getNotePath() string { return s.staging.getNotePath(s.getPaths(1).local) }

func (s *fileSink) saveNote(isSynced bool) error {
	if !s.isNoted() {
		return nil
	}
	s.note.State = s.state
	return writeNote(s.getNotePath(), s.note, isSynced)
}

// identifyTarget reads a local target completely.
func (s *fileSink) identifyTarget(ctx context.Context, paths batchPaths) (identity fileIdentity, err error) {
	if s.bucket != nil {
		uploadTime, err := s.getUploadTime(ctx, paths.target)
		if uploadTime.IsZero() {
			return identity, err
		}
		return fileIdentity{Exists: true, UploadTime: uploadTime.Unix()}, err
	}
	file, err := os.Open(paths.local)
	if errors.Is(err, fs.ErrNotExist) {
		return identity, nil
	} else if err != nil {
		return identity, err
	}
	defer func() { _ = file.Close() }()
	hash := crc32.New(castagnoliTable)
	size, err := io.Copy(hash, file)
	return fileIdentity{Exists: true, Size: size, Checksum: hash.Sum32()}, err
}

// isTargetAsNoted reports whether the target is still the one in the note. If it cannot be read, it is not.
func (s *fileSink) isTargetAsNoted(ctx context.Context, paths batchPaths) bool {
	if s.note.IsPublishing {
		return true
	}
	identity, err := s.identifyTarget(ctx, paths)
	return err == nil && identity == s.note.Target
}

// isOwnTarget reports whether this crawl published the batch's target.
func (s *fileSink) isOwnTarget(ctx context.Context, batch int64) bool {
	return batch < s.note.LastOwnBatch || batch == s.note.LastOwnBatch && s.isTargetAsNoted(ctx, s.getPaths(batch))
}
