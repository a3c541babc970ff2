package spec

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/tool/schedule"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
	"github.com/spidergen/spidergen/spec/source"
)

// checker converts the YAML tree of one spec to a Spider.
type checker struct {
	root   *source.Node
	errs   *source.Errors
	spider *Spider
	// globalScope is the scope of the params and the top-level lets.
	globalScope expr.Scope

	typeNames goname.Set
	items     []*itemDecl
	fields    map[*expr.Field]*fieldDecl

	pages []*pageDecl
	// pendingPages holds the reachable pages that are not checked yet.
	pendingPages []*pageDecl
	routes       []route
	// specURLs holds the URLs that appear in the spec.
	specURLs []*expr.Term
	// ruleReads records the document reads of rules and sessions, which apply to every page.
	ruleReads        expr.Document
	firstEntryByLine map[string]source.Pos
	// tracing instruments each field to report the step at which its value became missing.
	tracing bool
	// isInferringTypes is true in a check that only finds the types of the fields, and leaves out the cursors.
	isInferringTypes bool
	// hasUnknownKey holds the mappings that have an unknown key, which may be a misspelling of a required one.
	hasUnknownKey map[*source.Node]bool
	// routeMayBeHidden is true if an error may have hidden a route to a page.
	routeMayBeHidden bool
}

func checkSpec(file string, root *source.Node, errs *source.Errors) *Spider {
	return newChecker(file, root, errs).checkSpider()
}

func newChecker(file string, root *source.Node, errs *source.Errors) *checker {
	return &checker{
		root: root, errs: errs, spider: &Spider{File: file, root: root},
		globalScope: expr.Scope{Env: &expr.Env{Errors: errs}},
		typeNames:   goname.Set{}, fields: map[*expr.Field]*fieldDecl{}, firstEntryByLine: map[string]source.Pos{},
		hasUnknownKey: map[*source.Node]bool{},
	}
}

func (c *checker) checkSpider() *Spider {
	c.checkKeys(c.root, spiderSchema)
	c.checkHeader()
	c.checkHooks()
	c.checkGlobals()
	c.declareItems()
	c.declarePages()

	c.checkStart()
	c.checkSessions()
	c.checkRules()
	c.checkPages()
	c.checkRoutes()

	c.checkUnemittedItems()
	c.checkPipeline()
	c.checkFieldsAssigned()

	c.checkAllowedDomains()
	c.checkOutputs()
	c.checkExpect()
	c.checkNotify()
	c.checkSettings()
	c.spider.NeedsBacktracking = c.globalScope.NeedsBacktracking
	slices.Sort(c.spider.Backends)
	c.spider.Backends = slices.Compact(c.spider.Backends)
	return c.spider
}

var (
	spiderNamePattern = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	// reservedNames are directory names that have a meaning to Go or to spidergen.
	reservedNames = []string{"cmd", "spiders", "internal", "vendor", "testdata"}
)

func (c *checker) checkHeader() {
	s, root := c.spider, c.root
	s.Name = strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File))
	if root.Has("name") {
		s.Name = c.parseText(root.Get("name"))
	}
	if slices.Contains(reservedNames, strings.ToLower(s.Name)) || !spiderNamePattern.MatchString(s.Name) ||
		module.CheckImportPath(s.Name) != nil || strings.HasSuffix(s.Name, ".go") {
		c.errs.Add(findNamePos(root),
			"%q is not a valid Go package directory name; use a name of ASCII letters, digits, - and _, other than %s",
			s.Name, strings.Join(reservedNames, ", "))
	}
	s.Description = strings.TrimSpace(c.parseText(root.Get("description")))
	s.Locale = c.parseValidated(root.Get("locale"), fn.CheckLocale)
	s.Timezone = c.parseValidated(root.Get("timezone"), fn.CheckTimezone)
	s.Schedule = c.parseValidated(root.Get("schedule"), func(text string) error {
		_, err := schedule.Parse(text)
		return err
	})
	c.globalScope.ParseOptions = fn.ParseOptions{Locale: s.Locale, Timezone: s.Timezone}
	for _, entry := range c.parseNonNullEntries(root.Get("namespaces"), "namespaces") {
		c.globalScope.Namespaces = append(c.globalScope.Namespaces,
			dom.Namespace{Prefix: entry.Name(), URI: c.parseConstant(entry.Value)})
	}
}

func findNamePos(root *source.Node) source.Pos {
	if name := root.Get("name"); name != nil {
		return name.Pos
	}
	return root.Pos
}

// parseValidated returns the text of n if validate accepts it. Otherwise it reports the error and returns "".
func (c *checker) parseValidated(n *source.Node, check func(string) error) string {
	text := c.parseConstant(n)
	if !n.Is(source.Scalar) {
		return ""
	}
	if err := check(text); err != nil {
		c.errs.Add(n.Pos, "%v", err)
		return ""
	}
	return text
}

// checkText checks a template. A missing result becomes "". It returns nil if n is nil.
func (c *checker) checkText(scope expr.Scope, n *source.Node, label string) *expr.Term {
	if n == nil {
		return nil
	}
	return expr.OrZero(expr.WrapFieldError(scope.CheckText(n), n.Pos.String(), label))
}

// checkInt checks an integer expression, whose result may be missing. It returns nil if n is nil.
func (c *checker) checkInt(scope expr.Scope, n *source.Node, label string) *expr.Term {
	if n == nil {
		return nil
	}
	return expr.WrapFieldError(scope.ExpectType(scope.CheckExpression(n), expr.Of(expr.Int), n.Pos), n.Pos.String(),
		label)
}

// checkCount checks a non-negative integer expression. A missing result becomes 0. It returns nil if n is nil.
func (c *checker) checkCount(scope expr.Scope, n *source.Node, label string) *expr.Term {
	count := c.checkInt(scope, n, label)
	if count == nil {
		return nil
	}
	if count.Op == expr.OpLiteral && strings.HasPrefix(count.Name, "-") {
		c.errs.Add(n.Pos, "%s cannot be negative", label)
	}
	return expr.OrZero(count)
}

var domainPattern = regexp.MustCompile(`^(\*|\[?[0-9A-Fa-f:.]+\]?|\.?[^\s/:*?#@]+(:\d+)?)$`)

// checkDomains checks a list of templates that evaluate to domain names.
func (c *checker) checkDomains(scope expr.Scope, n *source.Node, label string) *expr.Term {
	if n == nil {
		return nil
	}
	for _, element := range n.Elements() {
		if element.Is(source.Scalar) && !expr.IsTemplate(element.Text) && !domainPattern.MatchString(element.Text) {
			c.errs.Add(element.Pos,
				"%q is not a domain; expected a name such as example.com, which includes its subdomains", element.Text)
		}
	}
	return expr.WrapFieldError(scope.CheckTexts(n), n.Pos.String(), label)
}

func (c *checker) checkAllowedDomains() {
	c.spider.AllowedDomains = c.checkDomains(c.globalScope, c.root.Get("allowed_domains"), "allowed_domains")
	if c.spider.AllowedDomains == nil && len(c.specURLs) > 0 {
		c.spider.SpecURLs = expr.ConcatTexts(c.specURLs...)
	}
}
