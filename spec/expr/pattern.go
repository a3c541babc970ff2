package expr

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/spec/source"
)

// checkPatternTemplate checks a pattern that contains params. As in a URL, a value is literal text unless it is the
// whole template or is in raw(). The pattern is compiled once, as the crawler starts.
func (s Scope) checkPatternTemplate(n *source.Node) *Term {
	parts, ok := s.parseTemplate(n)
	if !ok {
		return NewInvalid()
	}
	if last := len(parts) - 1; n.Block && !parts[last].isExpression {
		if parts[last].text = strings.TrimSuffix(parts[last].text, "\n"); parts[last].text == "" {
			parts = parts[:last]
		}
	}
	texts := make([]*Term, len(parts))
	sample := ""
	for i, p := range parts {
		texts[i] = NewString(p.text)
		if p.isExpression {
			texts[i], p.text = s.checkPatternValue(n, p, len(parts) == 1), "1"
		}
		sample += p.text
	}
	if compiled, _ := s.compileRegex(sample, n.Pos); compiled.IsInvalid() || anyInvalid(texts...) {
		return NewInvalid()
	}
	s.NeedsBacktracking = true
	text := callFallible(stringType, "CheckRegex", Coalesce(lift(concatenate, texts...), NewString(fn.NoMatch)))
	pattern := s.DefineGlobal("pattern", n.Pos, WrapFieldError(text, n.Pos.String(), "pattern"))
	return CallFunc(Of(Opaque), FnPkg, "CachedRegex", pattern)
}

func (t *Term) readsCarried() bool {
	return t.Op == OpVar && t.Var.Storage == Carried || slices.ContainsFunc(t.Args, (*Term).readsCarried)
}

func (s Scope) checkPatternValue(n *source.Node, p templatePart, isWholePattern bool) *Term {
	value, escape := s.parseExpression(n, p).checkURLPart()
	text := s.convertToText(value, n.PosAt(p.offset))
	switch {
	case value.IsInvalid():
		return value
	case value.variesByPage(nil) || value.readsCarried():
		s.Errors.Add(n.PosAt(p.offset), "a pattern is compiled once, so ${...} may contain only params and top-level "+
			"lets; for a value from the page, use re() or matches in an expression")
		return NewInvalid()
	case escape == "Segment":
		text = lift1(text, func(text *Term) *Term { return CallFunc(stringType, URLPkg, "EscapeSegment", text) })
	case escape == "Raw" || isWholePattern:
		return text
	}
	return lift1(text, func(text *Term) *Term { return CallFunc(stringType, FnPkg, "QuoteRegex", text) })
}
