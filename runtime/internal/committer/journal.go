package committer

import (
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

// acceptRow adds the journal records of a row that the outputs accepted.
func (e *Entry) acceptRow(index int) { e.Journal = append(e.Journal, e.RowJournals[index]...) }

// logJournal makes the journal part of the entry's change, unless its page will run again.
func (e *Entry) logJournal() {
	if len(e.Journal) > 0 && e.Outcome != frontier.Requeue {
		e.Logs = append(e.Logs, frontier.LogEntry{Name: state.JournalLog, Data: e.Journal})
	}
}
