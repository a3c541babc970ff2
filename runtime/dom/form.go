package dom

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
)

// Form is the submission that a browser would make for a form.
type Form struct {
	Method  string // GET or POST
	Action  string // unresolved; "" means the page's own URL
	Enctype string // application/x-www-form-urlencoded, multipart/form-data or text/plain
	Charset string // the charset for the request; Fields are in UTF-8
	Fields  []Field
}

// Field is one name and value of a form. Line breaks are CRLF.
type Field struct {
	Name, Value string
	File        bool // an <input type=file> with no file chosen
}

var (
	allForms    = MustCSS("form")
	allControls = MustCSS("input, select, textarea, button")
	allOptions  = MustCSS("option")
)

// NoButton, as the click argument of [Node.Form], submits without a button, as form.submit() does in JavaScript.
var NoButton = &Selector{}

// Form returns the submission of the form that is n, or is a descendant or ancestor of n. It clicks the first submit
// button that click matches or, if click is nil, the form's first submit button, as the Enter key does.
func (n Node) Form(click *Selector) (*Form, error) {
	form, index, err := n.toFullTree().findMarkedForm()
	if err != nil {
		return nil, err
	}
	controls := index.controls[form.ref.Node]
	button, err := index.findSubmitter(form, click)
	if err != nil {
		return nil, err
	}
	getSetting := func(name string) string {
		if button != nil && hasAttr(button, "form"+name) {
			return strings.TrimSpace(getAttr(button, "form"+name))
		}
		return strings.TrimSpace(getAttr(form.ref.Node, name))
	}
	f := &Form{
		Method:  "GET",
		Action:  getSetting("action"),
		Enctype: "application/x-www-form-urlencoded",
		Charset: getSubmitCharset(form),
	}
	if strings.EqualFold(getSetting("method"), "post") {
		f.Method = "POST"
		enctype := strings.ToLower(getSetting("enctype"))
		if enctype == "multipart/form-data" || enctype == "text/plain" {
			f.Enctype = enctype
		}
	}
	active := findCheckedControls(controls)
	active[button] = true
	for _, control := range controls {
		f.addControl(control, active[control.ref.Node])
	}
	return f, nil
}

// findCheckedControls returns the checked checkboxes and radio buttons. In a radio group, only the last one counts.
func findCheckedControls(controls []Node) map[*html.Node]bool {
	checked, groups := map[*html.Node]bool{}, map[string]*html.Node{}
	for _, control := range controls {
		n := control.ref.Node
		kind := getControlType(n)
		if kind == "radio" && hasAttr(n, "checked") {
			delete(checked, groups[getAttr(n, "name")])
			groups[getAttr(n, "name")] = n
		}
		checked[n] = (kind == "radio" || kind == "checkbox") && hasAttr(n, "checked")
	}
	return checked
}

// formIndex indexes a page's forms, so that submitting all of them takes one pass over the page.
type formIndex struct {
	marked   map[*html.Node]Node   // each form's node in the tree from parser.MarkFormControls
	controls map[*html.Node][]Node // the enabled controls of each marked form
	clicked  map[*Selector]map[*html.Node]bool
}

func indexForms(d *Document) (*formIndex, error) {
	marked := d
	if d.markup != nil {
		root, err := parser.ParseHTML(parser.MarkFormControls(d.markup))
		if err != nil {
			return nil, err
		}
		marked = &Document{tree: query.Tree{Root: root}, charset: d.charset}
	}
	f := &formIndex{map[*html.Node]Node{}, map[*html.Node][]Node{}, map[*Selector]map[*html.Node]bool{}}
	byID, byMark := map[string][]*html.Node{}, map[string][]*html.Node{}
	unmarked := allForms.All(d.Root())
	for i, form := range allForms.All(marked.Root()) {
		n := form.ref.Node
		f.marked[unmarked[i].ref.Node] = form
		byMark[getAttr(n, parser.OwnerAttr)] = append(byMark[getAttr(n, parser.OwnerAttr)], n)
		if id := getAttr(n, "id"); id != "" && byID[id] == nil {
			byID[id] = []*html.Node{n}
		}
	}
	for _, control := range allControls.All(marked.Root()) {
		n := control.ref.Node
		if isDisabled(n) || findAncestor(n, atom.Datalist) != nil {
			continue
		}
		owners := []*html.Node{findAncestor(n, atom.Form)}
		if id, found := lookupAttr(n, "form"); found {
			owners = byID[id]
		} else if mark, found := lookupAttr(n, parser.OwnerAttr); found {
			owners = byMark[mark]
		}
		for _, form := range owners {
			if form != nil && findAncestor(n, atom.Template) == findAncestor(form, atom.Template) {
				f.controls[form] = append(f.controls[form], control)
			}
		}
	}
	return f, nil
}

// findMarkedForm returns the form that n refers to, and the index of its controls.
func (n Node) findMarkedForm() (_ Node, _ *formIndex, err error) {
	if n.doc == nil {
		return Node{}, nil, errors.New("the selector matched a string, number or boolean, expected a form element")
	}
	form := findAncestor(n.ref.Node, atom.Form)
	if inside := allForms.First(n); inside != nil {
		form = inside.ref.Node
	}
	if n.doc.forms == nil {
		if n.doc.forms, err = indexForms(n.doc); err != nil {
			return Node{}, nil, err
		}
	}
	marked, found := n.doc.forms.marked[form]
	if !found {
		return Node{}, nil, fmt.Errorf("there is no form at, in or around this <%s>", n.ref.Data)
	}
	return marked, n.doc.forms, nil
}

// isDisabled reports whether n is disabled, or is in a disabled fieldset and outside its legend.
func isDisabled(n *html.Node) bool {
	for inner := n; inner.Parent != nil; inner = inner.Parent {
		if inner.Parent.DataAtom == atom.Fieldset && hasAttr(inner.Parent, "disabled") &&
			inner.DataAtom != atom.Legend {
			return true
		}
	}
	return hasAttr(n, "disabled")
}

// getControlType returns an input's or a button's type, or else the element's name.
func getControlType(n *html.Node) string {
	switch kind := strings.ToLower(getAttr(n, "type")); {
	case n.DataAtom == atom.Input, n.DataAtom == atom.Button && (kind == "reset" || kind == "button"):
		return kind
	case n.DataAtom == atom.Button:
		return "submit"
	}
	return n.Data
}

func (f *formIndex) findSubmitter(form Node, click *Selector) (*html.Node, error) {
	if click == NoButton {
		return nil, nil
	}
	var inForm map[*html.Node]bool
	if click != nil {
		inForm = collectWithAncestors(click.All(form))
		if f.clicked[click] == nil { // A form's buttons may be outside the form element.
			f.clicked[click] = collectWithAncestors(click.All(form.doc.Root()))
		}
	}
	for _, control := range f.controls[form.ref.Node] {
		n := control.ref.Node
		kind := getControlType(n)
		if (kind == "submit" || kind == "image") && (click == nil || inForm[n] || f.clicked[click][n]) {
			return n, nil
		}
	}
	if click != nil {
		return nil, fmt.Errorf("click: %q matches no enabled submit button of the form", click)
	}
	return nil, nil
}

// collectWithAncestors returns the set of nodes and their ancestors.
func collectWithAncestors(nodes []Node) map[*html.Node]bool {
	set := map[*html.Node]bool{}
	for _, node := range nodes {
		for n := node.ref.Node; node.doc != nil && n != nil && !set[n]; n = n.Parent {
			set[n] = true
		}
	}
	return set
}

func getSubmitCharset(form Node) string {
	for label := range strings.FieldsSeq(strings.ReplaceAll(getAttr(form.ref.Node, "accept-charset"), ",", " ")) {
		if name := charset.GetOutputEncoding(label); name != "" {
			return name
		}
	}
	return cmp.Or(charset.GetOutputEncoding(form.doc.charset), charset.UTF8)
}

var (
	crlfNormalizer   = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")
	lineBreakRemover = strings.NewReplacer("\r", "", "\n", "")
)

func (f *Form) addField(name, value string) {
	f.Fields = append(f.Fields, Field{Name: crlfNormalizer.Replace(name), Value: crlfNormalizer.Replace(value)})
}

// addControl adds the fields of a control. active is set for a checked control and for the clicked button.
func (f *Form) addControl(control Node, active bool) {
	n := control.ref.Node
	name, kind := getAttr(n, "name"), getControlType(n)
	value, hasValue := lookupAttr(n, "value")
	if kind == "image" && active {
		f.addField(strings.TrimPrefix(name+".x", "."), "0")
		f.addField(strings.TrimPrefix(name+".y", "."), "0")
	}
	if name == "" {
		return
	}
	switch kind {
	case "image", "reset", "button":
	case "submit":
		if !hasValue && n.DataAtom == atom.Input {
			value = "Submit"
		}
		if active {
			f.addField(name, value)
		}
	case "checkbox", "radio":
		if !hasValue {
			value = "on"
		}
		if active {
			f.addField(name, value)
		}
	case "file":
		f.Fields = append(f.Fields, Field{Name: name, File: true})
	case "select":
		for _, option := range findSelectedOptions(control) {
			value, hasValue = lookupAttr(option.ref.Node, "value")
			if !hasValue {
				isSpace := func(r rune) bool { return strings.ContainsRune(asciiSpace, r) }
				value = strings.Join(strings.FieldsFunc(option.rawText(), isSpace), " ")
			}
			f.addField(name, value)
		}
	case "textarea":
		f.addField(name, control.rawText())
	case "hidden":
		if strings.EqualFold(name, "_charset_") {
			value = strings.Replace(f.Charset, charset.UTF8, "UTF-8", 1)
		}
		f.addField(name, value)
	default:
		f.addField(name, lineBreakRemover.Replace(value))
	}
}

func findSelectedOptions(list Node) []Node {
	options := allOptions.All(list)
	isOptionDisabled := func(o Node) bool {
		return hasAttr(o.ref.Node, "disabled") ||
			o.ref.Parent.DataAtom == atom.Optgroup && hasAttr(o.ref.Parent, "disabled")
	}
	isUnselected := func(o Node) bool { return !hasAttr(o.ref.Node, "selected") }
	selected := slices.DeleteFunc(slices.Clone(options), isUnselected)
	size, _ := strconv.Atoi(getAttr(list.ref.Node, "size"))
	switch {
	case hasAttr(list.ref.Node, "multiple"):
	case len(selected) > 0:
		selected = selected[len(selected)-1:]
	case size <= 1:
		options = slices.DeleteFunc(options, isOptionDisabled)
		selected = options[:min(1, len(options))]
	}
	return slices.DeleteFunc(selected, isOptionDisabled)
}
