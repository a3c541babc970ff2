package recording

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// CompareShapes lists what has stopped matching or converting on each page, and ignores changed values. It pools
// the samples of a page, because one product may lose its sale price, or be discontinued, while the spec is right.
func CompareShapes(expected, actual *replay.Recording) (results []Result) {
	var pages []string
	for _, sample := range expected.Samples {
		if sample.Failure == "" && !slices.Contains(pages, sample.PageName()) {
			pages = append(pages, sample.PageName())
		}
	}
	for _, page := range pages {
		var d differ
		var before, after shape
		sampleCount, removedCount := 0, 0
		for i, sample := range expected.Samples {
			if sample.Failure != "" || sample.PageName() != page {
				continue
			}
			sampleCount++
			live := actual.Samples[i]
			switch failure := cmp.Or(live.Failure, live.Outcome.Error); {
			case strings.HasPrefix(live.Failure, "HTTP 404"), strings.HasPrefix(live.Failure, "HTTP 410"):
				removedCount++
			case failure != "" && sample.Outcome.Error == "":
				d.add("a page that fails", "%s fails: %s", sample.Request.URL, failure)
			default:
				before.addOutcome(sample.Outcome)
				after.addOutcome(live.Outcome)
			}
		}
		if removedCount == sampleCount {
			d.add("a page that fails", "none of the recorded URLs exists any more, so record them again")
		}
		d.compareShapes(before, after)
		if len(d) > 0 {
			results = append(results, Result{Sample: "page " + page, Differences: d})
		}
	}
	return results
}

// subject is an item type, a request target or a field.
type subject struct {
	name    string
	isField bool
}

// shape is what the samples of one page give, without the values.
type shape struct {
	// subjects are in order of appearance.
	subjects []subject
	// filledCounts is how often a subject has a value, and totalCounts how often it could have had one.
	filledCounts, totalCounts map[subject]int
	problems                  []string
}

func (s *shape) count(key subject, isFilled bool) {
	if s.totalCounts == nil {
		s.filledCounts, s.totalCounts = map[subject]int{}, map[subject]int{}
	}
	if s.totalCounts[key] == 0 {
		s.subjects = append(s.subjects, key)
	}
	s.totalCounts[key]++
	if isFilled {
		s.filledCounts[key]++
	}
}

func (s *shape) addOutcome(outcome replay.Outcome) {
	for _, item := range outcome.Items {
		itemType := item.Get("_type").String()
		s.count(subject{name: itemType}, true)
		for name, field := range item.All() {
			if name != "_type" {
				isBlank := field.Kind() == jsonv.StringKind && field.String() == ""
				s.count(subject{itemType + "." + name, true}, !isMissing(field) && !isBlank)
				s.addNestedFields(itemType+"."+name, field)
			}
		}
	}
	for _, request := range outcome.Requests {
		s.count(subject{name: "requests to " + request.Page}, true)
	}
	s.problems = append(s.problems, outcome.Problems...)
}

func isMissing(v jsonv.Value) bool {
	return v.IsNull() || v.Kind() != jsonv.StringKind && v.Len() != nil && *v.Len() == 0
}

// addNestedFields counts the members of the objects in v. A map that loses a key does not count as a field that stops
// matching, because only a struct keeps the key with a null.
func (s *shape) addNestedFields(path string, v jsonv.Value) {
	switch v.Kind() {
	case jsonv.ArrayKind:
		for _, element := range v.Elements() {
			s.addNestedFields(path, element)
		}
	case jsonv.ObjectKind:
		for name, member := range v.All() {
			s.count(subject{path + "." + name, true}, !isMissing(member))
			s.addNestedFields(path+"."+name, member)
		}
	}
}

func (d *differ) compareShapes(before, after shape) {
	for _, subject := range before.subjects {
		filledCount, totalCount := after.filledCounts[subject], after.totalCounts[subject]
		rate := float64(before.filledCounts[subject]) / float64(before.totalCounts[subject])
		switch name := subject.name; {
		case !subject.isField && totalCount == 0:
			d.add(name, "%s: there were %d, and now there are none", name, before.totalCounts[subject])
		case subject.isField && isImprobablyEmpty(rate, filledCount, totalCount):
			d.add(name, "%s had a value in %d of %d items, and now has one in %d of %d", name,
				before.filledCounts[subject], before.totalCounts[subject], filledCount, totalCount)
		}
	}
	knownClasses := classifyProblems(replay.Outcome{Problems: before.problems})
	for _, problem := range after.problems {
		if class := replay.ClassifyProblem(problem); class != "warning" && !slices.Contains(knownClasses, class) {
			knownClasses = append(knownClasses, class)
			_, subject, _ := strings.Cut(class, ": ")
			d.add(subject, "new problem: %s", problem)
		}
	}
}

// isImprobablyEmpty reports whether a field that was filled at rate has lost too many values for chance: all of
// them, with a probability under 5%, or over half of at least 10.
func isImprobablyEmpty(rate float64, filledCount, totalCount int) bool {
	if filledCount == 0 {
		return math.Pow(1-rate, float64(totalCount)) < 0.05
	}
	expectedCount := rate * float64(totalCount)
	return expectedCount >= 10 && float64(filledCount) < expectedCount/2
}
