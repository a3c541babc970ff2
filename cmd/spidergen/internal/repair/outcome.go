package repair

import (
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// A subject is a part of a page's outcome that can be counted: an item type (Book), a field that has a value
// (Book.price), or the requests to a page.

func formatRequestSubject(page string) string { return "requests to " + page }

func countSubjects(outcome replay.Outcome) map[string]int {
	counts := map[string]int{}
	var countFields func(subject string, v jsonv.Value)
	countFields = func(subject string, v jsonv.Value) {
		switch {
		case v.Kind() == jsonv.ArrayKind:
			for _, element := range v.Elements() {
				countFields(subject, element)
			}
		case v.Kind() == jsonv.ObjectKind && *v.Len() > 0:
			counts[subject]++
			for name, member := range v.All() {
				if name != "_type" {
					countFields(subject+"."+name, member)
				}
			}
		case v.Kind() != jsonv.ObjectKind && !v.IsNull() && v.String() != "":
			counts[subject]++
		}
	}
	for _, item := range outcome.Items {
		countFields(item.Get("_type").String(), item)
	}
	for _, request := range outcome.Requests {
		counts[formatRequestSubject(request.Page)]++
	}
	return counts
}

// listLostSubjects returns the subjects that expected has and actual lacks. It leaves out the fields of a lost item.
func listLostSubjects(expected, actual replay.Outcome) (lost []string) {
	actualCounts := countSubjects(actual)
	for _, subject := range slices.Sorted(maps.Keys(countSubjects(expected))) {
		if actualCounts[subject] == 0 && !slices.ContainsFunc(lost, func(owner string) bool {
			return strings.HasPrefix(subject, owner+".")
		}) {
			lost = append(lost, subject)
		}
	}
	return lost
}

func isAnySubjectLost(expected, actual replay.Outcome) bool {
	return len(listLostSubjects(expected, actual)) > 0
}

func countFieldErrors(outcome replay.Outcome, subject string) int {
	return countMatching(outcome.Problems, func(problem string) bool {
		return replay.ClassifyProblem(problem) == "field error: "+subject
	})
}
