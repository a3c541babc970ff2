package query

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// pseudoClasses maps each pseudo-class to whether it takes an argument.
var pseudoClasses = map[string]bool{
	"not": true, "is": true, "where": true, "matches": true, "has": true, "contains": true, "lang": true,
	"nth-child": true, "nth-last-child": true, "nth-of-type": true, "nth-last-of-type": true,
	"first-child": false, "last-child": false, "only-child": false,
	"first-of-type": false, "last-of-type": false, "only-of-type": false,
	"empty": false, "root": false, "scope": false, "link": false,
	"checked": false, "enabled": false, "disabled": false,
	"visited": false, "hover": false, "active": false, "focus": false, "target": false,
}

// jQueryReplacements maps jQuery's non-standard pseudo-classes to their CSS equivalents.
var jQueryReplacements = map[string]string{
	"first": ":first-child or :first-of-type", "last": ":last-child or :last-of-type", "eq": ":nth-of-type(n)",
	"even": ":nth-child(even)", "odd": ":nth-child(odd)", "selected": ":checked", "attr": "::attr(name)",
	"visible": ":not([hidden])", "hidden": "[hidden]",
}

// isPseudoClass distinguishes a pseudo-class in tag:word from a prefixed name. It also accepts likely typos, so that
// they are reported.
func isPseudoClass(tag, word string) bool {
	word = strings.ToLower(word)
	if word == "link" {
		return tag == "a" || tag == "area" // but not atom:link
	}
	takesArgument, known := pseudoClasses[word]
	return known && !takesArgument || jQueryReplacements[word] != "" ||
		strings.HasSuffix(word, "-child") || strings.HasSuffix(word, "-of-type")
}

// parsePseudoClass parses the text after a colon, in a compound selector whose type selector is tag.
func (p *cssParser) parsePseudoClass(tag *nameTest) *expr {
	word := strings.ToLower(p.requireIdentifier("a pseudo-class"))
	takesArgument, known := pseudoClasses[word]
	switch {
	case word == "text":
		p.fail("unknown pseudo-class :text; did you mean ::text?")
	case jQueryReplacements[word] != "":
		p.fail("CSS has no :%s; write %s", word, jQueryReplacements[word])
	case !known:
		p.fail("unknown pseudo-class :%s%s", word, formatHint(word, pseudoClasses))
	case !takesArgument:
		return p.newStateTest(word, tag)
	}
	p.requireToken("(")
	var e *expr
	switch word {
	case "not":
		e = newNot(newAnyOf(p.parseList(p.parseCondition)))
	case "is", "where", "matches":
		e = newAnyOf(p.parseList(p.parseCondition))
	case "has":
		e = newAnyOf(p.parseList(func() *expr { return p.parseSelector(descendant) }))
	case "contains":
		e = newSubstringTest(strings.Contains, newContextPath(), newConstant(stringValue(p.parseValue())))
	case "lang":
		e = newLang(newConstant(stringValue(p.parseValue())))
	default:
		stride, offset := p.parseNth()
		e = p.newNthTest(word, tag, stride, offset)
	}
	p.requireToken(")")
	return e
}

func newAnyOf(tests []*expr) *expr {
	e := tests[0]
	for _, test := range tests[1:] {
		e = newOr(e, test)
	}
	return e
}

func (p *cssParser) newStateTest(word string, tag *nameTest) *expr {
	position, suffix, _ := strings.Cut(word, "-")
	switch position {
	case "first":
		return p.newNthTest("nth-"+suffix, tag, 0, 1)
	case "last":
		return p.newNthTest("nth-last-"+suffix, tag, 0, 1)
	case "only":
		return newAnd(p.newStateTest("first-"+suffix, tag), p.newStateTest("last-"+suffix, tag))
	case "empty":
		return newNot(newOr(
			newPath(nil, newStep(child, newWildcard(), 0)),
			newPath(nil, newStep(child, nil, html.TextNode)),
		))
	}
	return p.newCascadiaTest(":" + word)
}

// newCascadiaTest delegates a pseudo-class to cascadia, which may read any part of the tree.
func (p *cssParser) newCascadiaTest(source string) *expr {
	matcher := p.compileCascadia(source)
	e := newTest(func(c evalContext) bool { return matcher.Match(c.node.Node) })
	e.dependencies = dependencies{ancestorLevels: unbounded, readsContent: true}
	return e
}

// parseNth parses the an+b notation.
func (p *cssParser) parseNth() (stride, offset int) {
	start := p.offset
	text := strings.ToLower(strings.Join(strings.Fields(p.consumeWhile(func(r rune) bool { return r != ')' })), ""))
	a, b, hasN := strings.Cut(text, "n")
	switch {
	case text == "odd":
		return 2, 1
	case text == "even":
		return 2, 0
	case !hasN:
		a, b = "0", text
	case b == "":
		b = "0"
	}
	if a == "" || a == "+" || a == "-" {
		a += "1"
	}
	stride, strideErr := strconv.Atoi(a)
	offset, offsetErr := strconv.Atoi(b)
	if strideErr != nil || offsetErr != nil {
		p.offset = start
		p.failExpected("a number, an+b, odd or even")
	}
	return stride, offset
}

// newNthTest counts siblings with a step, whose counts are cached, so that a long list takes linear time.
func (p *cssParser) newNthTest(word string, tag *nameTest, stride, offset int) *expr {
	if strings.HasSuffix(word, "-child") {
		tag = newWildcard()
	} else if tag.local == "*" {
		return p.newCascadiaTest(":" + word + "(" + strconv.Itoa(stride) + "n" + formatSigned(offset) + ")")
	}
	stepAxis := precedingSibling
	if strings.Contains(word, "last") {
		stepAxis = followingSibling
	}
	position := &Position{IsOfType: strings.HasSuffix(word, "-of-type"), stride: stride, offset: offset}
	siblings := newPath(nil, newStep(stepAxis, tag, 0))
	e := newNot(siblings)
	if stride != 0 || offset != 1 {
		count := newCount(siblings)
		e = newTest(func(c evalContext) bool { return position.Matches(int(count.evalNumber(c)) + 1) }, count)
	}
	e.countsSiblings = true
	if stepAxis == precedingSibling {
		e.nth = position
	}
	return e
}

// Position is the condition an+b on the position of an element among its siblings.
type Position struct {
	IsOfType       bool // only siblings with the same name count
	stride, offset int
}

// Matches reports whether position, which starts at 1, satisfies the condition.
func (p *Position) Matches(position int) bool {
	distance := position - p.offset
	return distance == 0 || p.stride != 0 && distance%p.stride == 0 && distance/p.stride > 0
}

func formatSigned(n int) string {
	if n < 0 {
		return strconv.Itoa(n)
	}
	return "+" + strconv.Itoa(n)
}
