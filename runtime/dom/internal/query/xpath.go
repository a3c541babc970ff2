package query

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// CompileXPath compiles an XPath 1.0 expression. namespaces maps prefixes to URIs.
func CompileXPath(source string, namespaces map[string]string) (*Query, error) {
	p := &xpathParser{source: source, namespaces: namespaces}
	return p.compile(p.parseExpression)
}

type xpathParser struct {
	scanner
	bracketDepth int // open parentheses and predicates, excluding function calls
}

// operators are in order of increasing precedence.
var operators = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<=", "<", ">=", ">"}, {"+", "-"}, {"*", "div", "mod"}}

var axes = map[string]axis{
	"child": child, "descendant": descendant, "descendant-or-self": descendantOrSelf, "self": self,
	"attribute": attribute, "following-sibling": followingSibling, "following": following, "parent": parent,
	"ancestor": ancestor, "ancestor-or-self": ancestorOrSelf,
	"preceding-sibling": precedingSibling, "preceding": preceding,
}

// Trees contain neither processing instructions nor RawNodes, so processing-instruction() matches nothing.
var nodeTypes = map[string]html.NodeType{
	"node": anyType, "text": html.TextNode, "comment": html.CommentNode, "processing-instruction": html.RawNode,
}

func (p *xpathParser) parseExpression() *expr {
	defer p.enterBrackets()()
	return p.parseBinary(0)
}

func (p *xpathParser) parseEnclosed(closing string) *expr {
	p.bracketDepth++
	e := p.parseExpression()
	p.bracketDepth--
	p.requireToken(closing)
	return e
}

func (p *xpathParser) parseBinary(level int) *expr {
	if level == len(operators) {
		return p.parseUnary()
	}
	e := p.parseBinary(level + 1)
	for op := p.parseOperator(level); op != ""; op = p.parseOperator(level) {
		e = newBinary(op, e, p.parseBinary(level+1))
	}
	return e
}

func (p *xpathParser) parseOperator(level int) string {
	p.skipSpace()
	start := p.offset
	word := p.readName()
	p.offset = start
	for _, op := range operators[level] {
		if (word == "" || word == op) && p.consume(op) {
			return op
		}
	}
	return ""
}

func (p *xpathParser) parseUnary() *expr {
	if p.consumeToken("-") {
		defer p.enterBrackets()()
		return newBinary("*", newConstant(numberValue(-1)), p.parseUnary())
	}
	paths := []*expr{p.parsePath()}
	for p.consumeToken("|") {
		paths = append(p.requireNodeSets("|", paths...), p.requireNodeSets("|", p.parsePath())...)
	}
	return newUnion(paths...)
}

func (p *xpathParser) requireNodeSets(operator string, operands ...*expr) []*expr {
	for _, e := range operands {
		if e.kind != NodeSet {
			p.fail("%s needs nodes, not a string, number or boolean", operator)
		}
	}
	return operands
}

func (p *xpathParser) parsePath() *expr {
	p.skipSpace()
	if p.hasPrefix("/") {
		p.query.IsAbsolute = p.query.IsAbsolute || p.bracketDepth == 0
		start := newStep(root, nil, anyType)
		if next := strings.TrimLeft(p.remaining()[1:], whitespace); !p.hasPrefix("//") && !startsStep(next) {
			p.offset++
			return newPath(nil, start)
		}
		return newPath(nil, p.parseRemainingSteps(start)...)
	}
	head := p.parsePrimary()
	if head == nil {
		return newPath(nil, p.parseRemainingSteps(p.parseStep())...)
	}
	for p.consumeToken("[") {
		head = newFilter(p.requireNodeSets("[", head)[0], p.parseEnclosed("]"))
	}
	if steps := p.parseRemainingSteps(); steps != nil {
		return newPath(p.requireNodeSets("/", head)[0], steps...)
	}
	return head
}

func startsStep(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isNameStart(first) || strings.ContainsRune(".@*", first)
}

func (p *xpathParser) parseRemainingSteps(steps ...*step) []*step {
	for p.consumeToken("/") {
		isDoubleSlash := p.consume("/")
		s := p.parseStep()
		if len(steps) == 1 && steps[0].axis == self && steps[0].name == nil && steps[0].nodeType == anyType &&
			steps[0].filters == nil && steps[0].positional == nil {
			steps = nil // The "." in ./x is redundant.
		}
		switch {
		case !isDoubleSlash:
			steps = append(steps, s)
		case s.axis == child:
			// One descendant search is cheaper than a child step from every node.
			search := newStep(descendant, s.name, s.nodeType, s.filters...)
			if s.positional != nil {
				search.childStep = s
			}
			steps = append(steps, search)
		case s.axis == attribute:
			steps = append(steps, newStep(descendantOrSelf, newWildcard(), 0), s)
		default:
			steps = append(steps, newStep(descendantOrSelf, nil, anyType), s)
		}
	}
	return steps
}

func newWildcard() *nameTest { return newNameTest("", "*", nil) }

func (p *xpathParser) parseStep() *step {
	var stepAxis axis
	var test *nameTest
	nodeType := anyType
	switch {
	case p.consumeToken(".."):
		stepAxis = parent
	case p.consume("."):
		stepAxis = self
	default:
		stepAxis = p.parseAxis()
		test, nodeType = p.parseNodeTest()
	}
	var predicates []*expr
	for p.consumeToken("[") {
		predicates = append(predicates, p.parseEnclosed("]"))
	}
	return newStep(stepAxis, test, nodeType, predicates...)
}

func (p *xpathParser) parseAxis() axis {
	if p.consume("@") {
		return attribute
	}
	start := p.offset
	word := p.readName()
	if word == "" || !p.consumeToken("::") {
		p.offset = start
		return child
	}
	stepAxis, known := axes[word]
	if !known {
		p.fail("unknown axis %s::%s", word, formatHint(word, axes))
	}
	return stepAxis
}

func (p *xpathParser) parseNodeTest() (*nameTest, html.NodeType) {
	p.skipSpace()
	prefix, local := p.parseQualifiedName()
	if local == "" {
		p.failExpected("a name")
	}
	if !p.consumeToken("(") {
		return newNameTest(prefix, local, p.namespaces), 0
	}
	nodeType, known := nodeTypes[local]
	if !known || prefix != "" {
		p.fail("%s() cannot be a step of a path: write %[1]s(path)", local)
	}
	p.skipSpace()
	if nodeType == html.RawNode {
		p.parseLiteral()
	}
	p.requireToken(")")
	return nil, nodeType
}

func (p *xpathParser) parseQualifiedName() (prefix, local string) {
	readPart := func() string {
		if p.consume("*") {
			return "*"
		}
		return p.readName()
	}
	local = readPart()
	if local != "" && !p.hasPrefix("::") && p.consume(":") {
		return local, readPart()
	}
	return "", local
}

func isNameStart(r rune) bool { return r == '_' || unicode.IsLetter(r) }

func (p *xpathParser) readName() string {
	if strings.IndexFunc(p.remaining(), isNameStart) != 0 {
		return ""
	}
	return p.consumeWhile(func(r rune) bool {
		return isNameStart(r) || r == '-' || r == '.' || r == '·' || unicode.IsDigit(r) || unicode.IsMark(r)
	})
}

// parsePrimary returns nil if a location path comes next.
func (p *xpathParser) parsePrimary() *expr {
	if p.consume("(") {
		return p.parseEnclosed(")")
	}
	if p.hasPrefix("$") {
		p.fail("XPath variables are not supported")
	}
	if e := p.parseLiteral(); e != nil {
		return e
	}
	start := p.offset
	digits := p.consumeWhile(func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
	if number, err := strconv.ParseFloat(digits, 64); err == nil {
		return newConstant(numberValue(number))
	}
	p.offset = start
	prefix, local := p.parseQualifiedName()
	if _, isTest := nodeTypes[local]; local == "" || local == "*" || isTest || !p.consumeToken("(") {
		p.offset = start
		return nil
	}
	var args []*expr
	for !p.consumeToken(")") {
		if args != nil && !p.consume(",") {
			p.failExpected(`"," or ")"`)
		}
		args = append(args, p.parseExpression())
	}
	return p.newCall(newNameTest(prefix, local, nil).qualified, args)
}

func (p *xpathParser) parseLiteral() *expr {
	if !p.hasPrefix(`"`) && !p.hasPrefix("'") {
		return nil
	}
	text, _, closed := strings.Cut(p.remaining()[1:], p.remaining()[:1])
	if !closed {
		p.fail("the string %s is not closed", p.remaining())
	}
	p.offset += len(text) + 2
	return newConstant(stringValue(text))
}
