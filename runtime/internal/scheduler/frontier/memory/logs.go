package memory

import (
	"context"
	"iter"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// provisionalEntry is stored, but is not yet part of its log.
type provisionalEntry struct {
	name string
	ref  Ref
}

// HasProvisionalEntries may be called only by the journal's owner, while no commit is running.
func (s *Store) HasProvisionalEntries() bool { return len(s.provisionalEntries) > 0 }

func (s *Store) applyLogs(change *frontier.Change) {
	if change.LogMode == frontier.ConfirmLogs {
		for _, entry := range s.provisionalEntries {
			s.journal.ConfirmLogEntry(entry.name, entry.ref)
			s.Logs[entry.name] = append(s.Logs[entry.name], entry.ref)
		}
		s.provisionalEntries = nil
	}
	for _, entry := range change.Logs {
		if change.LogMode == frontier.ProvisionalLogs && s.journal != nil && len(entry.Data) > 0 {
			ref := s.journal.AddProvisionalData(entry.Data)
			s.provisionalEntries = append(s.provisionalEntries, provisionalEntry{entry.Name, ref})
		} else {
			s.appendToLog(entry)
		}
	}
}

func (s *Store) appendToLog(entry frontier.LogEntry) {
	var ref Ref
	if s.journal != nil {
		ref = s.journal.AddLogEntry(entry)
	} else if len(entry.Data) > 0 {
		ref = Ref(s.spill.add(entry.Data))
	}
	s.AddLogRef(entry, ref)
}

func (s *Store) ReadLog(_ context.Context, name string, startIndex int64) iter.Seq2[[]byte, error] {
	return frontier.IterateLog(startIndex, func(index int64) ([][]byte, error) { return s.LoadLogEntries(name, index) })
}

// LoadLogEntries is the function for [frontier.IterateLog].
func (s *Store) LoadLogEntries(name string, index int64) ([][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	refs := s.Logs[name]
	if index >= int64(len(refs)) {
		return nil, nil
	}
	if s.journal != nil {
		data, err := s.journal.LoadLogEntry(refs[index])
		return [][]byte{data}, err
	}
	data, err := s.spill.load(int64(refs[index]))
	return [][]byte{data}, err
}
