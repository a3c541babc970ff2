package redis

import (
	"maps"
	"slices"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// lastStatus is the last status that Redis gave, plus this worker's later commits. The summary of a worker that has
// lost Redis shows it. It is safe for concurrent use.
type lastStatus struct {
	mu     sync.Mutex
	status frontier.Status
}

func (s *lastStatus) set(status frontier.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = frontier.Status{Started: status.Started, Failed: status.Failed, Counters: maps.Clone(status.Counters)}
}

func (s *lastStatus) get() frontier.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Counters = maps.Clone(status.Counters)
	return status
}

// addChanges adds the changes of a commit, except those at expiredIndexes.
func (s *lastStatus) addChanges(changes []frontier.Change, expiredIndexes []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for index := range changes {
		if s.status.Counters == nil || slices.Contains(expiredIndexes, index) {
			continue
		}
		if changes[index].Outcome == frontier.Fail {
			s.status.Failed++
		}
		for name, delta := range changes[index].Counters {
			s.status.Counters[name] += delta
		}
	}
}
