package jsonv

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/spidergen/spidergen/runtime/value"
)

// ParseLoose parses data as pages embed it: JSON, a JavaScript literal, or one statement that contains either,
// such as callback({...}), var x = {...} or JSON.parse('...'). It never executes code: an element or a member
// that is not a literal is null, for which [Value.CheckLiteral] returns an error.
func ParseLoose(text string) (Value, error) {
	text = trimWrappers(text)
	v, jsonErr := (&parser{allowsControlChars: true}).parse(text)
	if jsonErr == nil || text == "" || errors.Is(jsonErr, errTooDeep) {
		return v, jsonErr
	}
	if inner, ok := cutJSONPArgument(text); ok {
		if v, err := Parse(inner); err == nil {
			return v, nil
		}
	}
	v, err := parseScript(text)
	switch {
	case err == nil:
		return v, nil
	case errors.Is(jsonErr, errTruncated):
		return Value{}, jsonErr
	}
	return Value{}, fmt.Errorf("%s is not JSON, JSONP or a JavaScript literal: %w", value.Quote(text), err)
}

// trimWrappers removes anti-hijacking prefixes, and the comment or CDATA markers of old script elements.
func trimWrappers(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark))
	for _, wrapper := range [][2]string{
		{")]}',", ""}, {")]}'", ""}, {"for (;;);", ""}, {"for(;;);", ""}, {"while(1);", ""},
		{"<!--", "-->"}, {"<![CDATA[", "]]>"},
	} {
		if inner, ok := strings.CutPrefix(text, wrapper[0]); ok {
			text = strings.TrimSpace(strings.TrimSuffix(inner, wrapper[1]))
		}
	}
	return text
}

// cutJSONPArgument lets plain JSONP bypass the JavaScript parser, which is many times slower.
func cutJSONPArgument(text string) (string, bool) {
	callback, rest, _ := strings.Cut(text, "(")
	inner, closed := strings.CutSuffix(strings.TrimSuffix(rest, ";"), ")")
	return inner, closed && js.AsIdentifierName([]byte(callback)) && strings.HasPrefix(inner, "{")
}

func parseScript(text string) (Value, error) {
	// At the start of a statement a brace would open a block, so try an expression first.
	tree, err := js.Parse(parse.NewInputString("0,"+text), js.Options{})
	if err != nil {
		var statementErr error
		tree, statementErr = js.Parse(parse.NewInputString(text), js.Options{})
		if statementErr != nil {
			if syntaxErr, ok := errors.AsType[*parse.Error](err); ok {
				return Value{}, fmt.Errorf("%s on line %d", syntaxErr.Message, syntaxErr.Line)
			}
			return Value{}, err
		}
	}
	var expressions []js.IExpr
	for _, statement := range tree.List {
		switch statement := statement.(type) {
		case *js.Comment, *js.EmptyStmt, *js.DirectivePrologueStmt:
		case *js.ExprStmt:
			if list, ok := statement.Value.(*js.CommaExpr); ok && err == nil && len(expressions) == 0 {
				expressions = append(expressions, list.List[1:]...)
			} else {
				expressions = append(expressions, statement.Value)
			}
		case *js.VarDecl:
			for _, binding := range statement.List {
				expressions = append(expressions, binding.Default)
			}
		default:
			expressions = append(expressions, nil)
		}
	}
	if len(expressions) != 1 || expressions[0] == nil {
		return Value{}, errors.New("expected one value, found a script; extract the value with `re`")
	}
	return evaluateLiteral(findPayload(expressions[0]))
}

// findPayload returns the data inside an assignment or a call such as `cb && cb(data)`.
func findPayload(node js.IExpr) js.IExpr {
	switch node := node.(type) {
	case *js.GroupExpr:
		return findPayload(node.X)
	case *js.BinaryExpr:
		if _, guardsCall := node.Y.(*js.CallExpr); node.Op == js.EqToken || node.Op == js.AndToken && guardsCall {
			return findPayload(node.Y)
		}
	case *js.CallExpr:
		if len(node.Args.List) == 1 && !isJSONParse(node) {
			if _, isScalar := node.Args.List[0].Value.(*js.LiteralExpr); !isScalar {
				return node.Args.List[0].Value
			}
		}
	}
	return node
}

func isJSONParse(call *js.CallExpr) bool {
	return len(call.Args.List) == 1 && formatSource(call.X) == "JSON.parse"
}

func formatSource(node js.INode) string {
	var out strings.Builder
	node.JS(&out)
	return out.String()
}

// notLiteralError is the source of an expression that would have to be executed.
type notLiteralError string

func (e notLiteralError) Error() string {
	return value.Quote(string(e)) + " is code, not a literal; extract the data with `re`"
}

func newNotLiteralError(node js.INode) error { return notLiteralError(formatSource(node)) }

// CheckLiteral returns an error if ParseLoose found code in place of v.
func (v Value) CheckLiteral() error {
	if !v.hasFlag(codeFlag) {
		return nil
	}
	return notLiteralError(unsafe.String((*byte)(v.data), v.length()))
}

// CheckLiteral returns an error if a member that p names in root, at any level, is code.
func (p *Path) CheckLiteral(root Value) error {
	for i, s := range p.segments {
		if !s.selectsOne() {
			continue // a wildcard may pass over code
		}
		for _, v := range p.segments[:i+1].appendNodes(nil, root, root) {
			if err := v.CheckLiteral(); err != nil {
				return err
			}
		}
	}
	return nil
}

// evaluateChild is evaluateLiteral for an element or a member, whose code must not fail the values beside it.
func evaluateChild(node js.IExpr) (Value, error) {
	v, err := evaluateLiteral(node)
	if source, isCode := errors.AsType[notLiteralError](err); isCode {
		return packText(NullKind, string(source)).withFlag(codeFlag), nil
	}
	return v, err
}

func evaluateLiteral(node js.IExpr) (Value, error) {
	switch node := node.(type) {
	case *js.GroupExpr:
		return evaluateLiteral(node.X)
	case *js.ObjectExpr:
		return evaluateObject(node)
	case *js.ArrayExpr:
		return evaluateArray(node)
	case *js.LiteralExpr:
		if v, ok := evaluateScalar(*node); ok {
			return v, nil
		}
	case *js.Var:
		if name := string(node.Name()); name == "undefined" || name == "NaN" || name == "Infinity" {
			return Value{}, nil
		}
	case *js.TemplateExpr:
		if node.Tag == nil && len(node.List) == 0 {
			return String(unquoteScriptString(node.Tail)), nil
		}
	case *js.UnaryExpr:
		return evaluateUnary(node)
	case *js.BinaryExpr:
		return evaluateConcatenation(node)
	case *js.CallExpr:
		if isJSONParse(node) {
			text, err := evaluateLiteral(node.Args.List[0].Value)
			if err != nil {
				return Value{}, err
			}
			return Parse(text.String())
		}
	}
	return Value{}, newNotLiteralError(node)
}

func evaluateArray(node *js.ArrayExpr) (Value, error) {
	elements := make([]Value, len(node.List))
	for i, element := range node.List {
		if element.Spread {
			return Value{}, newNotLiteralError(node)
		}
		if element.Value != nil { // a hole is null
			var err error
			if elements[i], err = evaluateChild(element.Value); err != nil {
				return Value{}, err
			}
		}
	}
	return wrapElements(elements), nil
}

func evaluateObject(node *js.ObjectExpr) (Value, error) {
	members := make([]Member, 0, len(node.List))
	for _, property := range node.List {
		if property.Name == nil || property.Name.IsComputed() {
			continue // a method, a spread or a computed name
		}
		v, err := evaluateChild(property.Value)
		if err != nil {
			return Value{}, err
		}
		name := string(property.Name.Literal.Data)
		if property.Name.Literal.TokenType == js.StringToken {
			name = unquoteScriptString(property.Name.Literal.Data)
		}
		members = append(members, Member{name, v})
	}
	return wrapMembers(members), nil
}

// evaluateUnary evaluates signs, and the minified forms of true, false and undefined.
func evaluateUnary(node *js.UnaryExpr) (Value, error) {
	v, err := evaluateLiteral(node.X)
	switch {
	case err != nil || node.Op == js.VoidToken:
		return Value{}, err
	case node.Op == js.NotToken:
		return Bool(v.Kind() < ArrayKind && !v.Truthy()), nil
	case v.IsNull() && (node.Op == js.NegToken || node.Op == js.PosToken),
		v.Kind() == NumberKind && node.Op == js.PosToken:
		return v, nil
	case v.Kind() == NumberKind && node.Op == js.NegToken:
		return Number(strings.TrimPrefix("-"+v.text(), "--")), nil
	}
	return Value{}, newNotLiteralError(node)
}

// evaluateConcatenation evaluates 'a' + 'b' + 'c', which is left-associative.
func evaluateConcatenation(node *js.BinaryExpr) (Value, error) {
	var operands []js.IExpr
	var left js.IExpr = node
	for sum := node; sum != nil && sum.Op == js.AddToken; sum, _ = left.(*js.BinaryExpr) {
		operands = append(operands, sum.Y)
		left = sum.X
	}
	if len(operands) == 0 {
		return Value{}, newNotLiteralError(node)
	}
	operands = append(operands, left)
	var joined strings.Builder
	for _, operand := range slices.Backward(operands) {
		operand, err := evaluateLiteral(operand)
		if err != nil || operand.Kind() != StringKind {
			return Value{}, newNotLiteralError(node)
		}
		joined.WriteString(operand.text())
	}
	return String(joined.String()), nil
}

func evaluateScalar(node js.LiteralExpr) (Value, bool) {
	switch node.TokenType {
	case js.StringToken:
		return String(unquoteScriptString(node.Data)), true
	case js.TrueToken, js.FalseToken:
		return Bool(node.TokenType == js.TrueToken), true
	case js.NullToken:
		return Value{}, true
	}
	if !js.IsNumeric(node.TokenType) {
		return Value{}, false
	}
	text := strings.TrimSuffix(strings.ReplaceAll(string(node.Data), "_", ""), "n")
	if v := Number(text); v.Kind() == NumberKind {
		return v, true
	}
	const maxDigits = 1000 // base conversion takes superlinear time
	if len(text) > maxDigits {
		return Value{}, false
	}
	if n, ok := new(big.Int).SetString(text, 0); ok { // 0x1F, 0o17, 0b11
		return Number(n.String()), true
	}
	if text[0] == '.' {
		text = "0" + text
	}
	v := Number(strings.NewReplacer(".e", "e", ".E", "e").Replace(strings.TrimSuffix(text, ".")))
	return v, v.Kind() == NumberKind
}

// unquoteScriptString decodes a JavaScript string with its quotes.
func unquoteScriptString(quoted []byte) string {
	rest := string(quoted[1 : len(quoted)-1])
	var out []byte
	for {
		i := strings.IndexByte(rest, '\\')
		if i < 0 || i == len(rest)-1 {
			return string(out) + rest
		}
		r, size := decodeScriptEscape(rest[i:])
		out = append(out, rest[:i]...)
		rest = rest[i+size:]
		if r >= 0 {
			out = utf8.AppendRune(out, r)
		}
	}
}

// decodeScriptEscape decodes the escape at the start of text. r is -1 for a line continuation.
func decodeScriptEscape(text string) (r rune, size int) {
	r, size = decodeUnicodeEscape(text)
	if size > 0 {
		return r, size
	}
	r, size = utf8.DecodeRuneInString(text[1:])
	window := text[:min(len(text), 12)]
	parseCodePoint := func(digits string, base, length int) (rune, int) {
		if n, err := strconv.ParseUint(digits, base, 21); err == nil {
			return rune(n), length
		}
		return r, 2
	}
	switch {
	case r == 'x' && len(text) >= 4:
		return parseCodePoint(text[2:4], 16, 4)
	case strings.HasPrefix(text, `\u{`) && strings.Contains(window, "}"):
		end := strings.IndexByte(window, '}')
		return parseCodePoint(text[3:end], 16, end+1)
	case '0' <= r && r <= '7':
		digits := min(len(window)-1-len(strings.TrimLeft(window[1:], "01234567")), 3-int(r-'0')/4)
		return parseCodePoint(text[1:1+digits], 8, 1+digits)
	case strings.HasPrefix(text, "\\\r\n"):
		return -1, 3
	case r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
		return -1, 1 + size
	}
	if i := strings.IndexRune("bfnrtv", r); i >= 0 {
		r = rune("\b\f\n\r\t\v"[i])
	}
	return r, 1 + size
}
