// Package specdiff describes the effects of a change to a spec, for the people who review it.
package specdiff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/source"
)

// Topic is a group of changes. Its value is used in JSON.
type Topic string

// The topics, in the order of a report.
const (
	Spider   Topic = "spider"
	Params   Topic = "params"
	Fields   Topic = "fields"
	Tables   Topic = "tables"
	Hosts    Topic = "hosts"
	Secrets  Topic = "secrets"
	Job      Topic = "job"
	Recorded Topic = "recorded"
	Spec     Topic = "spec"
)

// Change is one effect of an edit.
type Change struct {
	Topic Topic  `json:"topic"`
	Text  string `json:"text"`
	SQL   string `json:"sql,omitempty"`
	// IsBreaking is set if a consumer of the items, a table or a command needs a change too, or if a secret is exposed
	// in a new way.
	IsBreaking bool `json:"breaking"`
}

// Report has the changes of one spider.
type Report struct {
	Spider  string   `json:"spider"`
	File    string   `json:"file"`
	Changes []Change `json:"changes"`
}

// Add appends a change that is not breaking.
func (r *Report) Add(topic Topic, format string, args ...any) {
	r.Changes = append(r.Changes, Change{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

func (r *Report) addBreaking(topic Topic, format string, args ...any) {
	r.Add(topic, format, args...)
	r.Changes[len(r.Changes)-1].IsBreaking = true
}

// CountBreaking returns the number of breaking changes.
func CountBreaking(reports []*Report) (count int) {
	for _, report := range reports {
		for _, change := range report.Changes {
			if change.IsBreaking {
				count++
			}
		}
	}
	return count
}

// revision is one version of a spider, with its YAML tree after extends is merged.
type revision struct {
	*spec.Spider
	root *source.Node
}

func loadRevision(spider *spec.Spider) (revision, error) {
	if spider == nil {
		return revision{Spider: &spec.Spider{}}, nil
	}
	root, err := spec.LoadMerged(spider)
	return revision{spider, root}, err
}

// ReportRemoval returns the report of a spider whose spec is gone.
func ReportRemoval(name, file string) *Report {
	report := &Report{Spider: name, File: file}
	report.addBreaking(Spider, "the spider is removed")
	return report
}

// Compare lists the changes from previous, which is nil for a new spider, to current.
func Compare(previous, current *spec.Spider) (*Report, error) {
	report := &Report{Spider: current.Name, File: current.File}
	before, beforeErr := loadRevision(previous)
	after, afterErr := loadRevision(current)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	if previous == nil {
		report.Add(Spider, "the spider is new")
		report.compareItems(before, after)
		report.compareHosts(before, after)
		report.compareSecrets(before, after)
		return report, nil
	}
	report.compareNodes("", before.root, after.root)
	if len(report.Changes) == 0 {
		return report, nil
	}
	if previous.Name != current.Name {
		report.addBreaking(Spider, "the spider is renamed from %s, and so are its command and its state", previous.Name)
	}
	report.compareParams(before, after)
	report.compareItems(before, after)
	report.compareTables(before, after)
	report.compareHosts(before, after)
	report.compareSecrets(before, after)
	report.checkResumption(before, after)
	return report, nil
}

func (r *Report) compareParams(before, after revision) {
	for _, param := range before.Params {
		if _, exists := after.findParam(param.Name); !exists {
			r.addBreaking(Params, "%s is removed, so -a %[1]s=... is an error", param.Name)
		}
	}
	for _, param := range after.Params {
		previous, existed := before.findParam(param.Name)
		switch {
		case param.Required && !previous.Required:
			r.addBreaking(Params, "%s is now required", param.Name)
		case existed && param.Type != previous.Type:
			r.addBreaking(Params, "%s changes type from %s to %s", param.Name, previous.Type, param.Type)
		}
	}
}

func (v revision) findParam(name string) (spec.Param, bool) {
	index := slices.IndexFunc(v.Params, func(param spec.Param) bool { return param.Name == name })
	if index < 0 {
		return spec.Param{}, false
	}
	return v.Params[index], true
}
