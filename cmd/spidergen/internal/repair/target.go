package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// targetKind is the way in which the spec uses a selector's matches.
type targetKind int

const (
	firstValue targetKind = iota
	allValues
	rows
	links
	nextLink
)

// target is one selector in the spec's source.
type target struct {
	// name identifies the selector in messages, and fieldName is its key in the spec, if it has one.
	name, fieldName string
	// subject is the part of a page's outcome that depends on the selector. It is "" for a variable.
	subject  string
	kind     targetKind
	selector string
	language expr.Language
	steps    valueSteps
	// node is the scalar that holds the selector, and key its css or xpath key, if it has one.
	node, key *source.Node
	// call is the css() or xpath() call that holds the selector, if node is an expression or a template.
	call     string
	uses     []use
	children []*target

	isResolved   bool
	observations []*observation
	// proposal is set if the selector stopped working and a replacement is sure; otherwise doubt says why none is.
	proposal *proposal
	doubt    string
}

// use is a page on which a target is evaluated. parent is the selector that gives its current node, or nil.
type use struct {
	page   string
	parent *target
}

// valueSteps are the steps that a value applies to the matches of its selector.
type valueSteps struct {
	remove  []*dom.Selector
	re      *regex.Regex
	path    *jsonv.Path
	typ     string
	options fn.ParseOptions
	// linkTags and linkAttrs are those of a link filter.
	linkTags, linkAttrs []string
}

func (t *target) getCurrentSelector() string {
	if t.proposal != nil {
		return t.proposal.selector
	}
	return t.selector
}

// targetFinder collects the selectors of a spec that has been checked.
type targetFinder struct {
	spider  *spec.Spider
	root    *source.Node
	targets []*target
}

func findTargets(spider *spec.Spider, root *source.Node) []*target {
	f := &targetFinder{spider: spider, root: root}
	for _, page := range listEntries(root.Get("pages")) {
		at := use{page: page.Name()}
		f.addVariables(at, page.Value.Get("let"))
		f.addVariables(at, page.Value.Get("keep"))
		for _, emit := range page.Value.Get("emit").Elements() {
			f.addEmit(at, emit)
		}
		for _, entry := range page.Value.Get("follow").Elements() {
			f.addRequest(at, entry, "follow", at.page)
		}
		for _, entry := range page.Value.Get("paginate").Elements() {
			f.addRequest(at, entry, "paginate", at.page)
		}
		for _, entry := range root.Get("rules").Elements() {
			f.addRequest(at, entry, "rules", spider.Pages[0].Name)
		}
	}
	return f.targets
}

func listEntries(mapping *source.Node) []source.Entry {
	if mapping == nil {
		return nil
	}
	return mapping.Entries
}

func listTexts(n *source.Node) (texts []string) {
	for _, element := range n.Elements() {
		texts = append(texts, element.Text)
	}
	return texts
}

func getText(n *source.Node) string { return cmp.Or(listTexts(n)...) }

// add records a use of the selector that t describes. Several uses, such as those of an item that two pages emit or of
// a YAML anchor, share one target. It returns nil if t.node is not a selector.
func (f *targetFinder) add(at use, t *target) *target {
	if t.call == "" {
		if !t.node.Is(source.Scalar) || expr.IsTemplate(t.node.Text) {
			f.addCalls(at, t.node, t)
			return nil
		}
		t.selector = strings.TrimSpace(t.node.Text)
		t.language = cmp.Or(t.language, expr.DetectLanguage(t.selector))
		if found := textFunctionRegexp.FindStringSubmatch(t.selector); found != nil && t.language == expr.XPath {
			t.selector = found[1]
		}
	}
	if i := slices.IndexFunc(f.targets, func(known *target) bool {
		return known.node.Pos == t.node.Pos && known.call == t.call
	}); i >= 0 {
		t = f.targets[i]
	} else {
		f.targets = append(f.targets, t)
	}
	if !slices.Contains(t.uses, at) {
		t.uses = append(t.uses, at)
	}
	if at.parent != nil {
		at.parent.children = append(at.parent.children, t)
	}
	return t
}

// textFunctionRegexp matches an XPath that takes the text of a path, as a value does by default.
var textFunctionRegexp = regexp.MustCompile(`^(?:normalize-space|string)\((.+)\)$`)

// callRegexp matches a call that starts from the current node, and whose selector has no escape sequence.
var callRegexp = regexp.MustCompile(`(?:^|[^|\s\w.])\s*((css|xpath)\((?:'([^'\\]*)'|"([^"\\]*)")\))`)

// addCalls adds the selectors in the expressions and templates under n. owner supplies their name and subject.
func (f *targetFinder) addCalls(at use, n *source.Node, owner *target) {
	if n == nil {
		return
	}
	for _, found := range callRegexp.FindAllStringSubmatch(n.Text, -1) {
		f.add(at, &target{
			name: owner.name, fieldName: owner.fieldName, subject: owner.subject, kind: allValues,
			node: n, call: found[1], language: expr.Language(found[2]), selector: found[3] + found[4],
		})
	}
	for _, entry := range n.Entries {
		f.addCalls(at, entry.Value, owner)
	}
}

// enterLoop adds the selectors of a loop's keys, and returns the use inside it. ok is false if the loop's elements
// come from an expression.
func (f *targetFinder) enterLoop(at use, n *source.Node, name, subject string) (inner use, ok bool) {
	if each := n.Get("each"); each != nil {
		at.parent = f.add(at, &target{name: name + " each", subject: subject, kind: rows, node: each})
		if at.parent == nil {
			return at, false
		}
	}
	f.addVariables(at, n.Get("let"))
	for _, key := range []string{"for", "when", "url", "query", "with", "pages", "while"} {
		f.addCalls(at, n.Get(key), &target{name: name + " " + key, subject: subject})
	}
	return at, true
}

func (f *targetFinder) addVariables(at use, variables *source.Node) {
	for _, entry := range listEntries(variables) {
		f.addValue(at, entry.Value, nil, &target{name: at.page + " " + entry.Name(), fieldName: entry.Name()})
	}
}

func (f *targetFinder) addEmit(at use, emit *source.Node) {
	itemName := getText(cmp.Or(emit.Get("item"), emit))
	at, ok := f.enterLoop(at, emit, at.page+" emit", itemName)
	if !ok {
		return
	}
	for _, field := range listEntries(f.root.Get("items").Get(itemName)) {
		value := field.Value
		if override, isOverridden := emit.Get("fields").Entry(field.Name()); isOverridden {
			value = override.Value
		}
		f.addField(at, field, value, itemName, itemName)
	}
}

// addField adds a field of the struct called ownerName. value is its source, which an emit may have replaced.
func (f *targetFinder) addField(at use, field source.Entry, value *source.Node, ownerName, ownerSubject string) {
	t := &target{name: ownerName + "." + field.Name(), fieldName: field.Name()}
	if ownerSubject != "" && !strings.HasPrefix(field.Name(), "_") {
		t.subject = ownerSubject + "." + field.Name()
	}
	f.addValue(at, value, field.Value.Get("type"), t)
}

// addValue adds the selectors of a value. t has its name and subject, and declaredType is its default type.
func (f *targetFinder) addValue(at use, n, declaredType *source.Node, t *target) {
	f.addCalls(at, n.Get("expr"), t)
	t.node = n
	for _, language := range []expr.Language{expr.JSONPath, expr.XPath, expr.CSS} {
		if entry, ok := n.Entry(string(language)); ok {
			t.node, t.key, t.language = entry.Value, entry.Key, language
		}
	}
	typeName := getText(cmp.Or(n.Get("type"), declaredType))
	switch {
	case n.Has("each"):
		t.node, t.kind = n.Get("each"), rows
	case t.node.Kind != source.Scalar || t.language == expr.JSONPath && n.Has("re"):
		return
	case strings.HasPrefix(typeName, "list"):
		t.kind = allValues
	}
	t.steps = f.parseSteps(n, typeName, t.language)
	if at.parent = f.add(at, t); at.parent == nil {
		return
	}
	for _, field := range listEntries(n.Get("fields")) {
		f.addField(at, field, field.Value, t.name, t.subject)
	}
	for _, part := range n.Get("pairs").Elements() {
		f.addValue(at, part, nil, &target{name: t.name + " pairs", subject: t.subject})
	}
}

// parseSteps ignores compile errors, since the spec has been checked.
func (f *targetFinder) parseSteps(n *source.Node, typeName string, language expr.Language) (steps valueSteps) {
	for _, text := range listTexts(n.Get("remove")) {
		if selector := compileSelector(text, expr.DetectLanguage(text)); selector != nil {
			steps.remove = append(steps.remove, selector)
		}
	}
	if pattern := n.Get("re"); pattern != nil {
		steps.re, _ = regex.Compile(pattern.Text)
	}
	if path := n.Get("json"); path != nil && language != expr.JSONPath {
		steps.path, _ = jsonv.CompilePath(path.Text)
	}
	if !n.Has("expr") { // the type applies to the expression's result
		steps.typ = typeName[strings.LastIndexByte(typeName, ' ')+1:]
	}
	steps.options = fn.ParseOptions{
		Locale: cmp.Or(getText(n.Get("locale")), f.spider.Locale), Formats: listTexts(n.Get("format")),
	}
	return steps
}

func (f *targetFinder) addRequest(at use, entry *source.Node, section, defaultPage string) {
	name, kind := at.page+" "+section, links
	switch section {
	case "paginate":
		kind = nextLink
	case "rules":
		name = section
	}
	subject := formatRequestSubject(cmp.Or(getText(entry.Get("page")), defaultPage))
	at, ok := f.enterLoop(at, entry, name, subject)
	if !ok {
		return
	}
	steps := valueSteps{linkTags: listTexts(entry.Get("tags")), linkAttrs: listTexts(entry.Get("attrs"))}
	selectors := entry.Get("links").Elements()
	if entry.Kind == source.Scalar {
		selectors = entry.Elements()
	}
	for _, n := range selectors {
		f.add(at, &target{name: name + " links", subject: subject, kind: kind, node: n, steps: steps})
	}
}

// compileSelector returns nil if text is not valid CSS or XPath.
func compileSelector(text string, language expr.Language) *dom.Selector {
	compile := dom.CompileCSS
	if language == expr.XPath {
		compile = dom.CompileXPath
	}
	selector, _ := compile(text)
	return selector
}
