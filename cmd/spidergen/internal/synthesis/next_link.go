package synthesis

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/weburl"
)

var (
	nextTextRegexp = regexp.MustCompile(
		`(?i)^[\W_]*(next|older|weiter|nächste|suivante?|siguiente|próxima|successiva|volgende|następna|далее|следующая|次へ|下一页|(load|show) more)` +
			`( (page|posts|entries|results|seite))?[\W_]*$|^[›>→]$`)
	nextNameRegexp = regexp.MustCompile(`(?i)next`)
)

// FindNextLink returns a selector for the link to the next page, or "". The selector must contain a word for "next": a
// positional one would match the link to the previous page on page 2.
func (t *Tree) FindNextLink(base weburl.URL) string {
	if t.IsXML {
		const atom = "/*/*[local-name()='link'][@rel='next']/@href | /*/*/*[local-name()='link'][@rel='next'][../self::channel]/@href"
		for selector := range strings.SplitSeq(atom, " | ") {
			if Compile(selector).Exists(t.Root) {
				return selector
			}
		}
		return ""
	}
	var paths []Candidate
	for _, e := range t.Elements {
		switch {
		case e.Data == "link" && GetAttr(e, "rel") == "next":
			paths = append(paths, Candidate{"link[rel=next]::attr(href)", 1.5})
		case e.Data == "a" && GetAttr(e, "href") != "" && t.TextLengths[e] < 40:
			paths = append(paths, t.listNextLinkSelectors(e)...)
		}
	}
	slices.SortStableFunc(paths, ByCost(func(p Candidate) float64 { return p.Cost }))
	for _, p := range paths[:min(MaxSelectorRuns, len(paths))] {
		selector := Compile(p.Text)
		if selector == nil || !CanBeBare(p.Text, "") {
			continue
		}
		examples := map[string]bool{}
		for _, node := range selector.All(t.Root) {
			for link := range node.Links(nil, nil) {
				if u, err := base.Resolve(link.Value); err == nil && u.IsHTTP() {
					examples[u.WithoutFragment().String()] = true
				}
			}
		}
		if len(examples) == 1 && !examples[t.url] {
			return p.Text
		}
	}
	return ""
}

func (t *Tree) listNextLinkSelectors(a *html.Node) (paths []Candidate) {
	if nextNameRegexp.MatchString(GetAttr(a, "rel") + GetAttr(a, "class") + GetAttr(a, "id") + GetAttr(a,
		"data-testid") + GetAttr(a.Parent, "class") + GetAttr(a.Parent, "id")) {
		paths = slices.DeleteFunc(t.addContextSelectors(Hint{Name: "next"}, a,
			t.listSimpleSelectors(Hint{}, a), Scope{}), func(p Candidate) bool {
			return !nextNameRegexp.MatchString(p.Text) || strings.ContainsAny(p.Text, ":+")
		})
	}
	for _, name := range []string{"aria-label", "title"} {
		if label := GetAttr(a, name); nextTextRegexp.MatchString(label) {
			paths = append(paths, Candidate{"//a[@" + name + "=" + quoteForXPath(label) + "]", 4.5})
		}
	}
	if text := t.Nodes[a].Text(); nextTextRegexp.MatchString(text) {
		for i, test := range listTextPredicates(text) {
			paths = append(paths, Candidate{"//a[" + test + "]", 5 + float64(i)})
		}
	}
	return paths
}
