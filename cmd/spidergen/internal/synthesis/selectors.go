package synthesis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// Candidate is a selector or a part of one, with its cost.
type Candidate struct {
	Text string
	Cost float64
}

var (
	plainNameRegexp = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	// These match unstable names: generated or numbered names, state classes and utility style classes.
	generatedNameRegexp = regexp.MustCompile(
		`\d{3}|\d[a-zA-Z]+\d|^(css|sc|jsx|svelte|astro)-|[-_]\d+$|__[a-zA-Z]*\d\w*$`)
	// moduleClassRegexp matches a class from CSS Modules, whose first group survives the next build of the site.
	moduleClassRegexp = regexp.MustCompile(`^([A-Za-z][\w-]*?_[\w-]+?__)[\w-]{5}$`)
	// hashedClassRegexp matches the random letters with which CSS-in-JS libraries name a class.
	hashedClassRegexp = regexp.MustCompile(`^[a-z]{1,4}[A-Z]{2}[a-zA-Z]{0,4}$|^[a-z][A-Z][a-z]{0,2}[A-Z][a-zA-Z]{0,3}$`)
	stateClassRegexp  = regexp.MustCompile(
		`(?i)(^|[-_])(odd|even|alt|active|current|selected|open|featured|is|has)($|[-_])|^(first|last|new)$`)
	styleClassRegexp = regexp.MustCompile(
		`^([mp][trblxyse]?|[wh]|d|bg|text|font|flex|grid|gap|col|border|rounded|shadow|items|justify|align|float|pull)-|^(flex|grid|block|clearfix|bold|left|right|center|small|large|row|col|container|wrapper)$`)

	// tagCosts overrides the default cost of a tag. Semantic tags are cheap, and generic ones expensive.
	tagCosts = map[string]float64{
		"h1": 1, "title": 2.6, "article": 1.8, "main": 2, "time": 2, "address": 2, "h2": 2.6, "h3": 2.6, "h4": 2.6,
		"h5":  2.6,
		"div": 4.5, "span": 4.2, "body": 4.5, "html": 9,
	}
	namingAttrs = []string{
		"itemprop", "property", "data-testid", "data-test", "data-field", "data-label", "name", "rel",
	}
)

// listSimpleSelectors returns the simple selectors that match e.
func (t *Tree) listSimpleSelectors(hint Hint, e *html.Node) (steps []Candidate) {
	add := func(text, name string, cost float64) {
		if hint.MatchesName(name) {
			cost -= 1
		} else if hint.valueOccursIn(name) {
			cost += 8 // the name is derived from this page's value
		}
		steps = append(steps, Candidate{text, cost})
	}
	tag, known := e.Data, tagCosts[e.Data]
	if !plainNameRegexp.MatchString(tag) {
		tag = "*"
	}
	switch {
	case strings.Contains(tag, "-"):
		add(tag, tag, 2.2)
	case known > 0:
		steps = append(steps, Candidate{tag, known})
	default:
		steps = append(steps, Candidate{tag, 3.5})
	}
	for _, name := range namingAttrs {
		text, cost := GetAttr(e, name), 1.6
		if name == "name" && tag == "a" || text == "" || len(text) > 40 || generatedNameRegexp.MatchString(text) ||
			strings.ContainsAny(text, "\"\\\n") {
			continue
		}
		quoted := text
		if !plainNameRegexp.MatchString(text) {
			quoted = `"` + text + `"`
		}
		if tag == "meta" {
			cost = 2.6 // meta content is often truncated or decorated
		}
		add(fmt.Sprintf("%s[%s=%s]", map[bool]string{true: tag}[tag == "meta" || name == "rel" || name == "name"],
			name, quoted), text, cost)
	}
	if id := GetAttr(e, "id"); plainNameRegexp.MatchString(id) && !strings.ContainsFunc(id, unicode.IsDigit) &&
		!t.isPageSpecificID(e, id) {
		add("#"+id, id, 2.1)
	}
	classes := slices.DeleteFunc(strings.Fields(GetAttr(e, "class")), func(class string) bool {
		return !plainNameRegexp.MatchString(class)
	})
	classes = classes[:min(6, len(classes))]
	for i, class := range classes {
		cost := 2 + 0.1*float64(i)
		module := moduleClassRegexp.FindStringSubmatch(class)
		if module != nil {
			add("[class*="+module[1]+"]", module[1], cost+0.8)
		}
		switch {
		case stateClassRegexp.MatchString(class):
			cost += 6
		case styleClassRegexp.MatchString(class):
			cost += 2
		case generatedNameRegexp.MatchString(class), hashedClassRegexp.MatchString(class), module != nil:
			cost += 3.5
		case strings.ContainsFunc(class, unicode.IsDigit):
			cost += 2
		}
		add("."+class, class, cost)
		add(tag+"."+class, class, cost+0.2)
		if i > 0 {
			add("."+classes[0]+"."+class, class, cost+0.6)
		}
	}
	return steps
}

// isPageSpecificID reports whether id is derived from the page's URL or, like a heading anchor, from e's leading text.
func (t *Tree) isPageSpecificID(e *html.Node, id string) bool {
	if name := NormalizeName(id); len(name) > 3 && strings.Contains(t.urlSlug, name) {
		return true
	}
	for n := range e.Descendants() {
		if text := NormalizeName(n.Data); n.Type == html.TextNode && len(text) > 2 {
			return strings.Contains(NormalizeName(id), text)
		}
	}
	return false
}

// findTypeIndex returns the 1-based index of e among its siblings with the same tag.
func findTypeIndex(e *html.Node) int {
	n := 1
	for sibling := FindPreviousElement(e); sibling != nil; sibling = FindPreviousElement(sibling) {
		if sibling.Data == e.Data {
			n++
		}
	}
	return n
}

// buildPositionalSelector returns a positional selector for e. It is cheap for a table cell, whose position is its
// column.
func buildPositionalSelector(e *html.Node, scope Scope) Candidate {
	cost := 6.0
	if e.Parent == scope.Row {
		cost = 4.5
	}
	if e.Parent == scope.Row && e.Data == "td" {
		cost = 2.8
	}
	return Candidate{fmt.Sprintf("%s:nth-of-type(%d)", e.Data, findTypeIndex(e)), cost}
}

// addContextSelectors returns the selectors in own, and their combinations with selectors of e's ancestors and
// previous sibling.
func (t *Tree) addContextSelectors(
	hint Hint, e *html.Node, own []Candidate, scope Scope,
) []Candidate {
	paths := slices.Clone(own)
	join := func(outer []Candidate, combinator string, cost float64) {
		for _, o := range outer {
			for _, s := range own {
				// A descendant selector of two specific parts is more robust than the sum of their costs suggests.
				paths = append(paths, Candidate{
					o.Text + combinator + s.Text, 0.55*(o.Cost+s.Cost) + max(0, o.Cost-4.5, s.Cost-4.5)/2 + cost,
				})
			}
		}
	}
	outer := e.Parent
	for depth := 0; depth < 8 && IsElement(outer) && outer != scope.Row && outer != scope.Tail &&
		e != scope.Tail; depth, outer = depth+1, outer.Parent {
		steps := t.listSimpleSelectors(hint, outer)
		if scope.Row != nil || depth < 2 {
			steps = append(steps, buildPositionalSelector(outer, scope))
		}
		join(steps, " ", 1+0.15*float64(depth))
		if depth == 0 {
			join(steps, " > ", 1.2)
		}
	}
	if before := FindPreviousElement(e); before != nil && e != scope.Tail {
		join(t.listSimpleSelectors(Hint{}, before), " + ", 2)
	}
	return paths
}

// ListSelectors returns the candidate selectors from the scope to the location s.
func (t *Tree) ListSelectors(hint Hint, s Location, scope Scope) []Candidate {
	e := s.Element
	inTail := scope.Tail != nil && IsWithin(s.Element, scope.Tail)
	switch {
	case t.IsXML:
		return listXMLSelectors(s, scope)
	case e == scope.Row && s.Attr != "":
		return []Candidate{{"@" + s.Attr, 1}}
	case e == scope.Row && s.TextNode != nil:
		return []Candidate{{"./text()", 2}}
	case e == scope.Row:
		return []Candidate{{".", 2}}
	}
	own := append(t.listSimpleSelectors(hint, e), buildPositionalSelector(e, scope))
	if strings.HasPrefix(s.Attr, "data-") {
		own = append(own, Candidate{"[" + s.Attr + "]", 2})
	}
	paths := t.addContextSelectors(hint, e, own, scope)
	for i := range paths {
		if inTail && e == scope.Tail {
			paths[i].Text = "+ " + paths[i].Text
		} else if inTail {
			paths[i].Text = "+ " + scope.Tail.Data + " " + paths[i].Text
		}
	}
	paths = append(paths, t.BuildFullPath(e, scope, inTail))
	for i := range paths {
		paths[i].Text += s.formatPseudoElement()
		paths[i].Cost += float64(len(paths[i].Text)) / 200
	}
	if inTail {
		return paths
	}
	return append(paths, t.listLabelSelectors(hint, s, scope)...)
}

// BuildFullPath returns the fallback selector: every child step to e from the scope, or from the nearest ancestor
// with a stable id.
func (t *Tree) BuildFullPath(e *html.Node, scope Scope, inTail bool) Candidate {
	var steps []string
	for ; IsElement(e) && e != scope.Row && e != scope.Tail; e = e.Parent {
		if id := GetAttr(e, "id"); scope.Row == nil && len(steps) > 0 && plainNameRegexp.MatchString(id) &&
			!generatedNameRegexp.MatchString(id) && !t.isPageSpecificID(e, id) {
			steps = append(steps, "#"+id)
			break
		}
		step := e.Data
		if findTypeIndex(e) > 1 || FindNextElement(e) != nil {
			step = buildPositionalSelector(e, scope).Text
		}
		steps = append(steps, step)
	}
	if inTail {
		steps = append(steps, "+ "+scope.Tail.Data)
	} else if scope.Row != nil {
		steps = append(steps, "")
	}
	slices.Reverse(steps)
	return Candidate{strings.TrimSpace(strings.Join(steps, " > ")), 11 + 0.2*float64(len(steps))}
}

var labelClassRegexp = regexp.MustCompile(`(?i)label|key|term|caption`)

// FindLabel finds the element that labels the value at s, and its next sibling, which contains the value.
func (t *Tree) FindLabel(
	hint Hint, s Location, scope Scope,
) (label, holder *html.Node, cost float64) {
	holder = s.Element
	if s.TextNode != nil {
		holder = s.TextNode
	}
	for depth := 0; depth < 4 && holder != scope.Row && holder.Parent != nil; depth, holder = depth+1, holder.Parent {
		label = FindPreviousElement(holder)
		if label == nil {
			continue
		}
		if size := t.TextLengths[label]; size == 0 || size > 50 {
			break
		}
		text := t.Nodes[label].Text()
		next := FindNextElement(label)
		pair := FindPreviousElement(label) == nil && next != nil && FindNextElement(next) == nil
		switch {
		case hint.MatchesName(text) && len(SplitWords(text)) < 5 && !hint.valueOccursIn(text):
			return label, holder, 1.3
		case label.Data == "dt", label.Data == "th" && pair, label.Data == "label", strings.HasSuffix(text, ":"),
			labelClassRegexp.MatchString(GetAttr(label, "class")):
			return label, holder, 2.7
		case label.Data == "td" && pair && !t.hasHeader(label),
			s.TextNode != nil && (label.Data == "b" || label.Data == "strong"):
			return label, holder, 3.2
		}
		break
	}
	return nil, nil, 0
}

// hasHeader reports whether the table around a cell names its columns.
func (t *Tree) hasHeader(cell *html.Node) bool {
	for n := range cell.Parent.Parent.Parent.Descendants() {
		if IsElement(n) && (n.Data == "th" || n.Data == "td") {
			return n.Data == "th" || n.Parent.Parent.Data == "thead"
		}
	}
	return false
}

// listLabelSelectors returns XPaths that locate s by its label.
func (t *Tree) listLabelSelectors(
	hint Hint, s Location, scope Scope,
) (paths []Candidate) {
	label, holder, cost := t.FindLabel(hint, s, scope)
	if label == nil {
		return nil
	}
	start, next, end := "//", holder.Data, ""
	if scope.Row != nil {
		start = ".//"
	}
	switch {
	case holder == s.TextNode:
		next, cost = "text()", cost-1
	case holder != s.Element:
		end, cost = "//"+s.Element.Data, cost+0.2
	}
	switch {
	case s.Attr != "":
		end += "/@" + s.Attr
	case s.TextNode != nil && holder != s.TextNode:
		end += "/text()"
	}
	for i, test := range listTextPredicates(t.Nodes[label].Text()) {
		to := fmt.Sprintf("%s%s[%s]/following-sibling::%s", start, label.Data, test, next)
		paths = append(paths, Candidate{to + end, cost + 0.1*float64(i)},
			Candidate{to + "[1]" + end, cost + 0.1*float64(i) + 0.05})
	}
	return paths
}

// listTextPredicates returns XPath predicates for an element with that text, the strictest first.
func listTextPredicates(text string) []string {
	quoted := quoteForXPath(text)
	return []string{
		".=" + quoted, "normalize-space()=" + quoted, "contains(., " + quoteForXPath(strings.Trim(text, ": ")) + ")",
	}
}

func quoteForXPath(text string) string {
	switch {
	case !strings.Contains(text, "'"):
		return "'" + text + "'"
	case !strings.Contains(text, `"`):
		return `"` + text + `"`
	}
	return "concat('" + strings.ReplaceAll(text, "'", `', "'", '`) + "')"
}

// listXMLSelectors returns selectors based on element names, which in XML identify a value.
func listXMLSelectors(s Location, scope Scope) (paths []Candidate) {
	e, end := s.Element, ""
	switch {
	case s.Attr != "":
		end = "/@" + s.Attr
	case s.TextNode != nil:
		end = "/text()"
	}
	if e == scope.Row {
		return []Candidate{{"." + end, 1}}
	}
	tests := []Candidate{{"", 0}, {fmt.Sprintf("[%d]", findTypeIndex(e)), 3}}
	for _, a := range e.Attr {
		if a.Key != s.Attr && slices.Contains([]string{"name", "rel", "type", "key", "role"}, a.Key) {
			tests = append(tests, Candidate{"[@" + a.Key + "=" + quoteForXPath(a.Val) + "]", 1})
		}
	}
	if end == "" && plainNameRegexp.MatchString(e.Data) {
		paths = append(paths, Candidate{e.Data, 1})
	}
	plain, exact := "", ""
	for outer := e.Parent; IsElement(outer) && outer != scope.Row; outer = outer.Parent {
		plain = outer.Data + "/" + plain
		exact = fmt.Sprintf("%s[%d]/%s", outer.Data, findTypeIndex(outer), exact)
	}
	start := "/"
	if scope.Row != nil {
		start = "./"
	}
	for _, test := range tests {
		last := e.Data + test.Text + end
		paths = append(paths, Candidate{start + plain + last, 1.5 + test.Cost},
			Candidate{start + exact + last, 6 + test.Cost})
	}
	return paths
}
