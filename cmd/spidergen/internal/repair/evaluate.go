package repair

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spidergen/spidergen/runtime/dom"
)

// minReportedWeight is the mean weight from which a clue is listed as a reason.
const minReportedWeight = 0.9

// evaluateSelector runs selector in every scope. Its score is the mean weight of the evidence for its matches, adjusted
// for how the results as a whole differ from the recorded ones.
func (t *target) evaluateSelector(observations []*observation, selector *dom.Selector) *proposal {
	p := &proposal{hasMatchIn: map[*sample]bool{}}
	weights := map[string]float64{}
	var filledCount, equalCount, surplusCount, errorCount int
	var expectedCount float64
	var oldValues, newValues []string
	for _, o := range observations {
		expectedCount += o.oldFillRate * float64(len(o.scopes))
		for _, scope := range o.scopes {
			matches, errors := t.selectMatches(o.live, scope.Scope, selector)
			p.matches = append(p.matches, matches)
			errorCount += errors
			if len(matches) == 0 {
				continue
			}
			filledCount++
			p.hasMatchIn[o.sample] = true
			newValues = append(newValues, matches[0].value)
			if len(scope.oldMatches) > 0 {
				oldValues = append(oldValues, scope.oldMatches[0].value)
				if scope.oldMatches[0].normalized == matches[0].normalized {
					equalCount++
				}
			} else if scope.isPaired {
				surplusCount++
			}
			for _, c := range t.weighScope(o, scope, matches) {
				weights[c.description] += c.weight
			}
		}
	}
	descriptions := slices.Sorted(maps.Keys(weights))
	slices.SortStableFunc(descriptions, func(a, b string) int { return cmp.Compare(weights[b], weights[a]) })
	for _, description := range descriptions {
		weight := weights[description] / float64(filledCount)
		p.score += weight
		if weight >= minReportedWeight {
			p.reasons = append(p.reasons, description)
		}
	}
	p.score -= 10*max(0, 1-float64(filledCount)/expectedCount) + 6*divide(surplusCount, filledCount)
	p.reproducesRecording = varies(oldValues) && equalCount == len(oldValues)
	if p.reproducesRecording { // short values are not all equal by chance
		p.score += 3
	} else if varies(oldValues) && !varies(newValues) && t.kind == firstValue {
		p.score -= 5
	} else if varies(newValues) && filledCount >= 3 && float64(filledCount) >= 0.9*expectedCount {
		p.score += 1.5
	}
	if len(observations) > 1 && float64(filledCount) >= 0.9*expectedCount {
		p.reasons = append(p.reasons, fmt.Sprintf("%d samples agree", len(observations)))
	}
	if 10*errorCount > filledCount {
		p.score = math.Inf(-1)
	}
	p.oldValue, p.newValue = cmp.Or(append(oldValues, observations[0].oldMatches[0].value)...), cmp.Or(newValues...)
	return p
}

func varies(values []string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return v != values[0] })
}

// weighScope returns the evidence for a selector's matches in one scope. That of a list is the mean of its elements'.
func (t *target) weighScope(o *observation, scope *liveScope, matches []match) (e evidence) {
	count := min(len(matches), maxWeighedMatches)
	for i := range count {
		for _, c := range t.weighMatch(o, scope, matches[i*len(matches)/count]) {
			e.add(true, c.weight/float64(count), c.description)
		}
	}
	if t.kind != firstValue && t.kind != nextLink && len(scope.oldMatches) > 0 {
		ratio := math.Abs(math.Log(divide(len(t.listValues(matches)), len(t.listValues(scope.oldMatches)))))
		e.add(true, 1-2*ratio, "it has a similar number of matches")
	}
	return e
}
