package expr

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

// templatePart is a segment of a template: literal text, or the source of an expression.
type templatePart struct {
	text         string
	isExpression bool
	// offset is the byte offset of text in the template.
	offset int
}

// splitTemplate splits a template into parts. unclosed is the offset of a ${ that has no closing brace, or -1.
func splitTemplate(template string) (parts []templatePart, unclosed int) {
	literal := func(text string, offset int) {
		if last := len(parts) - 1; last >= 0 && !parts[last].isExpression {
			parts[last].text += text
		} else if text != "" {
			parts = append(parts, templatePart{text: text, offset: offset})
		}
	}
	for at := 0; ; {
		open := strings.Index(template[at:], "${")
		if open < 0 {
			literal(template[at:], at)
			return parts, -1
		}
		open += at
		if open > at && template[open-1] == '$' {
			literal(template[at:open]+"{", at)
			at = open + 2
			continue
		}
		literal(template[at:open], at)
		length := findExpressionEnd(template[open+2:])
		if length < 0 {
			return parts, open
		}
		parts = append(parts, templatePart{template[open+2 : open+2+length], true, open + 2})
		at = open + 3 + length
	}
}

// findExpressionEnd returns the index of the brace that closes an expression, skipping strings and map literals, or
// -1.
func findExpressionEnd(text string) int {
	depth := 0
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\' && quote != '`':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}

// IsTemplate reports whether text contains ${.
func IsTemplate(text string) bool { return strings.Contains(text, "${") }

// HasTemplate reports whether a YAML value contains an expression at any depth.
func HasTemplate(n *source.Node) bool {
	parts, unclosed := splitTemplate(n.Text)
	return unclosed >= 0 || slices.ContainsFunc(parts, func(p templatePart) bool { return p.isExpression }) ||
		slices.ContainsFunc(n.Items, HasTemplate) ||
		slices.ContainsFunc(n.Entries, func(e source.Entry) bool { return HasTemplate(e.Value) })
}

// LeadingText returns a template's text up to its first expression.
func LeadingText(template string) string {
	if parts, _ := splitTemplate(template); len(parts) > 0 && !parts[0].isExpression {
		return parts[0].text
	}
	return ""
}

// ReplaceExpressions returns a template's text with each expression replaced by the result of replace.
func ReplaceExpressions(template string, replace func(expression string) string) string {
	parts, _ := splitTemplate(template)
	var text strings.Builder
	for _, p := range parts {
		if p.isExpression {
			p.text = replace(p.text)
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// maxParts limits a template's length, because its optional values nest in the generated code.
const maxParts = 500

// parseTemplate splits the template n. It returns false after recording an error.
func (s Scope) parseTemplate(n *source.Node) ([]templatePart, bool) {
	if !s.Errors.CheckScalar(n) || !s.Errors.CheckNotTruncated(n) {
		return nil, false
	}
	parts, unclosed := splitTemplate(n.Text)
	if unclosed >= 0 {
		s.Errors.Add(n.PosAt(unclosed), "this ${ has no closing }; for the text ${, write $${")
	}
	if len(parts) > maxParts {
		s.Errors.Add(n.Pos, "a template has at most %d parts", maxParts)
	}
	return parts, unclosed < 0 && len(parts) <= maxParts
}

// checkPart checks one part of a template.
func (s Scope) checkPart(n *source.Node, p templatePart) *Term {
	if !p.isExpression {
		return NewString(p.text)
	}
	if name := strings.TrimSpace(p.text); s.AllowSecrets && s.Lookup(name).isSecret() {
		return s.Lookup(name)
	}
	return s.requireForPaging(s.parseExpression(n, p).checkTree(), n.PosAt(p.offset))
}

// variesByPage reports whether a term reads more than params and carried values. bound holds the parameters of the
// lambdas around it.
func (t *Term) variesByPage(bound []*Var) bool {
	if t.Op == OpVar {
		return t.Var.Storage == Local && !slices.Contains(bound, t.Var)
	}
	bound = slices.Concat(bound, t.Params)
	return t.Op == OpPage || t.Record != nil || slices.ContainsFunc(t.Args, func(arg *Term) bool {
		return arg.variesByPage(bound)
	})
}

// requireForPaging makes pagination stop if a value from the page is missing or blank. It ignores a missing param,
// which was also missing on page 1.
func (s Scope) requireForPaging(t *Term, at source.Pos) *Term {
	if s.RequireValue == nil || t.IsInvalid() || !t.variesByPage(nil) {
		return t
	}
	t = ToPlainValue(t)
	switch {
	case t.Type.Kind == JSON:
		t = toOptionalJSON(CallFunc(jsonType, FnPkg, "NonBlankJSON", t))
	case t.Type.Kind == String && t.Type.Optional:
		t = CallFunc(t.Type, OptPkg, "NonBlank", t)
	case !t.Type.Optional:
		return t
	}
	return applyOperator(t.Type.NonOptional(), "*", RefVar(s.RequireValue("next", t, at)))
}

// CheckTemplate checks a template. One that is exactly ${x} keeps x's type.
func (s Scope) CheckTemplate(n *source.Node) *Term {
	parts, ok := s.parseTemplate(n)
	switch {
	case !ok:
		return NewInvalid()
	case len(parts) == 1, len(parts) == 2 && parts[0].isExpression && parts[1].text == "\n" && n.Block:
		return s.checkPart(n, parts[0])
	}
	return s.joinParts(n, parts)
}

// PeekType returns the type of CheckTemplate(n), without recording errors.
func (s Scope) PeekType(n *source.Node) Type {
	s.AllowFiles = true
	return s.withoutErrors().CheckTemplate(n).Type
}

// CheckText checks a template whose result is text, or missing.
func (s Scope) CheckText(n *source.Node) *Term {
	parts, ok := s.parseTemplate(n)
	if !ok {
		return NewInvalid()
	}
	return s.joinParts(n, parts)
}

// ExtractBaseDir returns the constant prefix of a path template, up to its last slash. The template must have been
// checked.
func (s Scope) ExtractBaseDir(n *source.Node) *Term {
	parts, _ := splitTemplate(n.Text)
	var fixed, baseDir []*Term
	for _, p := range parts {
		text := s.convertToText(s.checkPart(n, p), n.PosAt(p.offset))
		if !text.isConstant() {
			break
		}
		if slash := strings.LastIndex(p.text, "/"); slash >= 0 && !p.isExpression {
			baseDir = append(slices.Clone(fixed), NewString(p.text[:slash+1]))
		}
		fixed = append(fixed, text)
		if len(fixed) == len(parts) {
			return OrZero(lift1(lift(concatenate, fixed...), func(path *Term) *Term {
				return CallFunc(stringType, "path/filepath", "Dir", path)
			}))
		}
	}
	return OrZero(lift(concatenate, baseDir...))
}

// isConstant reports whether the term is the same on every page.
func (t *Term) isConstant() bool {
	switch t.Op {
	case OpVar:
		return t.Var.Storage == Global
	case OpPage, OpLambda, OpInvalid:
		return false
	}
	return !slices.ContainsFunc(t.Args, func(arg *Term) bool { return !arg.isConstant() })
}

func (s Scope) joinParts(n *source.Node, parts []templatePart) *Term {
	texts := make([]*Term, len(parts))
	for i, p := range parts {
		texts[i] = s.convertToText(s.checkPart(n, p), n.PosAt(p.offset))
	}
	return lift(concatenate, texts...)
}

func concatenate(texts ...*Term) *Term {
	if len(texts) == 0 {
		return NewString("")
	}
	joined := texts[0]
	for _, text := range texts[1:] {
		joined = applyOperator(stringType, "+", joined, text)
	}
	return joined
}

// CheckURL checks a URL template, in which each value is escaped for its URL component.
func (s Scope) CheckURL(n *source.Node) *Term {
	parts, ok := s.parseTemplate(n)
	if !ok {
		return NewInvalid()
	}
	texts := make([]*Term, len(parts))
	escapes := make([]string, len(parts))
	for i, p := range parts {
		escapes[i] = "Value"
		if !p.isExpression || i == 0 {
			escapes[i] = "Raw"
		}
		if p.isExpression && !s.Lookup(strings.TrimSpace(p.text)).isSecret() {
			value, escape := s.parseExpression(n, p).checkURLPart()
			texts[i] = s.convertToText(s.requireForPaging(value, n.PosAt(p.offset)), n.PosAt(p.offset))
			if escape != "" {
				escapes[i] = escape
			}
			continue
		}
		texts[i] = s.checkPart(n, p)
	}
	if !slices.ContainsFunc(escapes, func(escape string) bool { return escape != "Raw" }) {
		return lift(concatenate, texts...)
	}
	return lift(func(texts ...*Term) *Term {
		escaped := make([]*Term, len(texts))
		for i, text := range texts {
			escaped[i] = CallFunc(Of(Opaque), URLPkg, escapes[i], text)
		}
		return markVariadic(CallFunc(stringType, URLPkg, "Join", escaped...))
	}, texts...)
}

// ExtractURLPrefix returns the constant prefix of a URL template, or nil if that cannot contain a complete host. The
// template must have been checked.
func (s Scope) ExtractURLPrefix(n *source.Node) *Term {
	parts, _ := splitTemplate(n.Text)
	var texts []*Term
	for _, p := range parts {
		text := NewString(p.text)
		if p.isExpression {
			text = s.Lookup(strings.TrimSpace(p.text))
			if text == nil || !text.isConstant() || text.isSecret() || text.Type.Kind != String {
				break
			}
		}
		texts = append(texts, text)
	}
	if len(texts) == 0 {
		return nil
	}
	if prefix := texts[0]; prefix.Op == OpLiteral && !strings.Contains(prefix.Name, "//") {
		return nil
	}
	if last := texts[len(texts)-1]; len(texts) < len(parts) && last.Op == OpLiteral {
		// The next value may extend the host, unless the preceding text has reached the path.
		if !strings.ContainsAny(strings.Replace(last.Name, "//", "", 1), "/?#") {
			return nil
		}
	}
	return lift(concatenate, texts...)
}
