package expr

import "github.com/expr-lang/expr/ast"

// This file checks the functions that read structured data and text from markup.

// HydrationPkg decodes the data of JavaScript frameworks.
const HydrationPkg = DomPkg + "/hydration"

func (c *call) checkJSONLD() *Term {
	var node *Term
	if from := c.checkInput(); from != nil {
		node = OrZero(c.convertToNode(firstMatch(from), c.pos(c.node)))
	} else {
		node = c.ReadMarkup(c.pos(c.node))
		if c.Current == nil && c.Doc != nil {
			c.Doc.selectors.ReadsJSONLD = true
		}
	}
	return lift1(c.expectArg(c.lastIndex(), stringType), func(typ *Term) *Term {
		return callFallible(ListOf(jsonType), "JSONLD", node, typ)
	})
}

// selectInPage applies a CSS selector to the document root, even under each.
func (c *call) selectInPage(css string) *Term {
	scope := c.Scope
	scope.Current = nil
	return scope.applySelector(newSelector(css, c.pos(c.node), CSS), nil)
}

func (c *call) checkNextData() *Term {
	scripts := asList(c.selectInPage("script:not([src])"))
	return markFallible(CallFunc(jsonType, HydrationPkg, "ReadNext", RefPage(), scripts))
}

func (c *call) checkNuxtData() *Term {
	script := ToPlainValue(c.selectInPage("script#__NUXT_DATA__, script[data-nuxt-data]"))
	return markFallible(CallFunc(jsonType, HydrationPkg, "ReadNuxt", RefPage(), script))
}

func (c *call) checkText() *Term {
	t := firstMatch(c.checkArg(0))
	if t.Type.Kind == Node {
		return extractNodeText(lift1(t, func(node *Term) *Term { return CallMethod(Of(Node), node, "AsHTML") }))
	}
	return extractNodeText(c.convertToNode(t, c.pos(c.args[0])))
}

func (c *call) checkTable() *Term {
	var hasHeader *Term
	if options, ok := c.args[c.lastIndex()].(*ast.MapNode); ok && len(c.args) > 1 {
		hasHeader = c.checkTableOptions(options)
		c.args = c.args[:c.lastIndex()]
	} else if len(c.args) == 3 {
		return c.reportErrorAt(c.args[2], "the last argument of table must be {header: true} or {header: false}")
	}
	tables := c.checkArg(c.lastIndex())
	if tables.Op == OpLiteral && tables.Type.Kind == String {
		tables = c.applySelector(newSelector(tables.Name, c.pos(c.args[c.lastIndex()]), Bare), c.checkInput())
	}
	if tables.Type.Kind == Node {
		tables = newTypedList(Of(Node), tables)
	}
	if !tables.IsInvalid() && !tables.Type.Equal(nodesType) {
		return c.reportError("table takes a CSS or XPath selector of a table")
	}
	if hasHeader != nil {
		return CallFunc(ListOf(MapOf(stringType)), DomPkg, "TableWithHeader", OrZero(asList(tables)), hasHeader)
	}
	return CallFunc(ListOf(MapOf(stringType)), DomPkg, "Table", OrZero(asList(tables)))
}

// checkTableOptions returns the value of the option header, or nil.
func (c *call) checkTableOptions(options *ast.MapNode) (hasHeader *Term) {
	for _, node := range options.Pairs {
		pair := node.(*ast.PairNode)
		if key, ok := pair.Key.(*ast.StringNode); !ok || key.Value != "header" {
			return c.reportErrorAt(pair.Value, "unknown option %s; table has only the option header", pair.Key)
		}
		hasHeader = c.convertToCondition(c.checkNode(pair.Value), c.pos(pair.Value))
	}
	return hasHeader
}
