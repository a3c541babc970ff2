package memory

import (
	"maps"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// Tables are the persistent state of a crawl, other than its requests.
type Tables struct {
	Status          frontier.Status
	Seen            map[request.Fingerprint]bool // true once a response with this final URL is committed
	DedupeKeys      map[request.Fingerprint]struct{}
	IncrementalKeys map[request.Fingerprint]uint64
	StagedKeys      map[request.Fingerprint]uint64 // they take precedence over IncrementalKeys
	Records         map[string]frontier.Record
	Logs            map[string][]Ref
}

// NewTables returns the tables of a crawl that starts now.
func NewTables() Tables {
	return Tables{
		Status:          frontier.Status{Started: time.Now().Round(0), Counters: map[string]int64{}},
		Seen:            map[request.Fingerprint]bool{},
		DedupeKeys:      map[request.Fingerprint]struct{}{},
		IncrementalKeys: map[request.Fingerprint]uint64{},
		StagedKeys:      map[request.Fingerprint]uint64{},
		Records:         map[string]frontier.Record{},
		Logs:            map[string][]Ref{},
	}
}

// StoreKey adds key to the table of its kind.
func (t *Tables) StoreKey(key frontier.Key) {
	switch key.Kind {
	case frontier.FinalURLKey:
		t.Seen[key.Hash] = true
	case frontier.DedupeKey:
		t.DedupeKeys[key.Hash] = struct{}{}
	case frontier.IncrementalKey:
		t.IncrementalKeys[key.Hash] = key.Digest
		delete(t.StagedKeys, key.Hash)
	case frontier.StagedKey:
		t.StagedKeys[key.Hash] = key.Digest
	}
}

// MergeStagedKeys moves StagedKeys to IncrementalKeys, except those in excluded.
func (t *Tables) MergeStagedKeys(excluded []frontier.Key) {
	for _, key := range excluded {
		delete(t.StagedKeys, key.Hash)
	}
	maps.Copy(t.IncrementalKeys, t.StagedKeys)
	t.StagedKeys = map[request.Fingerprint]uint64{}
}

// AddLogRef applies entry, whose data is stored at ref.
func (t *Tables) AddLogRef(entry frontier.LogEntry, ref Ref) {
	if len(entry.Data) == 0 {
		delete(t.Logs, entry.Name)
	} else {
		t.Logs[entry.Name] = append(t.Logs[entry.Name], ref)
	}
}

func (t *Tables) hasKey(key frontier.Key) bool {
	switch key.Kind {
	case frontier.FinalURLKey:
		return t.Seen[key.Hash]
	case frontier.DedupeKey:
		_, ok := t.DedupeKeys[key.Hash]
		return ok
	default:
		digest, ok := t.StagedKeys[key.Hash]
		if !ok {
			digest, ok = t.IncrementalKeys[key.Hash]
		}
		return ok && digest == key.Digest
	}
}

// StoreRecord stores or deletes record, unless a higher version is stored.
func (t *Tables) StoreRecord(record frontier.Record) {
	switch {
	case record.Version < t.Records[record.Name].Version:
	case len(record.Value) == 0:
		delete(t.Records, record.Name)
	default:
		t.Records[record.Name] = record
	}
}
