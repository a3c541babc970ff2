// Package backtrack adds the backtracking engine to package regex. Import it for its side effect:
//
//	import _ "github.com/spidergen/spidergen/runtime/regex/backtrack"
//
// Generated code does so if a pattern of the spec needs the engine, or is computed at run time.
package backtrack

import (
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/spidergen/spidergen/runtime/regex/internal/engine"
)

func init() { engine.NewBacktracker = newPattern }

// maxStackSlots is the memory limit in 8-byte slots of the backtracking stack.
const maxStackSlots = engine.MaxMemoryBytes / 8

type pattern struct {
	groupCount int
	getRegexp  func() (*regexp2.Regexp, error)
	// getNonEmptyRegexp returns the pattern anchored at the start of the search, with empty matches excluded.
	getNonEmptyRegexp func() (*regexp2.Regexp, error)
}

func newPattern(source string, groupCount int) engine.Backtracker {
	return &pattern{
		groupCount:        groupCount,
		getRegexp:         compileLazily(source),
		getNonEmptyRegexp: compileLazily(`\G(?:` + source + `)(?!\G)`),
	}
}

func compileLazily(source string) func() (*regexp2.Regexp, error) {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(source, regexp2.OptionMaxBacktrackingStackSize(maxStackSlots))
		if err != nil {
			return nil, err
		}
		re.MatchTimeout = engine.Timeout
		return re, nil
	})
}

func (p *pattern) Compile() error {
	_, err := p.getRegexp()
	return err
}

func (p *pattern) FindFirst(text string) (engine.Match, error) {
	re, err := p.getRegexp()
	if err != nil {
		return nil, err
	}
	found, err := re.FindStringMatch(text)
	if err != nil {
		return nil, engine.ErrLimitExceeded // err quotes the whole text
	}
	if found == nil {
		return nil, nil
	}
	return p.convertMatch(found, func(group *regexp2.Group) (int, int) {
		start, length := group.ByteRange()
		return start, start + length
	}), nil
}

// FindAll follows Python: after an empty match, a non-empty one may start at the same position.
func (p *pattern) FindAll(text string) ([]engine.Match, error) {
	runes := []rune(text)
	offsets := make([]int, 0, len(text)+1)
	for offset := range text {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, len(text))
	getByteRange := func(group *regexp2.Group) (int, int) {
		return offsets[group.RuneIndex], offsets[group.RuneIndex+group.RuneLength]
	}

	var matches []engine.Match
	deadline := time.Now().Add(engine.Timeout)
	afterEmptyMatch := false
	for position := 0; position <= len(runes); {
		getRegexp := p.getRegexp
		if afterEmptyMatch {
			getRegexp = p.getNonEmptyRegexp
		}
		re, err := getRegexp()
		if err != nil {
			return nil, err
		}
		found, err := re.FindRunesMatchStartingAt(runes, position)
		switch {
		case err != nil || time.Now().After(deadline):
			return nil, engine.ErrLimitExceeded
		case found != nil:
			matches = append(matches, p.convertMatch(found, getByteRange))
			position = found.RuneIndex + found.RuneLength
			afterEmptyMatch = found.RuneLength == 0
		case afterEmptyMatch:
			position++
			afterEmptyMatch = false
		default:
			return matches, nil
		}
	}
	return matches, nil
}

func (p *pattern) convertMatch(found *regexp2.Match, getByteRange func(*regexp2.Group) (start, end int)) engine.Match {
	match := make(engine.Match, 0, 2*p.groupCount+2)
	for number := range p.groupCount + 1 {
		start, end := -1, -1
		if group := found.GroupByNumber(number); group != nil && len(group.Captures) > 0 {
			start, end = getByteRange(group)
		}
		match = append(match, start, end)
	}
	return match
}
