package specdiff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/source"
)

// resumption has the reasons for which a job never resumes, and the conditions without which it does not.
type resumption struct{ reasons, conditions []string }

// checkResumption predicts the checks with which a crawler opens an unfinished job.
func (r *Report) checkResumption(before, after revision) {
	var job resumption
	if before.Name != after.Name {
		job.reasons = append(job.reasons, "the spider's name changes")
	}
	if !slices.Equal(before.describeItems(), after.describeItems()) {
		job.reasons = append(job.reasons, "the items' fields change")
	}
	job.checkOutputs(before, after)
	job.checkParams(before, after, "removed", "the job began without a value for %s")
	job.checkParams(after, before, "new", "no value is given for %s")
	for _, param := range before.Params {
		current, _ := after.findParam(param.Name)
		if param.Default != "" && current.Default != "" && param.Default != current.Default {
			job.conditions = append(job.conditions, "-a gives "+param.Name+" its previous value")
		}
	}
	for _, page := range before.Pages {
		index := slices.IndexFunc(after.Pages, func(other *spec.Page) bool { return other.Name == page.Name })
		if index < 0 || page.DescribeCarriedValues() != after.Pages[index].DescribeCarriedValues() {
			job.conditions = append(job.conditions, "no request waits for the page "+page.Name)
		}
	}
	switch {
	case job.reasons != nil:
		r.Add(Job, "an unfinished job does not resume, because %s", strings.Join(job.reasons, " and "))
	case job.conditions != nil:
		r.Add(Job, "an unfinished job resumes only if %s", strings.Join(job.conditions, " and "))
	default:
		r.Add(Job, "an unfinished job resumes")
	}
}

// checkParams checks the params that a job stores for v and not for other. A job refuses such a param only if it was
// given a value, and stores no secret.
func (job *resumption) checkParams(v, other revision, adjective, conditionFormat string) {
	for _, param := range v.Params {
		switch counterpart, exists := other.findParam(param.Name); {
		case param.Secret || exists && !counterpart.Secret:
		case !param.Required:
			job.conditions = append(job.conditions, fmt.Sprintf(conditionFormat, param.Name))
		case exists:
			job.reasons = append(job.reasons, "the param "+param.Name+" is secret in only one version")
		default:
			job.reasons = append(job.reasons, "the required param "+param.Name+" is "+adjective)
		}
	}
}

func (job *resumption) checkOutputs(before, after revision) {
	// A job resumes only with its own params, so a param that both versions have keeps its previous default.
	getDefault := func(name string) *source.Node { return cmp.Or(before.getDefault(name), after.getDefault(name)) }
	previousPaths, previousLayouts := before.describeOutputs(getDefault)
	paths, layouts := after.describeOutputs(getDefault)
	if !slices.Equal(previousPaths, paths) {
		job.reasons = append(job.reasons, "the output files change")
		return
	}
	for address, layout := range layouts {
		if previous, exists := previousLayouts[address]; exists && previous != layout {
			job.reasons = append(job.reasons, "the format, columns or batch size of an output file change")
			return
		}
	}
}

// describeOutputs returns what a job stores about the outputs: the sorted addresses that are not URLs, and the layout
// of each file that it writes during the crawl.
func (v revision) describeOutputs(getDefault func(string) *source.Node) (paths []string, layouts map[string]string) {
	layouts = map[string]string{}
	isIncremental := len(v.Cursors) > 0 ||
		slices.ContainsFunc(v.Pipeline, func(s *spec.Step) bool { return s.Only != nil })
	for i, node := range v.root.Get("outputs").Elements() {
		out, address := v.Outputs[i], v.expandTemplate(cmp.Or(node.Get("to"), node).Text, getDefault)
		if !strings.Contains(address, "://") {
			address = filepath.Clean(address)
			paths = append(paths, address)
		}
		destination, _ := output.ParseDestination(address, out.Format) // the kind is enough
		isAppended := out.Mode == output.ModeAppend || out.Mode == "" && isIncremental
		isStaged := isAppended && v.Expect != nil && !v.Expect.PublishesImmediately
		if destination.IsStore() || destination.Path == output.Stdout || isStaged {
			continue
		}
		batchSize := v.expandTemplate(cmp.Or(node.Get("batch_items"), &source.Node{}).Text, getDefault)
		layouts[address] = fmt.Sprintln(destination.Kind, destination.Gzip, batchSize)
		if destination.IsAssembled() || destination.Kind == "csv" || destination.Kind == "tsv" {
			layouts[address] += fmt.Sprint(v.listColumns(out))
		}
	}
	slices.Sort(paths)
	return paths, layouts
}

func (v revision) listColumns(out spec.Output) (names []string) {
	if out.Fields != nil {
		return out.Fields
	}
	for _, itemType := range v.Items {
		if out.Items == nil || slices.Contains(out.Items, itemType.Name) {
			for _, field := range listWrittenFields(itemType) {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

func (v revision) describeItems() (descriptions []string) {
	for _, itemType := range v.Items {
		descriptions = append(descriptions, itemType.Name+formatFields(itemType))
	}
	slices.Sort(descriptions)
	return descriptions
}
