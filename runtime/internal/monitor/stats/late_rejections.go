package stats

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// AddRejections amends a summary that has its exit status, for staged rows that an output rejected when they were
// published. counts is their effect on the counters. A shallow copy of s from before the call stays valid.
func (s *Summary) AddRejections(counts Counts, expect spider.Expect) {
	before := s.probeItemChecks(expect)
	total := Counts{}
	total.Add(s.Counts)
	total.Add(counts)
	s.Counts = total
	s.Items += counts.groupBySuffix(WrittenPrefix).Total()
	s.Rejected += counts.countEvents(spider.EventItemRejected)
	s.Types = slices.Clone(s.Types)
	for i := range s.Types {
		t := &s.Types[i]
		t.Items, t.Fields = total[WrittenPrefix+t.Name], slices.Clone(t.Fields)
		for j := range t.Fields {
			t.Fields[j].Filled = total[formatFilledCounterName(t.Name, t.Fields[j].Name)]
		}
	}
	after := s.probeItemChecks(expect)
	replaceMessages := func(messages, outdated, current []string) []string {
		isOutdated := func(message string) bool { return slices.Contains(outdated, message) }
		return append(slices.DeleteFunc(slices.Clone(messages), isOutdated), current...)
	}
	s.Exit = MergeExitStatus(s.Exit, after.Exit)
	s.Problems = replaceMessages(s.Problems, before.Problems, after.Problems)
	s.Gaps = replaceMessages(s.Gaps, before.Gaps, after.Gaps)
	s.Warnings = replaceMessages(s.Warnings, before.Warnings, after.Warnings)
}

// probeItemChecks returns a copy of s that has only the results of the checks that a rejection affects.
func (s Summary) probeItemChecks(expect spider.Expect) *Summary {
	s.Exit, s.Problems, s.Gaps, s.Warnings = ExitComplete, nil, nil, nil
	s.checkItemCount(expect)
	s.checkFillRates(expect.FillRates)
	s.checkErrorLimits(expect)
	return &s
}
