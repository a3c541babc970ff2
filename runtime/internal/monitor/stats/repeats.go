package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// This file counts two signs of a crawl that gets the same content under many URLs. Both describe one run of one
// worker, and do not affect the exit status.

// maxTrackedKeys bounds the memory of a KeyCounter to about 20 MB.
const maxTrackedKeys = 1_000_000

// KeyCounter counts the written items whose key an earlier item had. The zero value is ready to use.
type KeyCounter struct {
	byType map[*item.Type]*typeKeys
	buffer []byte
}

type typeKeys struct {
	fields      []int
	hashes      map[uint64]struct{}
	repeatCount int64
}

// CountRow counts row if its type has a key.
func (c *KeyCounter) CountRow(row item.Row) {
	keys := c.byType[row.Type]
	if keys == nil {
		if c.byType == nil {
			c.byType = map[*item.Type]*typeKeys{}
		}
		keys = &typeKeys{fields: row.Type.KeyFieldIndexes(), hashes: map[uint64]struct{}{}}
		c.byType[row.Type] = keys
	}
	if len(keys.fields) == 0 {
		return
	}
	c.buffer = row.AppendKey(c.buffer[:0], keys.fields)
	hash := xxh3.Hash(c.buffer)
	if _, isRepeated := keys.hashes[hash]; isRepeated {
		keys.repeatCount++
	} else if len(keys.hashes) < maxTrackedKeys {
		keys.hashes[hash] = struct{}{}
	}
}

// AddTo adds the counts to s, with a warning for each type that has repeats.
func (c *KeyCounter) AddTo(s *Summary) {
	for _, itemType := range slices.SortedFunc(maps.Keys(c.byType), func(a, b *item.Type) int {
		return strings.Compare(a.Name, b.Name)
	}) {
		if count := c.byType[itemType].repeatCount; count > 0 {
			s.RepeatedKeys += count
			s.addWarning("%s: %s repeated the key of an earlier item; a table keeps the last, and dedupe the first",
				itemType.Name, humanize.FormatCount(count, "item"))
		}
	}
}

const (
	maxTrackedPatterns = 256
	minPatternPages    = 20
)

// PatternCounter finds the URL pattern that most pages have. It is safe for concurrent use, and its zero value is
// ready to use.
type PatternCounter struct {
	mu        sync.Mutex
	pageCount int64
	counts    map[string]int64 // lower bounds, by the Misra-Gries algorithm
}

// CountURL counts the page at u.
func (c *PatternCounter) CountURL(u weburl.URL) {
	pattern := formatURLPattern(u)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int64{}
	}
	c.pageCount++
	c.counts[pattern]++
	if len(c.counts) > maxTrackedPatterns {
		for other := range c.counts {
			if c.counts[other]--; c.counts[other] == 0 {
				delete(c.counts, other)
			}
		}
	}
}

// formatURLPattern replaces with * the query, each path segment that has a digit, and a last segment below another.
func formatURLPattern(u weburl.URL) string {
	path, _, _ := strings.Cut(u.Path(), ";")
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for index, segment := range segments {
		if strings.ContainsAny(segment, "0123456789") || index > 1 && index == len(segments)-1 && u.Query() == "" {
			segments[index] = "*"
		}
	}
	pattern := u.Host() + strings.Join(segments, "/")
	if u.Query() != "" {
		return pattern + "?*"
	}
	return pattern
}

// AddTo sets s.MainPattern if more than half of the pages have one pattern. redact removes secrets from it.
func (c *PatternCounter) AddTo(s *Summary, redact func(string) string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for pattern, count := range c.counts {
		if count >= minPatternPages && count*2 > c.pageCount {
			s.MainPattern = fmt.Sprintf("%s (%s)", redact(pattern), FormatPercent(count, c.pageCount))
		}
	}
}
