package expr

import "github.com/spidergen/spidergen/spec/source"

// This file checks the functions and formats whose packages a crawler links only if its spec uses them.

// The import paths of the packages under runtime/document.
const (
	ArticlePkg = Runtime + "document/article"
	ChunksPkg  = Runtime + "document/chunks"
	ICSPkg     = Runtime + "document/ics"
	PDFPkg     = Runtime + "document/pdf"
	XLSXPkg    = Runtime + "document/xlsx"
)

func (c *call) checkArticle() *Term {
	var page *Term
	if len(c.args) == 1 {
		page = OrZero(c.convertToNode(firstMatch(c.checkArg(0)), c.pos(c.args[0])))
	} else if page = c.ReadMarkup(c.pos(c.node)); c.Doc != nil && c.Current == nil {
		c.Doc.RecordFullRead()
	}
	all := CallFunc(nodesType, ArticlePkg, "Extract", page)
	return newSelection(all, CallFunc(Of(Node).AsOptional(), FnPkg, "First", all))
}

func (c *call) checkChunks() *Term {
	text := firstMatch(c.checkArg(0))
	if text.Type.Kind == Node {
		text = lift1(text, toMarkdown)
	}
	text = OrZero(c.expectAt(text, stringType, c.args[0]))
	maxLength := c.expectArg(1, intType)
	if maxLength.Op == OpLiteral && (maxLength.Name == "0" || maxLength.Name[0] == '-') {
		return c.reportErrorAt(c.args[1], "max_length is %s, expected at least 1", maxLength.Name)
	}
	return lift1(maxLength, func(maxLength *Term) *Term {
		return markFallible(CallFunc(ListOf(stringType), ChunksPkg, "Split", RefPage(), text, maxLength))
	})
}

// convertWithAbsoluteLinks converts a node, or HTML text, to a target that has AbsoluteLinks.
func (s Scope) convertWithAbsoluteLinks(t *Term, target Target, at source.Pos) *Term {
	target.AbsoluteLinks = false
	node := lift1(s.convertToNode(t, at), func(node *Term) *Term {
		return CallPageMethod(Of(Node), "ResolveLinks", node)
	})
	return convertScalar(node, target)
}
