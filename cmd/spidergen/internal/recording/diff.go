package recording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// Difference is one mismatch between a page's recorded outcome and its current outcome.
type Difference struct {
	Subject string `json:"subject"` // the differing field without the index of its item or request, as in "Book.price"
	Text    string `json:"text"`
}

// Result has the differences of one sample.
type Result struct {
	Sample      string       `json:"sample"`
	Differences []Difference `json:"differences"`
}

// CompareAll returns a result for each sample that differs. Both recordings have the same samples.
func CompareAll(expected, actual *replay.Recording) []Result {
	results := []Result{{"start", Compare(expected.Start, actual.Start)}}
	for i, sample := range expected.Samples {
		differences := Compare(sample.Outcome, actual.Samples[i].Outcome)
		results = append(results, Result{sample.Name + " " + sample.Request.String(), differences})
	}
	return slices.DeleteFunc(results, func(result Result) bool { return len(result.Differences) == 0 })
}

// Compare lists the differences, field by field. Errors and problems are compared
// by class, so that a recording stays valid when a release rewords a message.
func Compare(expected, actual replay.Outcome) []Difference {
	var d differ
	errorChanged := replay.ClassifyError(actual.Error) != replay.ClassifyError(expected.Error)
	switch {
	case errorChanged && actual.Error != "":
		d.add("a page that fails", "fails: %s", actual.Error)
		return d
	case errorChanged:
		d.add("a page that failed", "no longer fails: %s", expected.Error)
	}
	d.compareLists(expected.Items, actual.Items, func(item jsonv.Value) string { return item.Get("_type").String() })
	d.compareLists(encodeRequests(expected), encodeRequests(actual), func(request jsonv.Value) string {
		return "request to " + request.Get("page").String()
	})
	removed, added := findUnmatched(classifyProblems(expected), classifyProblems(actual))
	for _, i := range added {
		d.add("", "new problem: %s", actual.Problems[i])
	}
	for _, i := range removed {
		d.add("", "problem resolved: %s", expected.Problems[i])
	}
	return d
}

func classifyProblems(outcome replay.Outcome) []string {
	classes := make([]string, len(outcome.Problems))
	for i, problem := range outcome.Problems {
		classes[i] = replay.ClassifyProblem(problem)
	}
	return classes
}

func encodeRequests(o replay.Outcome) []jsonv.Value {
	all, _ := jsonv.Parse(string(encodeJSON(o.Requests)))
	return all.Elements()
}

type differ []Difference

func (d *differ) add(subject, format string, args ...any) {
	*d = append(*d, Difference{subject, fmt.Sprintf(format, args...)})
}

// compareLists excludes equal elements first, so that an insertion or removal does not shift all later elements.
func (d *differ) compareLists(expected, actual []jsonv.Value, getKind func(jsonv.Value) string) {
	expectedKeys, actualKeys := computeKeys(expected), computeKeys(actual)
	removed, added := findUnmatched(expectedKeys, actualKeys)
	if len(removed)+len(added) == 0 && !slices.Equal(expectedKeys, actualKeys) {
		d.add("the order", "each %s is unchanged, but their order differs", getKind(actual[0]))
	}
	sameCount := len(removed) == len(added)
	for _, i := range removed {
		name := getKind(expected[i])
		k := findBestMatch(expected[i], actual, added, sameCount, getKind)
		if k < 0 {
			d.add(name, "%s #%d is gone: %s", name, i+1, formatValue(expected[i]))
			continue
		}
		d.compareValues(name, fmt.Sprintf("%s #%d", name, added[k]+1), expected[i], actual[added[k]])
		copy(added[1:k+1], added[:k])
		added = added[1:]
	}
	for _, i := range added {
		d.add(getKind(actual[i]), "%s #%d is new: %s", getKind(actual[i]), i+1, formatValue(actual[i]))
	}
}

// maxCandidates bounds the search for the changed version of an element.
const maxCandidates = 50

// findBestMatch returns the index in candidates of the element that shares the most fields with expectedValue, or -1.
func findBestMatch(
	expectedValue jsonv.Value, actual []jsonv.Value, candidates []int, sameCount bool, getKind func(jsonv.Value) string,
) int {
	best, bestCount := -1, 1 // the field that gives the kind is always shared
	if sameCount {
		bestCount = 0
	}
	for k, i := range candidates[:min(len(candidates), maxCandidates)] {
		commonCount := 0
		for name, v := range expectedValue.All() {
			if jsonv.Equal(v, actual[i].Get(name)) && !v.IsNull() {
				commonCount++
			}
		}
		if commonCount > bestCount && getKind(expectedValue) == getKind(actual[i]) {
			best, bestCount = k, commonCount
		}
	}
	return best
}

func (d *differ) compareValues(subject, path string, expected, actual jsonv.Value) {
	switch {
	case jsonv.Equal(expected, actual):
	case expected.Kind() == jsonv.ObjectKind && actual.Kind() == jsonv.ObjectKind:
		separator := "."
		if !strings.Contains(subject, ".") {
			separator = " "
		}
		for name, expectedValue := range expected.All() {
			if v, ok := actual.Lookup(name); ok {
				d.compareValues(subject+"."+name, path+separator+name, expectedValue, v)
			} else {
				d.add(subject+"."+name, "%s is gone: it was %s", path+separator+name, formatValue(expectedValue))
			}
		}
		for name, v := range actual.All() {
			if _, ok := expected.Lookup(name); !ok {
				d.add(subject+"."+name, "%s is new: %s", path+separator+name, formatValue(v))
			}
		}
	case expected.Kind() == jsonv.ArrayKind && actual.Kind() == jsonv.ArrayKind && *expected.Len() == *actual.Len():
		for i, expectedValue := range expected.Elements() {
			d.compareValues(subject, fmt.Sprintf("%s[%d]", path, i), expectedValue, actual.Index(int64(i)))
		}
	default:
		expectedText, actualText := formatJSON(expected), formatJSON(actual)
		prefixLength := 0
		for prefixLength < min(len(expectedText), len(actualText)) &&
			expectedText[prefixLength] == actualText[prefixLength] {
			prefixLength++
		}
		d.add(subject, "%s: was %s, now %s", path,
			formatExcerpt(expectedText, prefixLength), formatExcerpt(actualText, prefixLength))
	}
}

func computeKeys(values []jsonv.Value) []string {
	keys := make([]string, len(values))
	for i, v := range values {
		keys[i] = v.Key()
	}
	return keys
}

// findUnmatched returns the indexes of the elements that are only in expected, and of those only in actual.
func findUnmatched(expected, actual []string) (removed, added []int) {
	subtract := func(from, other []string) (indexes []int) {
		remaining := map[string]int{}
		for _, key := range other {
			remaining[key]++
		}
		for i, key := range from {
			remaining[key]--
			if remaining[key] < 0 {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	return subtract(expected, actual), subtract(actual, expected)
}

func formatJSON(v jsonv.Value) []rune { return []rune(string(v.AppendJSON(nil))) }

func formatValue(v jsonv.Value) string { return formatExcerpt(formatJSON(v), 0) }

// formatExcerpt truncates a long text to the part around index.
func formatExcerpt(text []rune, index int) string {
	const width = 160
	before, after := "", ""
	if index > width/2 && len(text) > width {
		before, text = "…", text[index-width/4:]
	}
	if len(text) > width {
		after, text = "…", text[:width]
	}
	return before + string(text) + after
}
