package parser

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// tagPair is the start tag of an element that requires an end tag, and that end tag.
type tagPair struct {
	name, class            string
	start, end             int
	endTagStart, endTagEnd int // of its end tag; 0 if it has none
}

// pairTags pairs each end tag with the latest unclosed start tag of the same name.
func pairTags(source []byte) (pairs []tagPair) {
	open := map[string][]int{}
	for t := range scanTags(source) {
		parsed := t.Token()
		switch stack := open[parsed.Data]; {
		case IsVoid(parsed.DataAtom) || hasOptionalEndTag(parsed.DataAtom):
		case t.kind != html.EndTagToken:
			open[parsed.Data] = append(stack, len(pairs))
			pairs = append(pairs, tagPair{name: parsed.Data, start: t.start, end: t.end})
			if i := slices.IndexFunc(parsed.Attr, func(a html.Attribute) bool { return a.Key == "class" }); i >= 0 {
				pairs[len(pairs)-1].class = parsed.Attr[i].Val
			}
		case len(stack) > 0:
			closed := &pairs[stack[len(stack)-1]]
			closed.endTagStart, closed.endTagEnd = t.start, t.end
			open[parsed.Data] = stack[:len(stack)-1]
		}
	}
	return pairs
}

// hasOptionalEndTag reports whether the parser closes an element implicitly, so that unclosed ones do not nest.
func hasOptionalEndTag(a atom.Atom) bool {
	switch a {
	case atom.Html, atom.Head, atom.Body, atom.P, atom.Li, atom.Dd, atom.Dt, atom.Option, atom.Optgroup,
		atom.Tr, atom.Td, atom.Th, atom.Tbody, atom.Thead, atom.Tfoot, atom.Colgroup, atom.Caption:
		return true
	}
	return false
}

// closeRepeatedTags repairs a page whose template omits an end tag in each row: an unclosed element ends where the next
// one with the same name and class starts. The rows become siblings and keep their content.
func closeRepeatedTags(source []byte, pairs []tagPair) []byte {
	const (
		minUnclosed = 32 // unclosed tags of one name that indicate a template bug
		maxStack    = 64 // distinct unclosed tags
	)
	unclosed := map[string]int{}
	for _, t := range pairs {
		if t.endTagEnd == 0 {
			unclosed[t.name]++
		}
	}
	edit := editor{source: source}
	var stack []tagPair
	for _, t := range pairs {
		if unclosed[t.name] < minUnclosed || t.endTagEnd != 0 && t.class == "" {
			continue
		}
		keep := slices.IndexFunc(stack, func(open tagPair) bool { return open.name == t.name && open.class == t.class })
		if keep < 0 && t.endTagEnd == 0 {
			keep = maxStack - 1
		}
		for keep >= 0 && len(stack) > keep {
			edit.replace(t.start, t.start, "</"+stack[len(stack)-1].name+">")
			stack = stack[:len(stack)-1]
		}
		if t.endTagEnd == 0 {
			stack = append(stack, t)
		}
	}
	return edit.getResult()
}

// removeMiddleLevels removes the tags in the middle of a very deep nesting, and keeps its outer and inner levels.
func removeMiddleLevels(source []byte, pairs []tagPair) []byte {
	const outerLevels, innerLevels = 64, 32
	depths, heights := make([]int, len(pairs)), make([]int, len(pairs))
	var stack []int
	closeUntil := func(offset int) {
		for len(stack) > 0 && pairs[stack[len(stack)-1]].endTagStart <= offset {
			closed := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if len(stack) > 0 {
				heights[stack[len(stack)-1]] = max(heights[stack[len(stack)-1]], heights[closed]+1)
			}
		}
	}
	for i, t := range pairs {
		if t.endTagEnd != 0 {
			closeUntil(t.start)
			depths[i] = len(stack)
			stack = append(stack, i)
		}
	}
	closeUntil(len(source))
	var removals [][2]int
	for i, t := range pairs {
		if depths[i] > outerLevels && heights[i] > innerLevels {
			removals = append(removals, [2]int{t.start, t.end}, [2]int{t.endTagStart, t.endTagEnd})
		}
	}
	slices.SortFunc(removals, func(a, b [2]int) int { return a[0] - b[0] })
	edit := editor{source: source}
	for _, removal := range removals {
		edit.replace(removal[0], removal[1], " ")
	}
	return edit.getResult()
}
