package spec

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// LoadTraced checks a spec and instruments its fields to report to package replay which step lost their value.
func LoadTraced(file string) (*Spider, error) {
	return loadAndCheck(file, func(root *source.Node, errs *source.Errors) *Spider {
		c := newChecker(file, root, errs)
		c.tracing = true
		return c.checkSpider()
	})
}

// The name of the page that is added for a shell expression, and the session key that receives its value.
const (
	ShellPageName  = "spidergen_shell"
	ShellResultKey = "answer"
)

const shellSpec = `
start: {url: "http://shell.invalid/", page: %[1]s}
sessions: {%[1]s: {}}
pages: {%[1]s: {keep: {%[2]s: {expr: x}}}}
`

// LoadWithExpression checks an expression in the context of the spec in file, or on its own if file is "". The
// spider has one extra page, which parses its response as format, if set, and stores the value in the session.
func LoadWithExpression(file, expression, format string) (*Spider, error) {
	checkWithShellPage := func(root *source.Node, errs *source.Errors) *Spider {
		added := source.Parse("shell", fmt.Appendf(nil, shellSpec, ShellPageName, ShellResultKey), errs)
		page := added.Get("pages").Get(ShellPageName)
		inputPos := source.Pos{File: &source.File{Path: "input", Lines: []string{expression}}, Line: 1, Col: 1}
		*page.Get("keep").Get(ShellResultKey).Get("expr") = source.Node{
			Kind: source.Scalar, Plain: true, Pos: inputPos, Text: expression,
		}
		if format != "" {
			page.Entries = append(page.Entries,
				wrapInMapping(&source.Node{Kind: source.Scalar, Pos: page.Pos, Text: format}, "parse").Entries...)
		}
		return checkSpec(file,
			mergeEntries(root, added, func(section string, base, added *source.Node) *source.Node {
				if section == "start" {
					return &source.Node{
						Kind: source.List, Pos: base.Pos, Items: append(slices.Clone(base.Elements()), added),
					}
				}
				return mergeAny(section, base, added)
			}), errs)
	}
	if file != "" {
		return loadAndCheck(file, checkWithShellPage)
	}
	var errs Errors
	file = "shell.yaml"
	spider := checkWithShellPage(&source.Node{Kind: source.Mapping}, &errs)
	return spider, errs.Err()
}

func loadAndCheck(file string, check func(*source.Node, *source.Errors) *Spider) (spider *Spider, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var errs Errors
	if root := parseWithExtends(file, data, nil, &errs); root != nil {
		spider = check(root, &errs)
	}
	return spider, errs.Err()
}

// addTracing wraps value in a call of replay.Trace, with a function that evaluates each prefix of the field's steps.
func (c *checker) addTracing(scope expr.Scope, context valueContext, field source.Entry, value *expr.Term) *expr.Term {
	n := expandValue(field.Value)
	args := []*expr.Term{expr.RefPage(), expr.NewString(context.label), value}
	addStep := func(at source.Pos, text string, previous *expr.Term) {
		args = append(args, expr.CallFunc(expr.Of(expr.Opaque), expr.ReplayPkg, "Step", expr.NewString(at.String()),
			expr.NewString(text), expr.NewLambda(previous)))
	}
	addKeyStep := func(key string, previous *expr.Term) {
		var texts []string
		for _, element := range n.Get(key).Elements() {
			texts = append(texts, strings.TrimSpace(element.Text))
		}
		addStep(n.Get(key).Pos, strings.TrimPrefix(key+": ", bareKey+": ")+strings.Join(texts, ", "), previous)
	}

	var previous *expr.Term
	switch bare := n.Get(bareKey); {
	case n.Has("each"):
		addKeyStep("each", scope.CheckEach(n.Get("each")))
	case bare != nil && expr.IsTemplate(bare.Text):
		previous = scope.CheckTemplate(bare)
		addKeyStep(bareKey, expr.ToPlainValue(previous))
	case bare != nil:
		previous = scope.CheckSelector(bare, expr.Bare, nil)
		addKeyStep(bareKey, previous)
	case n.Has("const") && n.Has("expr"):
		previous = scope.CheckLiteral(n.Get("const"), expr.Target{}, false)
	case !n.Has(sourceKeys...) && scope.Lookup(context.name) != nil:
		addStep(field.Key.Pos, "the variable "+context.name,
			expr.ToPlainValue(scope.ResolveVariable(context.name, n.Pos)))
	}
	selectionKeys := []string{"css", "xpath", "remove", "re", "json"}
	for i, key := range selectionKeys {
		if n.Has(key) && (key != "remove" || n.Has("css", "xpath")) {
			previous = c.checkSelectionSteps(scope, omitKeys(n, selectionKeys[i+1:]...))
			addKeyStep(key, previous)
		}
	}
	if target, explicit := c.parseTarget(n); n.Has("expr") {
		addKeyStep("expr",
			expr.ToPlainValue(scope.CheckExprStep(n.Get("expr"), previous, explicit && target.Lists > 0)))
	}
	// Checking fields again would declare their struct types twice, and type: list does not convert structs.
	if n.Has("type") && !n.Has("fields", "pairs") {
		if converted := c.checkValue(scope, context, omitKeys(n, "default")); converted != nil {
			addKeyStep("type", expr.ToPlainValue(converted))
		}
	}
	if len(args) == 3 {
		return value
	}
	traced := expr.CallFunc(value.Type, expr.ReplayPkg, "Trace", args...)
	traced.MayFail = value.MayFail
	return traced
}
