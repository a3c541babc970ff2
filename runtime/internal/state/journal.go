package state

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/spidergen/spidergen/runtime/internal/wire"
)

// JournalLog names the frontier's log that holds the journal, with its format version.
//
// A page does not change the state. It appends records to the journal, which the frontier commits with the page, and
// the records are applied once the page's rows are published. A record may repeat after a crash.
const JournalLog = "journal.1"

// Operation is the kind of a [Record]. The values are stored.
type Operation byte

// The operations, and the fields of [Record] that each one has.
const (
	OpSee        Operation = iota + 1 // Key: the crawl saw the item
	OpRefresh                         // as OpPut, for an unchanged item; an OpPut of the same key overrides it
	OpPut                             // Entry, Data: the item was written, and Data is its values or empty
	OpRemove                          // Key: the item went through the pipeline as removed
	OpKeepSource                      // Source: the page may have an item that it could not identify
	OpCursor                          // Name, Data: a written item has this JSON value for a cursor
	OpNotify                          // Name, Data, Key if it has one: a written item gives this message for a webhook
)

// Record is one operation of a journal.
type Record struct {
	Operation Operation
	Entry
	Name string
	Data []byte
}

// AppendRecord appends the encoding of r to a journal.
func AppendRecord(journal []byte, r Record) []byte {
	journal = append(journal, byte(r.Operation))
	switch r.Operation {
	case OpSee, OpRemove:
		return append(journal, r.Key[:]...)
	case OpKeepSource:
		return binary.AppendUvarint(journal, uint64(r.Source))
	case OpRefresh, OpPut:
		return wire.AppendString(appendEntry(journal, r.Entry), r.Data)
	case OpNotify:
		journal = append(journal, r.Key[:]...)
	}
	return wire.AppendString(wire.AppendString(journal, r.Name), r.Data)
}

// ReadRecords decodes the entries of a journal. A record's Data refers to the memory of its entry.
func ReadRecords(entries iter.Seq2[[]byte, error]) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for entry, err := range entries {
			reader := wire.Reader{Remaining: entry, Err: err}
			for reader.Err == nil && len(reader.Remaining) > 0 {
				if record := readRecord(&reader); reader.Err == nil && !yield(record, nil) {
					return
				}
			}
			if reader.Err != nil {
				yield(Record{}, fmt.Errorf("reading the crawl's journal: %w", reader.Err))
				return
			}
		}
	}
}

func readRecord(reader *wire.Reader) Record {
	r := Record{Operation: Operation(reader.ReadUvarint())}
	switch r.Operation {
	case OpSee, OpRemove:
		reader.ReadFull(r.Key[:])
	case OpKeepSource:
		r.Source = uint32(reader.ReadUvarint())
	case OpRefresh, OpPut:
		var entry [entrySize]byte
		reader.ReadFull(entry[:])
		r.Entry, r.Data = decodeEntry(entry[:]), reader.ReadBytes()
	case OpNotify:
		reader.ReadFull(r.Key[:])
		fallthrough
	case OpCursor:
		r.Name, r.Data = reader.ReadString(), reader.ReadBytes()
	default:
		reader.Fail()
	}
	return r
}
