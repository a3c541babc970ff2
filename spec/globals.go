package spec

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// checkGlobals checks the params and the top-level lets. They may refer to each other in any order, because extends
// determines the order.
func (c *checker) checkGlobals() {
	c.globalScope = c.globalScope.With("spider", expr.NewString(c.spider.Name))
	c.globalScope.DefineGlobal = c.newGlobalDefiner()
	params := c.parseMapping(c.root.Get("params"), "params")
	lets := c.parseNonNullEntries(c.root.Get("let"), "let")
	c.spider.Params = make([]Param, len(params))
	var all []func() *expr.Term
	declare := func(entry source.Entry, check func(expr.Scope) (value *expr.Term, secret bool)) {
		outer := c.globalScope
		get := c.checkOnce(entry, func() *expr.Term {
			value, secret := check(c.globalScope.WithOuterBinding(entry.Name(), outer))
			v := &expr.Var{
				Name: entry.Name(), Type: value.Type, Storage: expr.Global, Secret: secret,
				InferredKind: inferLiteralKind(entry.Value),
			}
			c.spider.Globals = append(c.spider.Globals, Binding{v, value})
			return expr.RefVar(v)
		})
		c.globalScope = c.globalScope.WithLazy(entry.Name(), get)
		all = append(all, get)
	}
	for i, entry := range params {
		declare(entry, func(scope expr.Scope) (*expr.Term, bool) {
			param := &c.spider.Params[i]
			return c.checkParam(scope, entry, param), param.Secret
		})
	}
	for _, entry := range lets {
		declare(entry, func(scope expr.Scope) (*expr.Term, bool) { return c.checkLetValue(scope, entry), false })
	}
	for _, entry := range c.parseNonNullEntries(c.root.Get("cursors"), "cursors") {
		declare(entry, func(scope expr.Scope) (*expr.Term, bool) { return c.checkCursor(scope, entry), false })
	}
	for _, get := range all {
		get()
	}
}

// newGlobalDefiner returns the function for expr.Env.DefineGlobal. A value that is checked again keeps its variable.
func (c *checker) newGlobalDefiner() func(string, source.Pos, *expr.Term) *expr.Term {
	defined := map[source.Pos]*expr.Var{}
	return func(name string, at source.Pos, value *expr.Term) *expr.Term {
		if defined[at] == nil {
			defined[at] = &expr.Var{Name: name, Type: value.Type, Storage: expr.Global}
			c.spider.Globals = append(c.spider.Globals, Binding{defined[at], value})
		}
		return expr.RefVar(defined[at])
	}
}

// inferLiteralKind returns the kind that the literal of an untyped param or let looks like, or expr.Invalid.
func inferLiteralKind(n *source.Node) expr.Kind {
	if n.Has("type", "css", "xpath", "re", "json", "expr") {
		return expr.Invalid
	}
	for _, key := range []string{"const", "default"} {
		if entry, ok := n.Entry(key); ok {
			n = entry.Value
		}
	}
	return expr.InferLiteralKind(n)
}

// checkOnce returns a function that calls check on first use and caches the result. It reports a cyclic definition.
func (c *checker) checkOnce(entry source.Entry, check func() *expr.Term) func() *expr.Term {
	var value *expr.Term
	started := false
	return func() *expr.Term {
		if value == nil && started {
			c.errs.Add(entry.Key.Pos, "%s is defined in terms of itself, directly or through other values",
				entry.Name())
			return expr.NewInvalid()
		}
		if value == nil {
			started = true
			value = check()
		}
		return value
	}
}

func (c *checker) checkParam(scope expr.Scope, entry source.Entry, param *Param) *expr.Term {
	n := expandParam(entry.Value)
	c.checkKeys(n, paramSchema)
	_, hasDefault := n.Entry("default")
	*param = Param{
		Name: entry.Name(), Env: c.parseConstant(n.Get("env")),
		Description: strings.TrimSpace(c.parseText(n.Get("description"))),
		Secret:      c.parseBool(n.Get("secret")), Required: !hasDefault,
	}
	if param.Name == "" || strings.Contains(param.Name, "=") {
		c.errs.Add(entry.Key.Pos, "-a name=value cannot set a param named %q", param.Name)
	}
	target, explicit := c.parseTarget(n)
	if param.Secret {
		c.rejectKeys(n, "of a secret would be in the generated code; use env, or -a", "default")
		if !target.Type().Equal(expr.Of(expr.String)) {
			c.errs.Add(n.Get("type").Pos, "a secret must be of type string or url")
		}
	}
	var fallback *expr.Term
	if defaultNode := n.Get("default"); defaultNode != nil {
		param.Default = formatNode(defaultNode)
		fallback, target = c.checkParamDefault(scope, defaultNode, target, explicit)
	}
	if slices.Contains([]string{"text", "html", "markdown", "size", "duration", "currency", "image"}, target.Name) {
		c.errs.Add(n.Pos, "a param cannot be of type %s", target.Name)
	}
	param.Type = target.String()
	value := scope.ReadParam(param.Name, target, entry.Key.Pos)
	if fallback != nil {
		value = expr.Coalesce(value, fallback)
	}
	// At run time, an error here is a usage error that stops the crawler, so a required param is never missing.
	value = expr.WrapFieldError(value, entry.Key.Pos.String(), param.Name)
	if param.Required {
		return expr.OrZero(value)
	}
	return value
}

// formatNode returns the text of a scalar, and a list or mapping in flow style.
func formatNode(n *source.Node) string {
	var parts []string
	switch {
	case n.Is(source.List):
		for _, element := range n.Items {
			parts = append(parts, formatNode(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Is(source.Mapping):
		for _, entry := range n.Entries {
			parts = append(parts, entry.Name()+": "+formatNode(entry.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.Is(source.Scalar):
		return n.Text
	}
	return ""
}

// checkParamDefault checks a param's default. If the type is not explicit, it returns the default's type as the target.
func (c *checker) checkParamDefault(
	scope expr.Scope, n *source.Node, target expr.Target, explicit bool,
) (*expr.Term, expr.Target) {
	if explicit && !expr.HasTemplate(n) {
		if target.Name == "url" && n.Is(source.Scalar) {
			c.checkAbsoluteURL(n, n.Text)
		}
		return scope.CheckLiteral(n, target.WithoutURLResolution(), true), target
	}
	value := expr.ToPlainValue(scope.CheckData(n))
	if !explicit {
		target = expr.TargetOf(value.Type)
	}
	return scope.Convert(value, target.WithoutURLResolution(), n.Pos), target
}

// checkLets checks named values in order. Each can refer to the previous ones.
func (c *checker) checkLets(scope expr.Scope, n *source.Node) (expr.Scope, []Binding) {
	var bindings []Binding
	for _, entry := range c.parseNonNullEntries(n, "let") {
		value := c.checkLetValue(scope, entry)
		v := &expr.Var{Name: entry.Name(), Type: value.Type, InferredKind: inferLiteralKind(entry.Value)}
		scope = scope.With(v.Name, expr.RefVar(v))
		bindings = append(bindings, Binding{v, value})
	}
	return scope, bindings
}

func (c *checker) checkLetValue(scope expr.Scope, entry source.Entry) *expr.Term {
	c.rejectKeys(entry.Value, "is allowed only on an item's fields", "required", "key")
	value := c.checkValue(scope, valueContext{name: entry.Name(), label: entry.Name()}, entry.Value)
	if value == nil {
		c.errs.Add(entry.Key.Pos, "%s has no source, such as css, expr or const", entry.Name())
		return expr.NewInvalid()
	}
	value = expr.ToVariableValue(value)
	if value.MayFail && value.Type.Kind != expr.List {
		value = expr.ToOptional(value)
	}
	return expr.WrapFieldError(value, entry.Key.Pos.String(), entry.Name())
}
