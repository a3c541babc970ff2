package infer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	_ "github.com/spidergen/spidergen/runtime/regex/backtrack" // inferred patterns may need it
)

// maxSurroundingLength is the maximum length of the text around a value that a pattern extracts.
const maxSurroundingLength = 300

const (
	numberPattern = `-?\d[\d.,]*\d|-?\d`
	datePattern   = `\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d?\w{0,2}\.? [^\s\d]+,? \d{4}|[^\s\d]+ \d\d?\w{0,2}, \d{4}`
)

var (
	numberRegexp = regexp.MustCompile(numberPattern)
	// fractionalRegexp matches an amount that may have a fraction on another page.
	fractionalRegexp   = regexp.MustCompile(`\p{Sc}|\d[.,]\d\d?\b`)
	dateRegexp         = regexp.MustCompile(datePattern)
	quotedNumberRegexp = regexp.MustCompile(`\d+(\\\.\d+|,\d+)*`) // in a pattern
	tokenRegexp        = regexp.MustCompile(`[\pL\pN]+(?:[.,]\d+)*|[^\pL\pN\s]+`)
)

// getMaxTextLength returns the length of the longest text in which the example is searched.
func (example *fieldExample) getMaxTextLength() int {
	return 2*len(example.Values[0]) + maxSurroundingLength
}

// findExtractors returns the extractors that yield the example's first value from v, cheapest first. link is true if
// v is the value of a URL attribute.
func (example *fieldExample) findExtractors(v jsonv.Value, link bool) (extractors []extractor) {
	text := v.String()
	if len(text) > example.getMaxTextLength() {
		return nil
	}
	hasDigit := strings.ContainsFunc(text, unicode.IsDigit)
	for _, r := range example.conversions {
		switch r.typ {
		case "url":
			if !link && !urlRegexp.MatchString(text) {
				continue
			}
			r.cost -= 0.1
		case "int", "decimal", "date", "datetime":
			if !hasDigit || link {
				continue
			}
			if r.typ == "int" && fractionalRegexp.MatchString(text) {
				r.cost++
			}
		}
		if got, _ := r.convert(v); got == r.expected[0] {
			whole := extractor{conversion: r, isWhole: r.typ != "date" || len(wordRegexp.FindAllString(text, 3)) < 3}
			if r.typ == "int" || r.typ == "decimal" {
				// A number inside a sentence may be absent on another page. A pattern then yields null instead of
				// an error.
				whole.cost += 1.2 * float64(len(wordRegexp.FindAllString(text, 3)))
				whole.isWhole = whole.cost == r.cost
			}
			extractors = append(extractors, whole)
			if synthesis.CollapseSpace(text) == example.Values[0] {
				continue
			}
		}
		if v.Kind() == jsonv.StringKind && r.format == "" {
			extractors = append(extractors, example.findPatternExtractors(r, text)...)
		}
	}
	slices.SortStableFunc(extractors, synthesis.ByCost(func(c extractor) float64 { return c.cost }))
	return extractors
}

// findPatternExtractors returns the extractors whose pattern finds the value inside text.
func (example *fieldExample) findPatternExtractors(r conversion, text string) (extractors []extractor) {
	var spans [][]int
	capture := ""
	switch r.typ {
	case "int", "decimal":
		spans = numberRegexp.FindAllStringIndex(text, -1)
		capture = `(-?\d[\d.,]*)`
	case "date":
		spans = dateRegexp.FindAllStringIndex(text, -1)
		capture = "(" + datePattern + ")"
	case "", "datetime":
		if start := strings.Index(text, example.Values[0]); start >= 0 && text != example.Values[0] {
			spans = [][]int{{start, start + len(example.Values[0])}}
		}
	}
	for _, span := range spans {
		before := text[:span[0]]
		found := text[span[0]:span[1]]
		after := text[span[1]:]
		if got, _ := r.convert(jsonv.String(found)); got != r.expected[0] || splitsWord(before, found) ||
			capture == "" && splitsWord(found, after) {
			continue
		}
		group := capture
		if r.typ != "date" && capture != "" && strings.IndexAny(after, ".,") == 0 {
			group = "(" + numberPattern + ")" // excludes the sentence's punctuation
		}
		for i, pattern := range buildPatterns(before, group, after) {
			c := extractor{conversion: r, pattern: pattern}
			c.cost += 2 + 0.2*float64(i) + float64(len(before)+len(after))/50
			if example.hint.MatchesName(pattern) {
				c.cost -= 1.5
			}
			c.re = example.doc.compilePattern(pattern)
			if c.re == nil {
				continue
			}
			if got, _ := c.extract([]jsonv.Value{jsonv.String(text)}, false); slices.Equal(got, r.expected[:1]) {
				extractors = append(extractors, c)
			}
		}
	}
	return extractors
}

// compilePattern compiles and caches a pattern. It returns nil if the pattern is not valid in a spec.
func (d *document) compilePattern(source string) *regex.Regex {
	re, known := d.patterns[source]
	if !known && !strings.Contains(source, "${") && !strings.ContainsFunc(source, unicode.IsControl) {
		re, _ = regex.Compile(source)
		d.patterns[source] = re
	}
	return re
}

func splitsWord(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	joins := func(r rune) bool { return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Digit) }
	return joins(last) && joins(first)
}

// buildPatterns builds patterns from group and the adjacent text, the most robust first. If group is "", the value is
// arbitrary text and needs a delimiter on both sides.
func buildPatterns(before, group, after string) (patterns []string) {
	lefts := tokenRegexp.FindAllStringIndex(before, -1)
	rights := tokenRegexp.FindAllStringIndex(after, -1)
	left := func(n int) string {
		if len(lefts) == 0 {
			return "^" + generalizeLiteral(before)
		}
		return generalizeLiteral(before[lefts[max(0, len(lefts)-n)][0]:])
	}
	right := func(n int) string {
		if len(rights) == 0 {
			return ""
		}
		end := rights[min(n, len(rights))-1][1]
		if strings.HasPrefix(after[end:], " ") && !wordRegexp.MatchString(after[:end]) {
			end++ // a dash with spaces around it is not a hyphen
		}
		return generalizeLiteral(after[:end])
	}
	// An adjacent word is a better anchor than punctuation.
	order := []int{1, 2, 3}
	if strings.HasSuffix(strings.TrimSpace(before), ":") {
		order = []int{2, 1, 3}
	}
	for _, n := range order {
		switch {
		case group == "" && right(1) == "":
			patterns = append(patterns, left(n)+"(.+)")
		case group == "":
			patterns = append(patterns, left(n)+"(.+?)"+right(1), left(n)+"(.+?)"+right(n+1))
		default:
			if wordRegexp.MatchString(right(n)) && order[0] == 1 {
				patterns = append(patterns, group+right(n))
			}
			patterns = append(patterns, left(n)+group)
		}
	}
	if group == "" && right(1) == "" && len(lefts) > 0 {
		patterns = append(patterns, ".*"+left(1)+"(.+)")
	}
	return slices.Compact(patterns)
}

// generalizeLiteral returns a pattern that matches text, with each number generalized to any number.
func generalizeLiteral(text string) string {
	return quotedNumberRegexp.ReplaceAllLiteralString(regexp.QuoteMeta(text), `[\d.,]+`)
}
