package frontier

import "iter"

// LogEntry is data to append to a named log. A log lasts as long as the crawl, and need not fit in memory.
type LogEntry struct {
	Name string
	Data []byte // empty deletes the log
}

// LogMode lets a job commit the log entries of a streamed page together with its last part. Other frontiers ignore it.
type LogMode uint8

// The modes.
const (
	AppendLogs      LogMode = iota
	ProvisionalLogs         // the entries are lost unless a change with ConfirmLogs follows in the same run
	ConfirmLogs             // the provisional entries precede those of this change
)

// IterateLog implements [Frontier.ReadLog]. readEntries returns one or more entries from its index on, or none at
// the end of the log.
func IterateLog(startIndex int64, readEntries func(index int64) ([][]byte, error)) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for index := startIndex; ; {
			entries, err := readEntries(index)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(entries) == 0 {
				return
			}
			for _, data := range entries {
				if !yield(data, nil) {
					return
				}
			}
			index += int64(len(entries))
		}
	}
}
