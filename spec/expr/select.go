package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	_ "github.com/spidergen/spidergen/runtime/regex/backtrack" // the compiler must accept every pattern
	"github.com/spidergen/spidergen/spec/source"
)

// Language is the kind of a selector.
type Language string

// DetectLanguage detects the language of a bare selector.
func DetectLanguage(selector string) Language {
	return newSelector(selector, source.Pos{}, Bare).language
}

// The languages. That of a bare selector is detected from its prefix.
const (
	Bare     Language = ""
	CSS      Language = "css"
	XPath    Language = "xpath"
	JSONPath Language = "json"
)

// selector is a selector's text, with its position and language.
type selector struct {
	text     string
	at       source.Pos
	language Language
	bare     bool
}

func newSelector(text string, at source.Pos, language Language) selector {
	sel := selector{strings.TrimSpace(text), at, language, language == Bare}
	switch {
	case !sel.bare:
	case strings.HasPrefix(sel.text, "$"):
		sel.language = JSONPath
	case dom.IsXPath(sel.text):
		sel.language = XPath
	default:
		sel.language = CSS
	}
	return sel
}

// parseSelector parses n as a selector. It returns false after recording an error.
func (s Scope) parseSelector(n *source.Node, language Language) (selector, bool) {
	if !s.Errors.CheckScalar(n) || !s.Errors.CheckNotTruncated(n) {
		return selector{}, false
	}
	if IsTemplate(n.Text) {
		s.Errors.Add(n.Pos,
			"a selector is compiled with the spec, so it cannot contain ${...}; "+
				"use a broader selector, and filter with when or filter()")
		return selector{}, false
	}
	return newSelector(n.Text, n.Pos, language), true
}

// CheckSelector checks a selector that runs on from, or on the current node if from is nil.
func (s Scope) CheckSelector(n *source.Node, language Language, from *Term) *Term {
	sel, ok := s.parseSelector(n, language)
	if !ok {
		return NewInvalid()
	}
	return s.applySelector(sel, from)
}

func (s Scope) applySelector(sel selector, from *Term) *Term {
	readsCurrent := from == nil && !s.escapesElement(sel)
	if readsCurrent {
		from = s.Current
	}
	switch {
	case sel.language == JSONPath:
		return s.applyJSONPath(sel, from)
	case sel.text == "." && readsCurrent && from != nil && !from.Type.Contains(Node):
		return from
	}
	return s.applyMarkupSelector(sel, from)
}

// escapesElement reports whether sel has the form (//x) and is inside an each over groups, JSON or text on an HTML or
// XML page. Such an element is not in the page's tree, so the selector must start from the document root.
func (s Scope) escapesElement(sel selector) bool {
	return sel.language == XPath && strings.HasPrefix(sel.text, "(/") && s.Current != nil &&
		(s.inGroup || !s.Current.Type.Contains(Node)) &&
		s.Doc != nil &&
		(s.Doc.Markup || !s.Doc.JSON && s.Doc.Format == "" || s.Doc.Format == "html" || s.Doc.Format == "xml" ||
			s.Doc.Format == "pdf")
}

func newSelection(all, first *Term) *Term {
	if !all.IsInvalid() {
		all.Type.Selection = true
		all.firstMatch = first
	}
	return all
}

var nodesType = ListOf(Of(Node))

func (s Scope) applyMarkupSelector(sel selector, from *Term) *Term {
	inPage := from != nil && from.Type.Contains(Node)
	compiled, matcher := s.compileMarkup(sel, inPage)
	switch {
	case matcher == nil || from != nil && from.IsInvalid():
		return NewInvalid()
	case from == nil:
		from = s.readRoot(sel.at)
		if !from.IsInvalid() {
			s.Doc.selectors.Root = append(s.Doc.selectors.Root, compiled)
		}
	case inPage:
		s.recordInnerSelector(compiled, matcher)
	}
	var all *Term
	if from.Type.Kind == List && !from.isSingular {
		all = CallMethod(nodesType, compiled, "AllIn", mapList(OrZero(asList(from)), func(e *Term) *Term {
			return s.convertToNode(e, sel.at)
		}))
		return newSelection(all, nil)
	}
	// If the input is missing, the zero Node matches nothing.
	node := OrZero(s.convertToNode(firstMatch(from), sel.at))
	if matcher.IsScalar() {
		return CallFunc(jsonType, FnPkg, "XPathScalar", CallMethod(Of(Node).AsOptional(), compiled, "First", node))
	}
	return newSelection(CallMethod(nodesType, compiled, "All", node),
		CallMethod(Of(Node).AsOptional(), compiled, "First", node))
}

// recordInnerSelector records a selector that runs from a node of the page.
func (s Scope) recordInnerSelector(compiled *Term, matcher *dom.Selector) {
	if s.Doc == nil {
		return
	}
	s.Doc.selectors.Inner = append(s.Doc.selectors.Inner, compiled)
	if !matcher.IsLocal() {
		s.Doc.ReadCount++
	}
}

// compileMarkup compiles CSS or XPath. inPage is true if the selector runs from a node of the page.
func (s Scope) compileMarkup(sel selector, inPage bool) (*Term, *dom.Selector) {
	compile, constructor := dom.CompileCSS, "MustCSS"
	if sel.language == XPath {
		compile, constructor = dom.CompileXPath, "MustXPath"
	}
	matcher, err := compile(sel.text, s.Namespaces...)
	if err != nil {
		s.Errors.Add(sel.at, "invalid %s: %v%s",
			map[Language]string{CSS: "CSS selector", XPath: "XPath"}[sel.language], err, suggestSelectorFix(sel))
		return NewInvalid(), nil
	}
	if problem := s.diagnoseCSS(sel, matcher); problem != "" {
		s.Errors.Add(sel.at, "invalid CSS selector: %s", problem)
		return NewInvalid(), nil
	}
	if tag, unknown := matcher.FindUnknownTag(); unknown && sel.bare && !s.mayBeXML() {
		s.Errors.Add(sel.at,
			"this is read as a CSS selector, and HTML has no <%s>; for fixed text write {const: ...}, "+
				"for a variable ${...}, and for XML set parse: xml on the page", tag)
		return NewInvalid(), nil
	}
	if inPage && matcher.IsAbsolute() {
		s.Errors.Add(sel.at,
			"%s would search the whole page, not the current node; write %s, or (%[1]s) if the whole page is meant",
			sel.text, makeRelativeXPath(sel.text))
		return NewInvalid(), nil
	}
	s.NeedsBacktracking = s.NeedsBacktracking || matcher.NeedsBacktracking()
	args := []*Term{NewString(sel.text)}
	for _, ns := range s.Namespaces {
		if strings.Contains(sel.text, ns.Prefix) {
			args = append(args,
				newComposite(DomPkg, "Namespace", []string{"Prefix", "URI"}, NewString(ns.Prefix), NewString(ns.URI)))
		}
	}
	return newPackageVar(CallFunc(Of(Opaque), DomPkg, constructor, args...)), matcher
}

func (s Scope) mayBeXML() bool { return s.AllowAnyTag || s.Doc != nil && s.Doc.Format == "xml" }

var cssIndexPattern = regexp.MustCompile(`^[^"'\\]*\[\d+\]`)

// diagnoseCSS returns a message for CSS that compiles but is probably not what the author meant, or "".
func (s Scope) diagnoseCSS(sel selector, matcher *dom.Selector) string {
	if sel.language == CSS && cssIndexPattern.MatchString(sel.text) {
		return "an index in brackets is XPath syntax; write :nth-of-type(n)"
	}
	tag, _ := matcher.FindUnknownTag()
	if strings.Contains(tag, "\u00a0") {
		return "it contains a no-break space; use an ordinary space"
	}
	prefix, rest, prefixed := strings.Cut(tag, ":")
	declared := slices.ContainsFunc(s.Namespaces, func(ns dom.Namespace) bool { return ns.Prefix == prefix })
	if !prefixed || declared || s.mayBeXML() || !strings.Contains(sel.text, tag) {
		return ""
	}
	if element, err := dom.CompileCSS(prefix); err == nil {
		if _, unknown := element.FindUnknownTag(); !unknown {
			return "CSS has no :" + rest + "; if this is an XML name, set parse: xml on the page"
		}
	}
	return ""
}

func suggestSelectorFix(sel selector) string {
	_, notXPath := dom.CompileXPath(sel.text)
	switch {
	case sel.language == CSS && notXPath == nil && strings.ContainsAny(sel.text, "/("):
		return "; for XPath, write {xpath: ...}"
	case !sel.bare:
	case strings.Contains(sel.text, "://") || strings.HasPrefix(sel.text, "/") && strings.Contains(sel.text, "?"):
		return "; a string here is a selector, so for a URL write {url: ...} or {const: ...}"
	case sel.language == CSS && !strings.ContainsAny(sel.text, "[:#>"):
		return "; a string here is a selector, so for a fixed value write {const: ...}"
	}
	return ""
}

func makeRelativeXPath(xpath string) string {
	if strings.HasPrefix(xpath, "/") {
		return "." + xpath
	}
	return ".//x for each //x"
}

func (s Scope) compilePath(sel selector) (*Term, *jsonv.Path) {
	path, err := jsonv.CompilePath(sel.text)
	if err != nil {
		if _, rooted := jsonv.CompilePath("$." + sel.text); rooted == nil {
			err = fmt.Errorf("it must start with $, as in $.%s", sel.text)
		}
		s.Errors.Add(sel.at, "invalid JSONPath: %v", err)
		return NewInvalid(), nil
	}
	return newPackageVar(CallFunc(Of(Opaque), JSONPkg, "MustPath", NewString(sel.text))), path
}

func (s Scope) applyJSONPath(sel selector, from *Term) *Term {
	compiled, path := s.compilePath(sel)
	if path == nil || from != nil && from.IsInvalid() {
		return NewInvalid()
	}
	values := ListOf(jsonType)
	switch {
	case from == nil:
		from = s.readRootJSON(sel.at)
	case from.Type.Selection && !from.isSingular:
		documents := s.ExpectType(from, values, sel.at)
		all := newSelection(callFallible(values, "PathAll", documents, compiled),
			callFallible(jsonType, "PathFirst", documents, compiled))
		all.isSingular = path.IsSingular() && !from.Type.Contains(JSON) && !all.IsInvalid()
		return all
	case from == s.Current && from.Type.Kind == JSON:
		s.requireColumn(from, path.FirstName())
	case firstMatch(from).Type.Kind == JSON:
		from = callFallible(jsonType, "ParseJSONString", firstMatch(from))
	case from.Type.Kind == String || from.Type.Kind == Node:
		from = lift1(s.ExpectType(from, stringType, sel.at), func(text *Term) *Term {
			return callFallible(jsonType, "FromJSONFor", text, compiled)
		})
	default:
		from = s.ExpectType(from, jsonType, sel.at)
	}
	all := newSelection(CallMethod(values, compiled, "All", from), CallMethod(jsonType, compiled, "First", from))
	all.isSingular = path.IsSingular() && !all.IsInvalid()
	return all
}

// CheckRemove removes from nodes the elements that match the selectors in n.
func (s Scope) CheckRemove(nodes *Term, n *source.Node) *Term {
	if !nodes.IsInvalid() && !nodes.Type.Contains(Node) {
		s.Errors.Add(n.Pos, "remove needs css or xpath: the nodes to remove elements from")
		return NewInvalid()
	}
	var removed []*Term
	for _, element := range n.Elements() {
		removed = append(removed, s.checkInnerSelector(element))
	}
	without := func(node *Term) *Term { return markVariadic(CallMethod(Of(Node), node, "Without", removed...)) }
	if nodes.Type.Kind != List {
		return lift1(nodes, without)
	}
	return newSelection(mapList(asList(nodes), without), lift1(firstMatch(nodes), without))
}

// checkInnerSelector compiles a selector that the runtime runs from a node.
func (s Scope) checkInnerSelector(n *source.Node) *Term {
	sel, ok := s.parseSelector(n, Bare)
	if !ok {
		return NewInvalid()
	}
	compiled, matcher := s.compileMarkup(sel, false)
	if matcher != nil {
		s.recordInnerSelector(compiled, matcher)
	}
	return compiled
}

// CheckForm checks the keys submit and click. If click is nil and scripted is true, no button is sent.
func (s Scope) CheckForm(form, click *source.Node, scripted bool) (node, button *Term) {
	node = firstMatch(s.CheckSelector(form, Bare, nil))
	if !node.IsInvalid() && node.Type.Kind != Node {
		s.Errors.Add(form.Pos, "submit takes a CSS or XPath selector of a form")
	}
	switch pressed, isFlag := click.Bool(); {
	case isFlag && !pressed, click == nil && scripted:
		button = refName(DomPkg, "NoButton")
	case click != nil && !isFlag:
		button = s.checkInnerSelector(click)
	}
	if s.Doc != nil {
		s.Doc.RecordFullRead()
	}
	return ToOptional(node), button
}

// CheckLinks checks the links key, and returns a list of nodes or of URL strings.
func (s Scope) CheckLinks(n *source.Node) *Term {
	if len(n.Items) > 0 {
		lists := make([]*Term, len(n.Items))
		for i, item := range n.Items {
			lists[i] = s.CheckLinks(item)
			if !anyInvalid(lists[0], lists[i]) && !lists[i].Type.Equal(lists[0].Type) {
				s.Errors.Add(item.Pos, "this list mixes links in markup with others; give each an entry of its own")
			}
		}
		return markVariadic(CallFunc(lists[0].Type, "slices", "Concat", lists...))
	}
	found := s.selectOrCompute(n)
	if found.Type.Equal(nodesType) {
		return OrZero(asList(found))
	}
	return s.convertToTexts(asList(found), n.Pos)
}

func (s Scope) selectOrCompute(n *source.Node) *Term {
	if IsTemplate(n.Text) {
		return s.CheckTemplate(n)
	}
	return s.CheckSelector(n, Bare, nil)
}

// CheckRegex compiles a pattern.
func (s Scope) CheckRegex(n *source.Node) *Term {
	if !s.Errors.CheckScalar(n) || !s.Errors.CheckPatternNotTruncated(n) {
		return NewInvalid()
	}
	if HasTemplate(n) {
		return s.checkPatternTemplate(n)
	}
	compiled, _ := s.compileRegex(strings.TrimSuffix(n.Text, "\n"), n.Pos)
	return compiled
}

func (s Scope) compileRegex(pattern string, at source.Pos) (*Term, *regex.Regex) {
	if i := strings.IndexFunc(pattern, unicode.IsControl); i >= 0 && !strings.HasPrefix(pattern, "(?x") {
		s.Errors.Add(at, "the pattern contains the control character %q, because the string's escapes were decoded; "+
			"put it in single quotes in YAML, or in backticks in an expression", pattern[i])
		return NewInvalid(), nil
	}
	re, err := regex.Compile(pattern)
	if err != nil {
		s.Errors.Add(at, "%v", err)
		return NewInvalid(), nil
	}
	s.NeedsBacktracking = s.NeedsBacktracking || re.NeedsBacktracking()
	return newPackageVar(CallFunc(Of(Opaque), RegexPkg, "Must", NewString(pattern))), re
}

// CheckSearch checks a value's re step. It searches from, or the current node's source if from is nil.
func (s Scope) CheckSearch(n *source.Node, from *Term) *Term {
	return s.applyPattern(s.CheckRegex(n), from, n.Pos)
}

func (s Scope) applyPattern(pattern, from *Term, at source.Pos) *Term {
	texts, found := ListOf(stringType), stringType.AsOptional()
	if from == nil {
		from = s.readSource(at)
	}
	if from.Type.Kind == List {
		from = s.convertToTexts(asList(from), at)
		return newSelection(callFallible(texts, "ReEach", from, pattern), callFallible(found, "ReFirst", from, pattern))
	}
	text := s.ExpectType(from, stringType, at)
	return newSelection(
		OrZero(lift1(text, func(text *Term) *Term { return callFallible(texts, "ReAll", text, pattern) })),
		lift1(text, func(text *Term) *Term { return callFallible(found, "Re", text, pattern) }))
}
