package scraper

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/item"
)

// streamedRows keeps a streamed page from writing a row twice. Its parts are committed before the page is done, so
// they stay if the page fails or its worker dies. A log therefore has the hash of each of their rows, and the next
// attempt skips the rows that match. That also works if the document has changed in between.
type streamedRows struct {
	logName       string
	writtenCounts map[uint64]int32 // by hash: the rows of earlier attempts that this one has not met yet

	fieldsByType map[*item.Type][]int
	buffer       []byte
}

// skipWrittenRows removes the rows of earlier attempts from entry, and adds the others to the log.
func (w *requestWorker) skipWrittenRows(entry *committer.Entry) error {
	if !w.scraper.options.IsResumable {
		return nil
	}
	if w.streamedRows == nil {
		if err := w.loadStreamedRows(); err != nil {
			return err
		}
	}
	s := w.streamedRows
	hashes := make([]byte, 0, 8*len(entry.ItemRows))
	keptCount := 0
	for index, row := range entry.ItemRows {
		hash := s.hashRow(row)
		keys := entry.IncrementalKeys[index]
		if s.writtenCounts[hash] > 0 && keys == nil { // a row with a new `only` key is certainly new
			s.writtenCounts[hash]--
			delete(entry.RowJournals, index)
			continue
		}
		moveValue(entry.IncrementalKeys, index, keptCount)
		moveValue(entry.RowJournals, index, keptCount)
		entry.ItemRows[keptCount], entry.Items[keptCount] = row, entry.Items[index]
		keptCount++
		hashes = binary.LittleEndian.AppendUint64(hashes, hash)
	}
	entry.ItemRows, entry.Items = entry.ItemRows[:keptCount], entry.Items[:keptCount]
	switch {
	case entry.Outcome == frontier.Done:
		entry.Logs = append(entry.Logs, frontier.LogEntry{Name: s.logName})
	case keptCount > 0:
		entry.Logs = append(entry.Logs, frontier.LogEntry{Name: s.logName, Data: hashes})
	}
	return nil
}

func moveValue[T any](byIndex map[int]T, oldIndex, newIndex int) {
	if value, exists := byIndex[oldIndex]; exists {
		delete(byIndex, oldIndex)
		byIndex[newIndex] = value
	}
}

func (w *requestWorker) loadStreamedRows() error {
	options, req := &w.scraper.options, w.job.Request
	s := &streamedRows{
		logName:       fmt.Sprintf("stream/1/%x/%x", req.Fingerprint(), xxh3.Hash(req.With)),
		writtenCounts: map[uint64]int32{},
		fieldsByType:  map[*item.Type][]int{},
	}
	for hashes, err := range options.Frontier.ReadLog(options.Lifecycle.Context(), s.logName, 0) {
		if err != nil {
			return err
		}
		for hash := range slices.Chunk(hashes, 8) {
			s.writtenCounts[binary.LittleEndian.Uint64(hash)]++
		}
	}
	w.streamedRows = s
	return nil
}

// hashRow hashes the row's key. Without one it hashes the written fields, except timestamps, which may be now().
func (s *streamedRows) hashRow(row item.Row) uint64 {
	fields, ok := s.fieldsByType[row.Type]
	if !ok {
		fields = row.Type.KeyFieldIndexes()
		hasKey := fields != nil
		for index, field := range row.Type.Fields {
			if !hasKey && !field.Hidden && field.Shape.Kind != item.TimeKind {
				fields = append(fields, index)
			}
		}
		s.fieldsByType[row.Type] = fields
	}
	s.buffer = row.AppendKey(append(s.buffer[:0], row.Type.Name...), fields)
	return xxh3.Hash(s.buffer)
}
