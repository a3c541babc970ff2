package spec

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// startsFrom reports whether an entry of start has the key kind: queue or tasks.
func (c *checker) startsFrom(kind string) bool {
	return slices.ContainsFunc(c.root.Get("start").Elements(), func(n *source.Node) bool { return n.Has(kind) })
}

// stopsAtKnown reports whether a pagination has `until: known`.
func (c *checker) stopsAtKnown() bool {
	return slices.ContainsFunc(c.spider.Pages, func(page *Page) bool {
		return slices.ContainsFunc(page.Paginate, func(paging *Paging) bool { return paging.UntilKnown })
	})
}

// rejectInQueueCrawl reports a feature that takes effect at the end of a crawl.
func (c *checker) rejectInQueueCrawl(n *source.Node, feature string) {
	if c.startsFrom("queue") {
		c.errs.Add(n.Pos, "%s takes effect when a crawl ends, so it cannot be used with a queue in start", feature)
	}
}

// findLastStep returns the last step so far for s.item that satisfies matches, or nil.
func (s *stepChecker) findLastStep(matches func(*Step) bool) *Step {
	for _, step := range slices.Backward(s.spider.Pipeline) {
		if step.Item.Type.Struct == s.item.StructType && matches(step) {
			return step
		}
	}
	return nil
}

// dropsEarlierItems reports whether a step drops the items that earlier crawls wrote.
func dropsEarlierItems(step *Step) bool {
	return step.Only != nil || step.Dedupe != nil && step.Dedupe.Against != ""
}

// defineChange returns the variable change of the item in s.step, or nil if no earlier step defines it.
func (s *stepChecker) defineChange() *expr.Change {
	step := s.findLastStep(func(step *Step) bool { return step.Only != nil && step.Only.Changed })
	if step == nil || s.startsFrom("queue") {
		return nil
	}
	return &expr.Change{Item: s.step.Item, MayBeMissing: step.When != nil, OnReadOld: func(field *expr.Field) {
		step.Only.StoresValues = true
		if field != nil {
			s.fields[field].hasType = true
		}
	}}
}

// checkRemoved checks the key removed of an `only: changed` step.
func (s *stepChecker) checkRemoved(n *source.Node) {
	if !s.parseBool(n) {
		return
	}
	var conflict string
	switch {
	case s.stopsAtKnown():
		conflict = "until: known"
	case s.root.Has("cursors"):
		conflict = "cursors"
	case s.startsFrom("queue"), s.startsFrom("tasks"):
		conflict = "a queue or tasks in start"
	case s.findLastStep(dropsEarlierItems) != nil:
		conflict = "an earlier only, or dedupe against the output"
	case s.node.Has("when"):
		conflict = "when"
	}
	if conflict != "" {
		s.errs.Add(n.Pos, "removed needs a crawl in which the step sees every item, so it cannot be used with %s",
			conflict)
	}
	only := s.step.Only
	only.Removed, only.StoresValues = true, true
	for _, page := range s.spider.Pages {
		if len(page.Follows)+len(page.Paginate)+len(s.spider.Rules) == 0 && page.Hook == nil && page.Sitemap == nil {
			only.LeafPages = append(only.LeafPages, page.Name)
		}
	}
}

// addStateBackends records the backend of the setting state_url, or every SQL backend if a param gives its scheme.
func (c *checker) addStateBackends(n *source.Node) {
	url, _ := c.expandWithDefaults(n)
	backends := output.BackendsOf(url, "")
	if len(backends) == 0 && expr.IsTemplate(n.Text) {
		backends = taskBackends
	}
	c.spider.Backends = append(c.spider.Backends, backends...)
}
