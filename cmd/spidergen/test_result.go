package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/recording"
)

// maxPrintedDifferences limits the differences printed for one response.
const maxPrintedDifferences = 30

type testStatus string

const (
	statusOK      testStatus = "ok"
	statusFailed  testStatus = "failed"
	statusDrifted testStatus = "drifted"
	statusUpdated testStatus = "updated"
	statusNone    testStatus = "none"
)

// testResults is what test --json prints.
type testResults struct {
	OK      bool         `json:"ok"`
	Spiders []testResult `json:"spiders"`
}

// testResult is the result for one spider.
type testResult struct {
	Spider  string             `json:"spider"`
	File    string             `json:"file"`
	Status  testStatus         `json:"status"`
	Detail  string             `json:"detail"`
	Samples []recording.Result `json:"samples"`
}

func (r testResult) listSubjects() (subjects []string) {
	for _, sample := range r.Samples {
		for _, difference := range sample.Differences {
			if difference.Subject != "" && !slices.Contains(subjects, difference.Subject) {
				subjects = append(subjects, difference.Subject)
			}
		}
	}
	return subjects
}

func (r testResult) format() string {
	var out strings.Builder
	for _, sample := range r.Samples {
		fmt.Fprintln(&out, r.Spider, sample.Sample)
		printedCount := min(len(sample.Differences), maxPrintedDifferences)
		for _, difference := range sample.Differences[:printedCount] {
			fmt.Fprintln(&out, " ", difference.Text)
		}
		if printedCount < len(sample.Differences) {
			fmt.Fprintln(&out, "  and", len(sample.Differences)-printedCount, "more")
		}
	}
	label := strings.NewReplacer(string(statusFailed), "FAIL", string(statusDrifted), "DRIFTED").Replace(string(r.Status))
	fmt.Fprintf(&out, "%-8s %s: %s\n", label, r.Spider, r.Detail)
	if r.Status == statusDrifted {
		fmt.Fprintf(&out, "         if selectors stopped working, find new ones with: spidergen repair %s\n", r.File)
	}
	return out.String()
}
