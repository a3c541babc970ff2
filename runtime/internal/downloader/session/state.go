package session

import (
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// State is the cookies and kept values of one login of a member. It is safe for concurrent use.
type State struct {
	*Member
	Jar *cookies.Jar

	generation int64 // the number of the member's logins so far

	mu         sync.Mutex
	kept       jsonv.Value
	loginPages []loginPage
	persist    persistState
}

func newState(member *Member, generation int64) *State {
	return &State{Member: member, Jar: cookies.New(), generation: generation, kept: jsonv.Object()}
}

// Kept returns an object of the values that pages have kept.
func (s *State) Kept() jsonv.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept
}

// Keep stores values. Each replaces an earlier value of its name.
func (s *State) Keep(values []jsonv.Member) {
	if len(values) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.kept.Members()
	for _, value := range values {
		kept.Set(value.Name, value.Value)
	}
	s.kept = jsonv.ObjectOf(kept, func(v jsonv.Value) jsonv.Value { return v })
	s.persist.isKeptChanged = true
}
