package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// newProvenance returns the provenance of the variables of page, and of loop within it.
func newProvenance(page *Page, loop Loop) *expr.Provenance {
	provenance := expr.NewProvenance()
	for _, let := range slices.Concat(page.Lets, loop.Lets) {
		provenance.AddValue(let.Var, let.Value)
	}
	if loop.Each != nil {
		provenance.AddElement(loop.Each.Var, loop.Each.Over)
	}
	for _, sequence := range loop.For {
		provenance.AddElement(sequence.Var, sequence.Over)
	}
	return provenance
}

// checkEmptyItems sets emit.MatchTests, unless its entry n has allow_empty.
func (c *checker) checkEmptyItems(n *source.Node, page *Page, emit *Emit) {
	if !c.parseBool(n.Get("allow_empty")) && len(*c.errs) == 0 {
		emit.MatchTests = newProvenance(page, emit.Loop).ListMatchTests(emit.Record)
	}
}

// flagConditionPattern matches a condition that only tests one JSON value, such as json('$.has_more').
var flagConditionPattern = regexp.MustCompile(`^(?:!|not )?\s*json\(['"]([^()]*)['"]\)\s*(?:[=!]=\s*(?:true|false))?$`)

// classifyPaging records in paging, whose entry is n, what tells whether the site has announced a next page.
func classifyPaging(n *source.Node, page *Page, paging *Paging) {
	provenance := newProvenance(page, Loop{Lets: slices.Concat(paging.Lets, paging.RequiredValues)})
	values := []*expr.Term{paging.To}
	pairs := slices.Concat(paging.Query, paging.Headers, paging.Cookies)
	if paging.Body != nil {
		values, pairs = append(values, paging.Body.Value), append(pairs, paging.Body.Fields...)
	}
	for _, pair := range pairs {
		values = append(values, pair.Values)
	}
	paging.HasCursor = paging.Computed && provenance.HasCursor(paging.Number, values...)
	paging.HasCondition = provenance.ReadsResponse(paging.While)
	paging.Rows = provenance.ListRootPaths(listRowSources(page)...)
	// Beside other values from the response, false may be an option that the request repeats.
	if paging.HasCursor && len(paging.RequiredValues) == 1 {
		paging.RequiredValues[0].Value = expr.TreatFalseAsMissing(paging.RequiredValues[0].Value)
	}
	if paging.HasCondition {
		// A condition on the rows is also true on the last page.
		match := flagConditionPattern.FindStringSubmatch(strings.TrimSpace(n.Get("while").Text))
		paging.StatesMore = match != nil && !slices.ContainsFunc(paging.Rows, func(path *expr.Term) bool {
			return strings.HasPrefix(path.Args[0].Args[0].Name, match[1])
		})
	}
}

// listRowSources returns the lists that the page's items come from or, if it has none, its requests.
func listRowSources(page *Page) (lists []*expr.Term) {
	for _, emit := range page.Emits {
		if emit.Each != nil {
			lists = append(lists, emit.Each.Over)
		}
	}
	if len(page.Emits) > 0 {
		return lists
	}
	for _, follow := range page.Follows {
		if follow.Each != nil {
			lists = append(lists, follow.Each.Over)
		} else if follow.Target == ToURLs {
			lists = append(lists, follow.To)
		}
	}
	return lists
}
