package session

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const recordVersion = 1

// storedState is the format in which the frontier stores a State.
type storedState struct {
	Version    int         `json:"version"`
	Jar        []byte      `json:"jar"`
	Kept       jsonv.Value `json:"kept"`
	LoginPages []loginPage `json:"login_pages,omitempty"`
}

// persistState tracks whether a State has changed since it was last stored.
type persistState struct {
	data          []byte // as last encoded or loaded
	previousData  []byte // what the frontier holds until data is committed
	jarRevision   uint64
	isKeptChanged bool
	nextSaveTime  time.Time
}

// A large jar that changes on every page would dominate the commit time, so a record above
// smallRecordSize is saved at no more than 1 MB/s.
const (
	smallRecordSize     = 64 << 10
	saveIntervalPerByte = time.Microsecond
)

// MarkUsed records that state, which may be nil, may have changed.
func (p *Pool) MarkUsed(state *State) {
	if !p.options.IsPersistent || state == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usedStates[state] = struct{}{}
}

// TakeChangedRecords returns the records to commit. With isFinal it ignores the rate limit of large ones.
func (p *Pool) TakeChangedRecords(isFinal bool) ([]frontier.Record, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var records []frontier.Record
	for state := range p.usedStates {
		isChanged, nextSaveTime := state.checkChanged()
		if isChanged && !isFinal && time.Now().Before(nextSaveTime) {
			continue
		}
		delete(p.usedStates, state)
		if !isChanged {
			continue
		}
		record, err := state.encodeRecord(p.options.Secrets)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (s *State) checkChanged() (isChanged bool, nextSaveTime time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.persist.isKeptChanged || s.persist.jarRevision != s.Jar.Revision(), s.persist.nextSaveTime
}

func (s *State) encodeRecord(secrets *secret.Vault) (frontier.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	jarRevision := s.Jar.Revision()
	jar, err := s.Jar.MarshalBinary()
	if err != nil {
		return frontier.Record{}, err
	}
	data, err := json.Marshal(storedState{recordVersion, []byte(secrets.Conceal(string(jar))), s.kept, s.loginPages})
	data = []byte(secrets.Conceal(string(data)))
	s.persist = persistState{data: data, previousData: s.persist.data, jarRevision: jarRevision}
	if len(data) > smallRecordSize {
		s.persist.nextSaveTime = time.Now().Add(time.Duration(len(data)) * saveIntervalPerByte)
	}
	return frontier.Record{Name: s.recordName, Value: data, Version: s.generation}, err
}

// loadState reads what an earlier run or another worker stored. It requires member.lock.
func (p *Pool) loadState(ctx context.Context, member *Member) error {
	member.loadTime = time.Now()
	record, err := p.options.Frontier.GetRecord(ctx, member.recordName)
	if err != nil || record.Value == nil || record.Version < member.state.generation {
		return err
	}
	if record.Version > member.state.generation {
		member.state = newState(member, record.Version)
	}
	if err := member.state.mergeRecord(record.Value, p.options.Secrets); err != nil {
		return fmt.Errorf("cannot read the stored record %s: %w", member.recordName, err)
	}
	return nil
}

// mergeRecord merges a stored state into s. Unsaved changes of s take precedence.
func (s *State) mergeRecord(data []byte, secrets *secret.Vault) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes.Equal(data, s.persist.data) || bytes.Equal(data, s.persist.previousData) {
		return nil
	}
	var stored storedState
	if err := json.Unmarshal([]byte(secrets.Reveal(string(data))), &stored); err != nil {
		return err
	}
	if stored.Version != recordVersion {
		return fmt.Errorf("it has format version %d, expected %d", stored.Version, recordVersion)
	}
	storedJar := cookies.New()
	if err := storedJar.UnmarshalBinary([]byte(secrets.Reveal(string(stored.Jar)))); err != nil {
		return err
	}
	merged := storedJar.All()
	isJarChanged := s.persist.jarRevision != s.Jar.Revision()
	if isJarChanged {
		merged = append(merged, s.Jar.All()...)
	}
	for _, cookie := range merged {
		s.Jar.Put(cookie)
	}
	if !isJarChanged {
		s.persist.jarRevision = s.Jar.Revision()
	}
	if !s.persist.isKeptChanged {
		s.kept = stored.Kept
	}
	s.loginPages = stored.LoginPages
	s.persist.data, s.persist.previousData = data, nil
	return nil
}
