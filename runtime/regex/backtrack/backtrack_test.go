package backtrack

import (
	"reflect"
	"testing"

	"github.com/spidergen/spidergen/runtime/regex/internal/engine"
)

func TestMatchesHaveByteOffsets(t *testing.T) {
	for _, test := range []struct {
		source     string
		groupCount int
		text       string
		expected   []engine.Match
	}{
		{`(?<=é)(a)|(b)`, 2, "éaéb", []engine.Match{{2, 3, 2, 3, -1, -1}, {5, 6, -1, -1, 5, 6}}},
		{`|é`, 0, "é", []engine.Match{{0, 0}, {0, 2}, {2, 2}}},
		{`a`, 0, "\xffa", []engine.Match{{1, 2}}},
	} {
		p := engine.NewBacktracker(test.source, test.groupCount)
		if got, err := p.FindAll(test.text); err != nil || !reflect.DeepEqual(got, test.expected) {
			t.Errorf("%s: FindAll returned %v, %v; expected %v", test.source, got, err, test.expected)
		}
		if got, err := p.FindFirst(test.text); err != nil || !reflect.DeepEqual(got, test.expected[0]) {
			t.Errorf("%s: FindFirst returned %v, %v; expected %v", test.source, got, err, test.expected[0])
		}
	}
}
