package expr

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/spec/source"
)

// Env is the state that all the expressions of one spec share.
type Env struct {
	Errors *source.Errors
	Hooks  map[string]*Hook
	// HooksFailed is true if loading the hooks failed. That error has been reported.
	HooksFailed bool
	// ParseOptions is the spec's locale and time zone.
	ParseOptions fn.ParseOptions
	Namespaces   []dom.Namespace
	// SessionKeys lists the names that pages store in a session with keep.
	SessionKeys []string
	// NeedsBacktracking is set when a regular expression may need the backtracking engine.
	NeedsBacktracking bool
	// DefineGlobal returns a variable whose value is computed once, as the crawler starts. at identifies it.
	DefineGlobal func(name string, at source.Pos, value *Term) *Term
}

// Scope holds the variables and the context of an expression. It is immutable: the With methods return a copy.
type Scope struct {
	*Env
	// Doc records the reads of the response. It is nil if there is no response.
	Doc *Document
	// Current is the element of the innermost each. If it is nil, selectors run from the document root.
	Current *Term
	// AllowSecrets is true if a template may contain a secret.
	AllowSecrets bool
	// AllowFiles is true if lines() and csv() may be called.
	AllowFiles bool
	// AllowUnknownVariables treats every unknown variable as missing. It is set for an item that no page emits.
	AllowUnknownVariables bool
	// AllowAnyTag accepts any tag name in a bare selector. It is set if the page's format is unknown.
	AllowAnyTag bool
	// HasFallback is true on the left of ?? and in a value with a default, where a column may be absent.
	HasFallback bool
	// Change is set after `only: changed`.
	Change *Change
	// OnUnknown, if non-nil, is called for each unknown variable.
	OnUnknown func(name string)
	// RequireValue is set in paginate. It receives each optional value of a template, and returns a variable that is
	// checked for nil before the request is built.
	RequireValue func(name string, value *Term, at source.Pos) *Var

	vars       *binding
	hasRequest bool
	// loopElement is the element of the innermost each, whose index is the variable index.
	loopElement *Var
	// inGroup is true under split_at, whose groups are not part of the page's tree.
	inGroup bool
	// pageNumber is set in paginate. It returns the number of the page before the requested one.
	pageNumber func() *Term
}

type binding struct {
	outer *binding
	name  string
	value func() *Term
}

// With adds a variable.
func (s Scope) With(name string, value *Term) Scope {
	return s.WithLazy(name, func() *Term { return value })
}

// WithLazy adds a variable whose value function is called at each use.
func (s Scope) WithLazy(name string, value func() *Term) Scope {
	s.vars = &binding{s.vars, name, value}
	return s
}

// WithOuterBinding resolves name in outer, so that a definition does not refer to itself.
func (s Scope) WithOuterBinding(name string, outer Scope) Scope {
	return s.WithLazy(name, func() *Term { return outer.Lookup(name) })
}

// WithElement sets the current node and the variable it to element.
func (s Scope) WithElement(element *Var) Scope {
	s.Current = RefVar(element)
	return s.With("it", s.Current)
}

// WithSecrets returns a scope that allows secrets, for request data, outputs and settings.
func (s Scope) WithSecrets() Scope {
	s.AllowSecrets = true
	return s
}

// withoutErrors returns a scope that discards errors.
func (s Scope) withoutErrors() Scope {
	env := *s.Env
	env.Errors = &source.Errors{}
	s.Env = &env
	s.OnUnknown = nil
	return s
}

// Lookup returns the innermost variable of that name, or nil.
func (s Scope) Lookup(name string) *Term {
	for b := s.vars; b != nil; b = b.outer {
		if b.name != name {
			continue
		}
		if value := b.value(); value != nil {
			return value
		}
		break
	}
	if name == "index" && s.loopElement != nil {
		return s.loopElement.readIndex()
	}
	return nil
}

// Has reports whether there is a variable of that name. Unlike Lookup, it does not count as a use.
func (s Scope) Has(name string) bool {
	for b := s.vars; b != nil; b = b.outer {
		if b.name == name {
			return true
		}
	}
	return false
}

func (s Scope) listNames() []string {
	var names []string
	for b := s.vars; b != nil; b = b.outer {
		names = append(names, b.name)
	}
	if s.loopElement != nil {
		names = append(names, "index")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ResolveVariable returns a variable's value, and reports one that is unknown or secret.
func (s Scope) ResolveVariable(name string, at source.Pos) *Term {
	switch value := s.Lookup(name); {
	case value == nil && s.AllowUnknownVariables:
		return NewMissing(jsonType)
	case value == nil && s.Doc == nil && slices.Contains(responseNames, name):
		s.Errors.Add(at, "there is no response here, so %s is not defined", name)
	case value == nil && name == "index" && s.OnUnknown == nil:
		s.Errors.Add(at, "index is defined only under each; in a predicate, write #index")
	case value == nil:
		if s.OnUnknown != nil {
			s.OnUnknown(name)
		}
		if name == ChangeName {
			s.Errors.Add(at, "change.kind and change.old are defined after the step `only: changed`, "+
				"in pipelines and notify, unless start has a queue")
			break
		}
		s.Errors.AddUnknown(at, "variable", name, s.listNames())
	case value.isSecret():
		s.Errors.Add(at, "the secret %s is allowed only as a whole ${%[1]s} in request data, an output or a setting, "+
			"and in hmac()", name)
	default:
		return value
	}
	return NewInvalid()
}

func (t *Term) isSecret() bool { return t != nil && t.Op == OpVar && t.Var.Secret }

// ResolveIfDefined is like ResolveVariable, but returns nil without an error if name is not defined.
func (s Scope) ResolveIfDefined(name string, at source.Pos) *Term {
	if s.Lookup(name) == nil {
		return nil
	}
	return s.ResolveVariable(name, at)
}

var responseNames = []string{"url", "status", "depth", "page_number", "body"}

// WithRequest adds the variables of the current request.
func (s Scope) WithRequest() Scope {
	s.hasRequest = true
	for _, name := range responseNames {
		if name != "body" && !s.isShadowed(name) {
			s = s.With(name, s.readResponseVariable(name))
		}
	}
	return s
}

// WithResponse adds a response and its variables.
func (s Scope) WithResponse(doc *Document) Scope {
	s.Doc = doc
	s.Current = nil
	if s.isShadowed("body") {
		return s.WithRequest()
	}
	return s.WithRequest().WithLazy("body", func() *Term { return s.readResponseVariable("body") })
}

// WithPageNumber redefines page_number and response.page_number. number is called at each use.
func (s Scope) WithPageNumber(number func() *Term) Scope {
	s.pageNumber = number
	return s.WithLazy("page_number", number)
}

// isShadowed reports whether a param or a let shadows the response variable name, which remains available as
// response.name. url is never shadowed: such a param is a start URL, and on a page url is the page's URL.
func (s Scope) isShadowed(name string) bool { return name != "url" && s.Has(name) }

func (s Scope) readResponseVariable(name string) *Term {
	switch name {
	case "url":
		return CallPageMethod(stringType, "URL")
	case "status":
		return CallPageMethod(intType, "Status")
	case "depth":
		return CallPageMethod(intType, "Depth")
	case "page_number":
		if s.pageNumber != nil {
			return s.pageNumber()
		}
		return CallPageMethod(intType, "Number")
	}
	if s.Doc.Format == "bytes" {
		s.Doc.ReadCount++
		return CallPageMethod(Of(Bytes), "Bytes")
	}
	return s.ReadBody()
}
