package frontier

import (
	"errors"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestPartitionClaims(t *testing.T) {
	finalURL, dedupe, released := Key{Kind: FinalURLKey}, Key{Kind: DedupeKey}, Key{Kind: IncrementalKey}
	for name, test := range map[string]struct {
		outcome      Outcome
		stored, held []Key
	}{
		"Done":      {Done, []Key{finalURL, dedupe}, nil},
		"KeepLease": {KeepLease, []Key{dedupe}, []Key{finalURL}},
		"Requeue":   {Requeue, nil, nil},
		"Fail":      {Fail, []Key{dedupe}, nil},
	} {
		change := Change{Outcome: test.outcome, ReleasedKeys: []Key{released}}
		stored, held := change.PartitionClaims([]Key{finalURL, dedupe, released})
		assert.Equal(t, stored, test.stored, name, "stored")
		assert.Equal(t, held, test.held, name, "held")
	}
}

// The Redis scripts and the job log contain these numbers.
func TestStoredValuesAreStable(t *testing.T) {
	assert.Equal(t, []Outcome{Done, KeepLease, Requeue, Fail}, []Outcome{0, 1, 2, 3})
	assert.Equal(t, []KeyKind{FinalURLKey, DedupeKey, IncrementalKey}, []KeyKind{0, 1, 2})
}

func TestSchemaCheck(t *testing.T) {
	stored := Schema{Spider: "shop", Params: map[string]string{"base": ""}}
	assert.NoError(t, stored.Check(stored))
	for message, current := range map[string]Schema{
		"spider shop, not news":                {Spider: "news", Params: stored.Params},
		`param base was "" and is now not set`: {Spider: "shop"},
		`outputs was not set and is now "a.csv"`: {
			Spider: "shop", Params: stored.Params, Invariants: map[string]string{"outputs": "a.csv"},
		},
	} {
		err := current.Check(stored)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, errors.Is(err, ErrIncompatibleState), true, message)
	}
}
