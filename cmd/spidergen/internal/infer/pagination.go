package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec/source"
)

// maxProbes is the maximum number of requests that test pagination parameters.
const maxProbes = 4

var (
	cursorNameRegexp = regexp.MustCompile(`(?i)cursor|token|after|next|continu`)
	pageParams       = []string{"page", "p", "pg", "paged", "pagenum", "page_number", "pageNumber"}
)

// inferPagination returns the value of paginate, or nil.
func (d *document) inferPagination(draft *Draft, fetch func(string) (*fetchpage.Page, error)) *source.Node {
	if d.NextURL != "" {
		return yamlwriter.NewFlowMapping("url", "${link('next')}")
	}
	var candidates []pagingCandidate
	if d.markup != nil {
		if selector := d.markup.FindNextLink(d.Base); selector != "" {
			return yamlwriter.NewString(selector)
		}
	} else if d.Format == "json" {
		var link string
		link, candidates = d.findNextInJSON()
		if link != "" {
			return yamlwriter.NewString(link)
		}
	}
	candidates = append(candidates, d.findPageNumberParams(draft.Rows)...)
	if draft.digestRows == nil || fetch == nil {
		return nil
	}
	location, _ := weburl.Parse(d.URL)
	for _, g := range candidates[:min(maxProbes, len(candidates))] {
		page, err := fetch(location.MergeQuery(weburl.Param{Name: g.param, Values: []string{g.value}}).String())
		if err != nil {
			continue
		}
		if next, err := parseDocument(page); err == nil && draft.digestRows(next) != "" &&
			draft.digestRows(next) != draft.digestRows(d) {
			return yamlwriter.AddEntry(yamlwriter.NewFlowMapping(), "query",
				yamlwriter.NewFlowMapping(g.param, "${"+g.expression+"}"))
		}
	}
	return nil
}

// pagingCandidate is a candidate pagination parameter, with its value for page 2 and its expression for any page.
type pagingCandidate struct{ param, value, expression string }

// findNextInJSON searches a JSON document for the next page's URL, and for cursor parameters.
func (d *document) findNextInJSON() (link string, candidates []pagingCandidate) {
	location, _ := weburl.Parse(d.URL)
	walkScalars(d.Data, nil, func(steps []jsonStep, v jsonv.Value) {
		if len(steps) > 4 || slices.ContainsFunc(steps, func(s jsonStep) bool {
			return s.from.Kind() == jsonv.ArrayKind
		}) {
			return
		}
		at, text := formatJSONPath(&fieldExample{}, steps).text, v.String()
		isLink := urlRegexp.MatchString(text) || strings.HasPrefix(text, "?")
		switch {
		case strings.Contains(at, "${") || text == "" || v.Kind() == jsonv.BoolKind ||
			strings.Contains(strings.ToLower(at), "prev"):
		case isLink && strings.Contains(strings.ToLower(at), "next") && link == "":
			link = at
		case !isLink && len(steps) > 0 && cursorNameRegexp.MatchString(steps[len(steps)-1].text) &&
			!strings.Contains(at, "start"):
			name := strings.Trim(steps[len(steps)-1].text, ".[]'")
			short := strings.TrimLeft(strings.TrimPrefix(name, "next"), "_-")
			if short != "" {
				short = strings.ToLower(short[:1]) + short[1:]
			}
			params := []string{short, "cursor", "after", name}
			slices.SortStableFunc(params, synthesis.ByCost(func(param string) float64 {
				if _, given := location.Param(param); given {
					return 0
				}
				return 1
			}))
			for i, param := range params {
				if param != "" && !slices.Contains(params[:i], param) {
					candidates = append(candidates,
						pagingCandidate{param, text, "json(" + synthesis.QuoteForExpression(at) + ")"})
				}
			}
		}
	})
	return link, candidates
}

var cssLinks = dom.MustCSS("a::attr(href)")

// findPageNumberParams returns the page-number and offset parameters that occur in the URL, in the page's links or in
// its JSON keys.
func (d *document) findPageNumberParams(rows int) (candidates []pagingCandidate) {
	location, _ := weburl.Parse(d.URL)
	mentions := func(param, second string) bool {
		if d.markup != nil {
			return slices.ContainsFunc(cssLinks.Texts(d.markup.Root), func(href string) bool {
				u, err := d.Base.Resolve(href)
				value, _ := u.Param(param)
				return err == nil && u.Path() == location.Path() && value == second
			})
		}
		found := false
		walkScalars(d.Data, nil, func(steps []jsonStep, _ jsonv.Value) {
			found = found || len(steps) > 0 && len(steps) <= 3 && !slices.ContainsFunc(steps, func(s jsonStep) bool {
				return s.from.Kind() == jsonv.ArrayKind
			}) &&
				slices.Contains(synthesis.SplitWords(strings.TrimSuffix(steps[len(steps)-1].text, "s")), param)
		})
		return found
	}
	for _, param := range append(slices.Clone(pageParams), "offset", "skip", "start") {
		first, stride := 1, 1
		if !slices.Contains(pageParams, param) {
			first, stride = 0, rows
		}
		given, inURL := location.Param(param)
		if n, err := strconv.Atoi(given); err == nil {
			first = n
		}
		expression := "page_number"
		if stride > 1 {
			expression += fmt.Sprint(" * ", stride)
		}
		if first != 0 {
			expression += fmt.Sprint(" + ", first)
		}
		if second := strconv.Itoa(first + stride); inURL || mentions(param, second) {
			candidates = append(candidates, pagingCandidate{param, second, expression})
		}
	}
	return candidates
}
