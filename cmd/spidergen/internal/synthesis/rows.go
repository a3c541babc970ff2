package synthesis

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom"
)

// rowTags are the tags that usually mark a row.
var rowTags = []string{"li", "tr", "article", "dt", "option", "item", "entry", "url"}

// IsRowTag reports whether tag usually marks a row.
func IsRowTag(tag string) bool { return slices.Contains(rowTags, tag) }

// IsSameKind reports whether a and b could be rows of one list.
func (t *Tree) IsSameKind(a, b *html.Node) bool {
	return a.Data == b.Data && (t.IsXML || HaveSameTemplate(a, b))
}

// HaveSameTemplate reports whether two elements could come from one template.
func HaveSameTemplate(a, b *html.Node) bool {
	ownNames, otherNames := listStableClasses(a), listStableClasses(b)
	switch {
	case a.Data != b.Data:
		return false
	case len(ownNames) > 0 && len(otherNames) > 0 && ownNames[0] == otherNames[0], len(ownNames)+len(otherNames) == 0:
		return true
	}
	return slices.Contains(rowTags, a.Data) &&
		slices.EqualFunc(ListChildren(a), ListChildren(b), func(a, b *html.Node) bool { return a.Data == b.Data })
}

// FindRowSelector finds the selector that matches row and its siblings, and none of headers. It returns "" if there
// is none.
func (t *Tree) FindRowSelector(row *html.Node, siblings, headers []*html.Node) (each string, rows []dom.Node) {
	best, rows := t.findGroupSelector(Hint{}, Scope{}, group{
		element: row, members: siblings, excluded: headers,
		tolerates: func(e *html.Node) bool { return t.haveEquivalentAncestors(row, e) },
	})
	return best.Text, rows
}

var headerNames = []string{"head", "header", "heading", "headings", "title", "subtitle", "subheading", "headline"}

// IsHeader reports whether the markup distinguishes e as a header from row, which is an ordinary row of its list.
func IsHeader(e, row *html.Node) bool { return countHeaderMarks(e) > countHeaderMarks(row) }

func countHeaderMarks(e *html.Node) (count int) {
	hasOnlyHeadings := true
	for n := range e.Descendants() {
		if n.Type != html.TextNode || strings.TrimSpace(n.Data) == "" {
			continue
		}
		for n != e && !slices.Contains([]string{"th", "b", "strong", "h2", "h3", "h4", "h5", "h6"}, n.Parent.Data) {
			n = n.Parent
		}
		if n == e {
			hasOnlyHeadings = false
			break
		}
	}
	for _, isMarked := range []bool{hasOnlyHeadings, e.Parent.Data == "thead", findHeaderClass(e) != ""} {
		if isMarked {
			count++
		}
	}
	return count
}

func findHeaderClass(e *html.Node) string {
	for class := range strings.FieldsSeq(GetAttr(e, "class")) {
		if plainNameRegexp.MatchString(class) && hasAnyWord(class, headerNames) {
			return class
		}
	}
	return ""
}

// haveEquivalentAncestors reports whether a and b have equivalent ancestors, as the rows of a list with several
// groups do.
func (t *Tree) haveEquivalentAncestors(a, b *html.Node) bool {
	for ; a != b; a, b = a.Parent, b.Parent {
		if !IsElement(a) || !IsElement(b) || !t.IsSameKind(a, b) {
			return false
		}
	}
	return true
}

func listStableClasses(e *html.Node) []string {
	return slices.DeleteFunc(strings.Fields(GetAttr(e, "class")), func(class string) bool {
		return stateClassRegexp.MatchString(class) || generatedNameRegexp.MatchString(class)
	})
}
