package jobdir

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/wire"
)

// The body of a frame is a sequence of operations, each an opcode followed by these operands. The values are
// stored.
const (
	opMetadata           = iota + 1 // crawlMetadata, as JSON
	opAddRequest                    // a storedRequest; the offset of this operand is its memory.Ref
	opRemoveRequest                 // a memory.Ref
	opMarkSeen                      // a fingerprint
	opStoreKey                      // a key's kind, hash and digest
	opAddToCounter                  // a counter's name and increment
	opStoreRecord                   // a record's name, version and value
	opAddLogEntry                   // a log's name and data; the offset of the data is its memory.Ref
	opPublishKeys                   // the number of excluded keys, and the hash of each
	opAddProvisionalData            // data; its offset is its memory.Ref
	opConfirmLogEntry               // a log's name, and the memory.Ref of provisional data
)

// crawlMetadata is the schema and the status of the crawl in a job.
type crawlMetadata struct {
	Schema   frontier.Schema `json:"fit"`
	Started  time.Time       `json:"started"`
	Reopened bool            `json:"reopened"`
	Finished bool            `json:"finished"`
	Exit     int             `json:"exit"`

	FollowsClearedCrawl bool `json:"follows_cleared,omitempty"`
}

// storedRequest is a waiting or failed request in the log.
type storedRequest struct {
	frontier.FailedRequest
	isFailed bool
	dueTime  time.Time
}

// journal encodes operations into the frame of a log. It implements [memory.Journal].
type journal struct {
	*logFile
	failedRefs []memory.Ref
	scratch    []byte
}

func (j *journal) writeMetadata(metadata crawlMetadata) {
	text, _ := json.Marshal(metadata) // no field can fail to marshal
	j.frame = wire.AppendString(append(j.frame, opMetadata), text)
}

func (j *journal) appendRequest(operand []byte) memory.Ref {
	j.frame = append(j.frame, opAddRequest)
	ref := memory.Ref(j.nextOffset())
	j.frame = wire.AppendString(j.frame, operand)
	return ref
}

func (j *journal) AddRequest(r *request.Request, dueTime time.Time) memory.Ref {
	var millis int64
	if !dueTime.IsZero() {
		millis = dueTime.UnixMilli() + 1
	}
	j.scratch = r.AppendEncoded(binary.AppendVarint(append(j.scratch[:0], 0), millis))
	return j.appendRequest(j.scratch)
}

func (j *journal) AddFailure(failure frontier.FailedRequest) {
	j.scratch = failure.Request.AppendEncoded(wire.AppendString(append(j.scratch[:0], 1), failure.Reason))
	j.failedRefs = append(j.failedRefs, j.appendRequest(j.scratch))
}

func (j *journal) RemoveRequest(ref memory.Ref) {
	j.frame = binary.AppendUvarint(append(j.frame, opRemoveRequest), uint64(ref))
}

func (j *journal) MarkSeen(fingerprint request.Fingerprint) {
	j.frame = append(append(j.frame, opMarkSeen), fingerprint[:]...)
}

func (j *journal) StoreKey(key frontier.Key) {
	j.frame = binary.AppendUvarint(append(append(j.frame, opStoreKey, byte(key.Kind)), key.Hash[:]...), key.Digest)
}

func (j *journal) AddToCounter(name string, n int64) {
	j.frame = binary.AppendVarint(wire.AppendString(append(j.frame, opAddToCounter), name), n)
}

func (j *journal) StoreRecord(record frontier.Record) {
	j.frame = binary.AppendVarint(wire.AppendString(append(j.frame, opStoreRecord), record.Name), record.Version)
	j.frame = wire.AppendString(j.frame, record.Value)
}

func (j *journal) AddLogEntry(entry frontier.LogEntry) memory.Ref {
	j.frame = wire.AppendString(append(j.frame, opAddLogEntry), entry.Name)
	ref := memory.Ref(j.nextOffset())
	j.frame = wire.AppendString(j.frame, entry.Data)
	return ref
}

func (j *journal) AddProvisionalData(data []byte) memory.Ref {
	j.frame = append(j.frame, opAddProvisionalData)
	ref := memory.Ref(j.nextOffset())
	j.frame = wire.AppendString(j.frame, data)
	return ref
}

func (j *journal) ConfirmLogEntry(name string, ref memory.Ref) {
	j.frame = binary.AppendUvarint(wire.AppendString(append(j.frame, opConfirmLogEntry), name), uint64(ref))
}

func (j *journal) LoadLogEntry(ref memory.Ref) ([]byte, error) {
	data, err := j.readOperand(ref)
	return bytes.Clone(data), err
}

func (j *journal) PublishKeys(excluded []frontier.Key) {
	j.frame = binary.AppendUvarint(append(j.frame, opPublishKeys), uint64(len(excluded)))
	for _, key := range excluded {
		j.frame = append(j.frame, key.Hash[:]...)
	}
}

func (j *journal) LoadRequest(ref memory.Ref) (*request.Request, error) {
	s, err := j.loadStoredRequest(ref)
	return s.Request, err
}

// readOperand returns the operand that appendRequest or AddLogEntry wrote at ref. It is valid until the next read.
func (j *journal) readOperand(ref memory.Ref) ([]byte, error) {
	prefix, err := j.readAt(int64(ref), binary.MaxVarintLen32)
	if err != nil {
		return nil, err
	}
	length, n := binary.Uvarint(prefix)
	return j.readAt(int64(ref)+int64(n), int64(length))
}

func (j *journal) loadStoredRequest(ref memory.Ref) (storedRequest, error) {
	operand, err := j.readOperand(ref)
	if err != nil {
		return storedRequest{}, err
	}
	reader := wire.Reader{Remaining: operand}
	s := storedRequest{isFailed: reader.ReadUvarint() == 1}
	if s.isFailed {
		s.Reason = reader.ReadString()
	} else {
		millis := reader.ReadVarint()
		if millis != 0 {
			s.dueTime = time.UnixMilli(millis)
		}
	}
	s.Request, err = request.Decode(reader.Remaining)
	if err != nil {
		return storedRequest{}, fmt.Errorf("%s at byte %d: %w", j.file.Name(), ref, err)
	}
	return s, nil
}

// replayedState is the result of applying every frame of a log.
type replayedState struct {
	metadata  crawlMetadata
	tables    memory.Tables
	refs      []memory.Ref // of every stored request, ascending
	isRemoved []bool       // parallel to refs
	logsSize  int64        // of the entries of all logs, including deleted ones
}

func (state *replayedState) apply(body []byte, offset int64) error {
	reader := wire.Reader{Remaining: body}
	for len(reader.Remaining) > 0 {
		opcode := reader.ReadUvarint()
		switch opcode {
		case opMetadata:
			state.metadata = crawlMetadata{}
			if err := json.Unmarshal(reader.ReadBytes(), &state.metadata); err != nil {
				return err
			}
		case opAddRequest:
			state.refs = append(state.refs, memory.Ref(offset)+memory.Ref(len(body)-len(reader.Remaining)))
			state.isRemoved = append(state.isRemoved, false)
			reader.ReadBytes()
		case opRemoveRequest:
			ref := memory.Ref(reader.ReadUvarint())
			if i, ok := slices.BinarySearch(state.refs, ref); ok {
				state.isRemoved[i] = true
			} else {
				reader.Fail()
			}
		case opMarkSeen:
			var fingerprint request.Fingerprint
			reader.ReadFull(fingerprint[:])
			state.tables.Seen[fingerprint] = false
		case opStoreKey:
			key := frontier.Key{Kind: frontier.KeyKind(reader.ReadUvarint())}
			reader.ReadFull(key.Hash[:])
			key.Digest = reader.ReadUvarint()
			state.tables.StoreKey(key)
		case opAddToCounter:
			name := reader.ReadString()
			state.tables.Status.Counters[name] += reader.ReadVarint()
		case opStoreRecord:
			state.tables.StoreRecord(frontier.Record{
				Name: reader.ReadString(), Version: reader.ReadVarint(), Value: bytes.Clone(reader.ReadBytes()),
			})
		case opAddLogEntry:
			entry := frontier.LogEntry{Name: reader.ReadString()}
			ref := memory.Ref(offset) + memory.Ref(len(body)-len(reader.Remaining))
			entry.Data = reader.ReadBytes()
			state.tables.AddLogRef(entry, ref)
			state.logsSize += int64(len(entry.Data))
		case opAddProvisionalData:
			state.logsSize += int64(len(reader.ReadBytes()))
		case opConfirmLogEntry:
			name := reader.ReadString()
			state.tables.Logs[name] = append(state.tables.Logs[name], memory.Ref(reader.ReadUvarint()))
		case opPublishKeys:
			excluded := make([]frontier.Key, reader.ReadCount())
			for i := range excluded {
				reader.ReadFull(excluded[i].Hash[:])
			}
			state.tables.MergeStagedKeys(excluded)
		default:
			reader.Fail()
		}
	}
	return reader.Err
}

// forEachRequest calls visit with each request that was not removed, oldest first.
func (state *replayedState) forEachRequest(j *journal, visit func(memory.Ref, storedRequest) error) error {
	for i, ref := range state.refs {
		if state.isRemoved[i] {
			continue
		}
		s, err := j.loadStoredRequest(ref)
		if err != nil {
			return err
		}
		if err := visit(ref, s); err != nil {
			return err
		}
	}
	return nil
}
