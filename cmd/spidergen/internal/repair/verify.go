package repair

import (
	"slices"

	"github.com/spidergen/spidergen/spec"
)

// verifyProposals compiles the spider with all proposals, and replays the live responses. It rejects each proposal that
// does not restore its subject, and repeats that with the rest.
func (r *repairer) verifyProposals() error {
	for _, t := range r.targets {
		if _, err := listEdits(t).applyToFiles(); err != nil {
			t.rejectProposal("must be applied by hand: " + err.Error())
		}
	}
	for isChanged := true; isChanged; {
		proposed := slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return t.proposal == nil })
		if len(proposed) == 0 {
			r.patched = r.Live
			return nil
		}
		spider, err := spec.LoadEdited(r.Spider.File, listEdits(proposed...).applyToTree)
		if err != nil {
			if r.rejectInvalidProposals(proposed) {
				continue
			}
			return err
		}
		optionalFields := r.relaxSpider(spider)
		if r.patched, err = r.Replay(spider, optionalFields); err != nil {
			return err
		}
		isChanged = false
		for _, t := range proposed {
			if reason := r.explainFailedVerification(t); reason != "" {
				t.rejectProposal("fails with the compiled spider: " + reason)
				isChanged = true
			}
		}
	}
	return nil
}

// rejectInvalidProposals rejects the proposals with which the spec does not compile, and reports whether there are any.
func (r *repairer) rejectInvalidProposals(proposed []*target) (isAnyRejected bool) {
	for _, t := range proposed {
		if _, err := spec.LoadEdited(r.Spider.File, listEdits(t).applyToTree); err != nil {
			t.rejectProposal("does not compile")
			isAnyRejected = true
		}
	}
	return isAnyRejected
}

// relaxSpider keeps the fields that are in doubt from removing the items in which the others are verified. It returns
// the fields to treat as optional.
func (r *repairer) relaxSpider(spider *spec.Spider) map[string][]string {
	if !slices.ContainsFunc(r.targets, func(t *target) bool { return t.doubt != "" }) {
		return nil
	}
	optionalFields := map[string][]string{}
	spider.Pipeline = slices.DeleteFunc(spider.Pipeline, func(step *spec.Step) bool {
		return step.Drop != nil || step.Dedupe != nil
	})
	for _, item := range spider.Items {
		optionalFields[item.Name] = item.FieldNames()
	}
	return optionalFields
}

// explainFailedVerification returns why the patched spider's outcomes do not confirm t's proposal, or "".
func (r *repairer) explainFailedVerification(t *target) string {
	if slices.ContainsFunc(t.uses, use.isInsideDoubt) {
		return "its enclosing selector has no replacement"
	}
	expectedCount, actualCount := 0, 0
	for _, s := range r.samples {
		if !t.isUsedOn(s.pageName) {
			continue
		}
		actual, name := r.patched.Samples[s.index].Outcome, r.Recorded.Samples[s.index].Name
		currentCounts, actualCounts := countSubjects(s.current), countSubjects(actual)
		switch {
		case actual.Error != "" && s.expected.Error == "":
			return name + " fails: " + actual.Error
		case 10*(countFieldErrors(actual, t.subject)-countFieldErrors(s.expected, t.subject)) > actualCounts[t.subject]:
			return name + " has field errors"
		case t.subject != "" && countSubjects(s.expected)[t.subject] > 0:
			expectedCount++
			actualCount += min(actualCounts[t.subject], 1)
			if actualCounts[t.subject] == 0 && (currentCounts[t.subject] > 0 || t.proposal.hasMatchIn[s]) {
				return name + " gives no " + t.subject
			}
		}
	}
	if expectedCount > 0 && actualCount == 0 {
		return "no sample gives " + t.subject
	}
	return ""
}
