package query

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// CompileCSS compiles a CSS selector list, with parsel's extensions. namespaces maps prefixes to URIs.
func CompileCSS(source string, namespaces map[string]string) (*Query, error) {
	p := &cssParser{scanner{source: source, namespaces: namespaces}}
	return p.compile(func() *expr {
		return newUnion(p.parseList(func() *expr { return p.parseSelector(descendantOrSelf) })...)
	})
}

type cssParser struct{ scanner }

// compound is a sequence of simple selectors, such as a.next[href], and the combinator before it.
type compound struct {
	combinator  byte // ' ', '>', '+', '~', or 0 if there is none
	name        *nameTest
	tests       []*expr
	isScope     bool
	isUniversal bool // it is * or empty
}

func (p *cssParser) parseList(parseElement func() *expr) []*expr {
	defer p.enterBrackets()()
	elements := []*expr{parseElement()}
	for p.consumeToken(",") {
		elements = append(elements, parseElement())
	}
	return elements
}

// parseSelector parses one selector as a path from the context node. The first step uses the axis start, unless the
// selector begins with a combinator.
func (p *cssParser) parseSelector(start axis) *expr {
	compounds := p.parseCompounds()
	var pseudoElement *step
	if p.consume("::") {
		pseudoElement = p.parsePseudoElement()
	}
	var steps []*step
	for i, c := range compounds {
		stepAxis := start
		if c.combinator == ' ' {
			stepAxis = descendant
		}
		switch {
		case c.isScope && (i > 0 || c.combinator != 0):
			p.fail(":scope must come first")
		case c.isScope && c.isUniversal && len(compounds) > 1:
		case c.isScope:
			steps = append(steps, newStep(self, c.name, 0, c.tests...))
		case c.combinator == '>':
			steps = append(steps, newStep(child, c.name, 0, c.tests...))
		case c.combinator == '~':
			steps = append(steps, newStep(followingSibling, c.name, 0, c.tests...))
		case c.combinator == '+':
			steps = append(steps, newAdjacentStep(followingSibling), newStep(self, c.name, 0, c.tests...))
		case pseudoElement == nil || !c.isUniversal || i < len(compounds)-1:
			steps = append(steps, newStep(stepAxis, c.name, 0, c.tests...))
		case pseudoElement.axis == attribute: // As in parsel, ".x ::attr(a)" and ".x ::text" include .x itself.
			steps = append(steps, newStep(descendantOrSelf, c.name, 0))
		default:
			pseudoElement.axis = descendantOrSelf
		}
	}
	if pseudoElement != nil {
		steps = append(steps, pseudoElement)
	}
	return newPath(nil, steps...)
}

func newAdjacentStep(stepAxis axis) *step {
	return newStep(stepAxis, newWildcard(), 0, newConstant(numberValue(1)))
}

// parseCondition parses one selector as a test of the context node, evaluated from right to left.
func (p *cssParser) parseCondition() *expr {
	var e *expr
	for _, c := range p.parseCompounds() {
		if c.isScope || e == nil && c.combinator != 0 {
			p.fail("a selector in :is(), :where() or :not() cannot start with a combinator or :scope")
		}
		tests := c.tests
		switch c.combinator {
		case ' ':
			tests = append(tests, newPath(nil, newStep(ancestor, newWildcard(), 0, e)))
		case '>':
			tests = append(tests, newPath(nil, newStep(parent, newWildcard(), 0, e)))
		case '~':
			tests = append(tests, newPath(nil, newStep(precedingSibling, newWildcard(), 0, e)))
		case '+':
			tests = append(tests, newPath(nil, newAdjacentStep(precedingSibling), newStep(self, newWildcard(), 0, e)))
		}
		selfStep := newStep(self, c.name, 0, tests...)
		e = newTest(func(c evalContext) bool { return selfStep.matches(c.tree, c.node) }, tests...)
	}
	return e
}

func (p *cssParser) parseCompounds() (compounds []compound) {
	for {
		combinator := byte(0)
		if p.skipSpace() && compounds != nil {
			combinator = ' '
		}
		if p.consume(">") || p.consume("+") || p.consume("~") {
			combinator = p.source[p.offset-1]
			p.skipSpace()
		} else if compounds != nil && (combinator == 0 || p.remaining() == "" || p.hasPrefix(",") || p.hasPrefix(")")) {
			return compounds
		}
		compounds = append(compounds, p.parseCompound(combinator))
	}
}

func (p *cssParser) parseCompound(combinator byte) compound {
	start := p.offset
	c := compound{combinator: combinator, name: p.parseTypeSelector()}
	for !p.hasPrefix("::") {
		var test *expr
		switch {
		case p.consume("."):
			test = p.newAttrTest(newNameTest("", "class", nil), "~=", p.requireIdentifier("a class"), false)
		case p.consume("#"):
			test = p.newAttrTest(newNameTest("", "id", nil), "=", p.requireIdentifier("an id"), false)
		case p.consume("["):
			test = p.parseAttribute()
		case p.consume(":scope"):
			c.isScope = true
			continue
		case p.consume(":"):
			test = p.parsePseudoClass(c.name)
		case p.offset == start:
			p.failExpected("a selector")
		}
		if test == nil {
			break
		}
		c.tests = append(c.tests, test)
	}
	c.isUniversal = c.name.qualified == "*" && c.tests == nil
	return c
}

func (p *cssParser) parseTypeSelector() *nameTest {
	if p.remaining() != "" && unicode.IsDigit(rune(p.remaining()[0])) {
		p.failExpected("a selector")
	}
	prefix, local := p.parseQualifiedName()
	start := p.offset
	if prefix == "" && local != "" && local != "*" && p.consume(":") {
		// XML names are written media:title, which CSS would parse as a pseudo-class.
		word := p.readIdentifier()
		if word != "" && !p.hasPrefix("(") && !isPseudoClass(local, word) {
			prefix, local = local, word
		} else {
			p.offset = start
		}
	}
	if local == "" {
		return newWildcard()
	}
	n := newNameTest(prefix, local, p.namespaces)
	if local != "*" {
		p.query.TagNames = append(p.query.TagNames, n.qualified)
	}
	return n
}

// parseQualifiedName parses name, prefix|name or prefix\:name. Either part may be *.
func (p *cssParser) parseQualifiedName() (prefix, local string) {
	readPart := func() string {
		if !p.hasPrefix("*=") && p.consume("*") {
			return "*"
		}
		return p.readIdentifier()
	}
	local = readPart()
	if !p.hasPrefix("|=") && p.consume("|") {
		prefix, local = local, readPart()
		if local == "" {
			p.failExpected("a name")
		}
	} else if before, after, found := strings.Cut(local, ":"); found && before != "" {
		prefix, local = before, after
	}
	return prefix, local
}

// parseAttributeName also accepts a prefix with an unescaped colon.
func (p *cssParser) parseAttributeName() *nameTest {
	p.skipSpace()
	if p.hasPrefix(`"`) || p.hasPrefix("'") {
		inner := cssParser{scanner{source: p.parseValue(), namespaces: p.namespaces}}
		return inner.parseAttributeName()
	}
	prefix, local := p.parseQualifiedName()
	if local == "" {
		p.failExpected("an attribute's name")
	}
	if prefix == "" && p.consume(":") {
		prefix, local = local, p.requireIdentifier("an attribute's name")
	}
	return newNameTest(prefix, local, p.namespaces)
}

func (p *cssParser) parseAttribute() *expr {
	attr := p.parseAttributeName()
	operators := []string{"=", "~=", "|=", "^=", "$=", "*=", "!="}
	i := slices.IndexFunc(operators, p.consumeToken)
	if i < 0 {
		p.requireToken("]")
		return newAttribute(attr)
	}
	text := p.parseValue()
	ignoreCase := p.consumeToken("i") || p.consume("I")
	if !ignoreCase {
		p.consume("s")
	}
	p.requireToken("]")
	return p.newAttrTest(attr, operators[i], text, ignoreCase)
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\a `, "\r", `\d `, "\f", `\c `)

// newAttrTest looks up the attribute itself, because cascadia supports neither prefixes nor upper case in names, and
// delegates the comparison of the value to cascadia.
func (s *scanner) newAttrTest(attr *nameTest, operator, text string, ignoreCase bool) *expr {
	if text == "" && strings.ContainsAny(operator, "^$*~") {
		return newConstant(boolValue(false)) // CSS defines this, and cascadia matches any value.
	}
	source := `[a` + operator + `"` + stringEscaper.Replace(text) + `"`
	hint := text
	if ignoreCase {
		source += " i"
	}
	if ignoreCase || operator == "!=" {
		hint = ""
	}
	matcher := s.compileCascadia(source + "]")
	e := newTest(func(c evalContext) bool {
		value, found := attr.lookupAttr(c.tree, c.node.Node)
		if !found || c.node.attr != 0 {
			return operator == "!="
		}
		return strings.Contains(value, hint) &&
			matcher.Match(c.tree.getScratchElement(html.Attribute{Key: "a", Val: value}))
	}, newAttribute(attr))
	if operator != "!=" && attr.isPlain() {
		e.hint = &attributeHint{attr, hint}
	}
	return e
}

func (s *scanner) compileCascadia(source string) cascadia.Sel {
	matcher, err := cascadia.Parse(source)
	if err != nil {
		s.fail("%v", err)
	}
	return matcher
}

func (p *cssParser) parsePseudoElement() *step {
	word := p.readIdentifier()
	switch strings.ToLower(word) {
	case "text":
		return newStep(child, nil, html.TextNode)
	case "attr":
		p.requireToken("(")
		attr := p.parseAttributeName()
		p.requireToken(")")
		return newStep(attribute, attr, 0)
	default:
		p.fail("unknown pseudo-element ::%s; there are ::text and ::attr(name)", word)
		return nil
	}
}

func (p *cssParser) requireIdentifier(description string) string {
	word := p.readIdentifier()
	if word == "" {
		p.failExpected(description)
	}
	return word
}

func (p *cssParser) readIdentifier() string {
	return p.readEscaped(func(r rune) bool {
		return r == '-' || r == '_' || r >= 0x80 || unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

// parseValue parses an identifier or a quoted string.
func (p *cssParser) parseValue() string {
	if !p.consumeToken(`"`) && !p.consume("'") {
		return p.requireIdentifier("a value")
	}
	quote := p.source[p.offset-1 : p.offset]
	text := p.readEscaped(func(r rune) bool { return r != rune(quote[0]) && r != '\\' })
	p.requireToken(quote)
	return text
}

// readEscaped reads backslash escapes and the characters for which accept is true.
func (p *cssParser) readEscaped(accept func(rune) bool) string {
	var text strings.Builder
	text.WriteString(p.consumeWhile(accept))
	for len(p.remaining()) > 1 && p.consume(`\`) {
		digits := 0
		hex := p.consumeWhile(func(r rune) bool {
			digits++
			return digits <= 6 && unicode.Is(unicode.ASCII_Hex_Digit, r)
		})
		if code, err := strconv.ParseInt(hex, 16, 32); err == nil {
			text.WriteString(string(rune(code)))
			p.consume(" ")
		} else {
			text.WriteString(p.source[p.offset : p.offset+1])
			p.offset++
		}
		text.WriteString(p.consumeWhile(accept))
	}
	return text.String()
}
