package query

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// signature is the minimum and maximum argument count of a function, and its result type.
type signature struct {
	minArgs, maxArgs int
	kind             Kind
}

var functions = map[string]signature{
	// Node-set functions.
	"last": {0, 0, Number}, "position": {0, 0, Number}, "count": {1, 1, Number}, "id": {1, 1, NodeSet},
	"local-name": {0, 1, String}, "namespace-uri": {0, 1, String}, "name": {0, 1, String},
	// String functions.
	"string": {0, 1, String}, "concat": {2, NoLimit, String},
	"starts-with": {2, 2, Boolean}, "contains": {2, 2, Boolean},
	"substring-before": {2, 2, String}, "substring-after": {2, 2, String}, "substring": {2, 3, String},
	"string-length": {0, 1, Number}, "normalize-space": {0, 1, String}, "translate": {3, 3, String},
	// Boolean functions.
	"boolean": {1, 1, Boolean}, "not": {1, 1, Boolean}, "true": {0, 0, Boolean}, "false": {0, 0, Boolean},
	"lang": {1, 1, Boolean},
	// Number functions.
	"number": {0, 1, Number}, "sum": {1, 1, Number},
	"floor": {1, 1, Number}, "ceiling": {1, 1, Number}, "round": {1, 1, Number},
	// Extensions of XPath 1.0: two from parsel and two from XPath 2.0.
	"has-class": {1, NoLimit, Boolean}, "re:test": {2, 3, Boolean},
	"ends-with": {2, 2, Boolean}, "lower-case": {1, 1, String},
}

func formatHint[V any](word string, known map[string]V) string {
	return suggest.FormatHint(word, slices.Sorted(maps.Keys(known)))
}

// newContextPath returns the path ".".
func newContextPath() *expr { return newPath(nil, newStep(self, nil, anyType)) }

func (p *xpathParser) newCall(function string, args []*expr) *expr {
	sig, known := functions[function]
	switch {
	case !known:
		p.fail("unknown XPath function %s()%s", function, formatHint(function, functions))
	case len(args) < sig.minArgs || len(args) > sig.maxArgs:
		p.fail("%s() cannot take %d argument(s)", function, len(args))
	case len(args) == 0 && sig.maxArgs == 1:
		args = []*expr{newContextPath()}
	}
	var e *expr
	setEval := func(eval func(evalContext) value) { e = newExpr(sig.kind, eval, args...) }
	switch function {
	case "last":
		setEval(func(c evalContext) value { return numberValue(float64(c.size)) })
		e.usesSize, e.isLast = true, true
	case "position":
		setEval(func(c evalContext) value { return numberValue(float64(c.position)) })
		e.usesPosition, e.isPosition = true, true
	case "count":
		e = newCount(p.requireNodeSets("count()", args...)[0])
	case "sum":
		e = newSum(p.requireNodeSets("sum()", args...)[0])
	case "id":
		e = newID(args[0])
	case "name", "local-name", "namespace-uri":
		p.requireNodeSets(function+"()", args...)
		setEval(func(c evalContext) value {
			return stringValue(getNodeName(function, c.tree, args[0].selectNodes(c, 1)))
		})
	case "string":
		setEval(func(c evalContext) value { return stringValue(args[0].evalString(c)) })
	case "number":
		setEval(func(c evalContext) value { return numberValue(args[0].evalNumber(c)) })
	case "boolean":
		e = newTest(args[0].evalBool, args...)
	case "not":
		e = newNot(args[0])
	case "true", "false":
		e = newConstant(boolValue(function == "true"))
	case "contains":
		e = newSubstringTest(strings.Contains, args[0], args[1])
	case "starts-with":
		e = newSubstringTest(strings.HasPrefix, args[0], args[1])
	case "lang":
		e = newLang(args[0])
	case "has-class":
		e = p.newClassTest(args)
	case "re:test":
		flags := ""
		if len(args) == 3 {
			flags = p.requireLiteral(function, args[2])
		}
		e = p.newRegexTest(args[0], p.requireLiteral(function, args[1]), flags)
	default:
		e = p.newLibraryCall(function, sig.kind, args)
	}
	return e
}

func (p *xpathParser) requireLiteral(function string, arg *expr) string {
	if arg.constant == nil || arg.kind != String {
		p.fail("%s() needs a string literal as this argument", function)
	}
	return arg.constant.text
}

func newCount(nodes *expr) *expr {
	s := nodes.getOnlyStep()
	return newExpr(Number, func(c evalContext) value {
		if s != nil && s.axis.isSibling() {
			return numberValue(float64(s.countMatches(c.tree, c.node)))
		}
		return numberValue(float64(len(nodes.selectNodes(c, NoLimit))))
	}, nodes)
}

func newSum(nodes *expr) *expr {
	return newExpr(Number, func(c evalContext) value {
		sum := 0.0
		for _, n := range nodes.selectNodes(c, NoLimit) {
			sum += stringValue(n.Value()).toNumber()
		}
		return numberValue(sum)
	}, nodes)
}

func newID(ids *expr) *expr {
	id := newNameTest("", "id", nil)
	all := newPath(nil, newStep(root, nil, anyType), newStep(descendant, newWildcard(), 0, newAttribute(id)))
	e := newExpr(NodeSet, nil, ids, newContextPath(), all)
	e.selectNodes = func(c evalContext, _ int) (found []Node) {
		pendingIDs := map[string]bool{}
		ids.hasMatchingValue(c, func(v value) bool {
			for word := range strings.FieldsSeq(v.toString()) {
				pendingIDs[word] = true
			}
			return false
		})
		for _, n := range all.selectNodes(c, NoLimit) {
			if text, _ := id.lookupAttr(c.tree, n.Node); pendingIDs[text] {
				found = append(found, n)
				pendingIDs[text] = false
			}
		}
		return found
	}
	return e
}

func newAttribute(n *nameTest) *expr { return newPath(nil, newStep(attribute, n, 0)) }

func getNodeName(function string, t *Tree, nodes []Node) string {
	if len(nodes) == 0 || nodes[0].Type != html.ElementNode {
		return ""
	}
	qualifiedName, namespace := nodes[0].Data, nodes[0].Namespace
	if attr := nodes[0].Attribute(); attr != nil {
		qualifiedName, namespace = attr.Key, attr.Namespace
	}
	switch {
	case function == "name":
		return qualifiedName
	case function == "local-name":
		return qualifiedName[strings.IndexByte(qualifiedName, ':')+1:]
	case t.XML:
		return namespace
	}
	return ""
}

// newSubstringTest requires that test is true only if text contains part.
func newSubstringTest(test func(text, part string) bool, text, part *expr) *expr {
	e := newTest(func(c evalContext) bool { return test(text.evalString(c), part.evalString(c)) }, text, part)
	if text.attr != nil && part.constant != nil && part.constant.text != "" {
		e.hint = &attributeHint{text.attr, part.constant.text}
	}
	return e
}

func newLang(language *expr) *expr {
	attr := newNameTest("*", "lang", nil)
	return newTest(func(c evalContext) bool {
		for n := c.node.Node; n != nil; n = n.Parent {
			if lang, ok := attr.lookupAttr(c.tree, n); ok {
				return strings.HasPrefix(strings.ToLower(lang)+"-", strings.ToLower(language.evalString(c))+"-")
			}
		}
		return false
	}, language, newPath(nil, newStep(ancestorOrSelf, nil, anyType)))
}

func (p *xpathParser) newClassTest(classes []*expr) *expr {
	e := p.newAttrTest(newNameTest("", "class", nil), "~=", p.requireLiteral("has-class", classes[0]), false)
	if len(classes) > 1 {
		return newAnd(e, p.newClassTest(classes[1:]))
	}
	return e
}

// EvalError is the panic value of a selector that cannot determine whether a node matches.
type EvalError struct{ Err error }

// newRegexTest implements EXSLT's re:test. Selectors cannot return errors, and a timeout must not count as a mismatch,
// so it panics with an EvalError, which fails the page.
func (p *xpathParser) newRegexTest(text *expr, pattern, flags string) *expr {
	if flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	re, err := regex.Compile(pattern)
	if err != nil {
		p.fail("re:test(): %v", err)
	}
	p.query.NeedsBacktracking = p.query.NeedsBacktracking || re.NeedsBacktracking()
	return newTest(func(c evalContext) bool {
		matched, err := re.Match(text.evalString(c))
		if err != nil {
			panic(EvalError{fmt.Errorf("re:test(): %w", err)})
		}
		return matched
	}, text)
}

// newLibraryCall delegates a string or number function to antchfx/xpath. Arguments other than string literals are
// passed as the attributes of a scratch element.
func (p *xpathParser) newLibraryCall(function string, kind Kind, args []*expr) *expr {
	argSources := make([]string, len(args))
	for i, arg := range args {
		argSources[i] = fmt.Sprintf("string(@a%d)", i)
		if arg.constant != nil && arg.kind == String && !strings.Contains(arg.constant.text, "'") {
			argSources[i] = "'" + arg.constant.text + "'"
		}
	}
	source := function + "(" + strings.Join(argSources, ",") + ")"
	if _, err := xpath.Compile(source); err != nil {
		p.fail("%s(): %v", function, err)
	}
	// An xpath.Expr is stateful during evaluation, so each goroutine needs its own.
	compiled := &sync.Pool{New: func() any { return xpath.MustCompile(source) }}
	keys := make([]string, len(args))
	for i := range keys {
		keys[i] = "a" + strconv.Itoa(i)
	}
	return newExpr(kind, func(c evalContext) value {
		attrs := make([]html.Attribute, len(args))
		for i, arg := range args {
			v := arg.evalScalar(c)
			attrs[i] = html.Attribute{Key: keys[i], Val: v.toString()}
			isNumeric := function == "substring" && i > 0 || kind == Number && function != "string-length"
			if isNumeric {
				attrs[i].Val = formatExactNumber(v.toNumber())
			}
		}
		call := compiled.Get().(*xpath.Expr)
		defer compiled.Put(call)
		switch result := call.Evaluate(htmlquery.CreateXPathNavigator(c.tree.getScratchElement(attrs...))).(type) {
		case string:
			return stringValue(result)
		case float64:
			return numberValue(result)
		default:
			return boolValue(result == true)
		}
	}, args...)
}

// formatExactNumber formats f so that antchfx/xpath parses it without loss, including infinities.
func formatExactNumber(f float64) string {
	if math.IsInf(f, 0) {
		return fmt.Sprintf("%.0fe999", math.Copysign(1, f))
	}
	return strconv.FormatFloat(f, 'g', -1, 64)
}
