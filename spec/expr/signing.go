package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/spidergen/spidergen/runtime/fn"
)

// This file checks the functions that sign a request.

func (c *call) checkHMAC() *Term {
	algorithm := "sha256"
	if len(c.args) == 3 {
		var ok bool
		if algorithm, ok = c.expectStringLiteral(2, "the algorithm"); !ok {
			return NewInvalid()
		}
	}
	if choices := fn.ListHMACAlgorithms(); !slices.Contains(choices, algorithm) {
		c.Errors.AddUnknown(c.pos(c.args[2]), "algorithm", algorithm, choices)
		return NewInvalid()
	}
	return lift(func(args ...*Term) *Term {
		return CallFunc(Of(Bytes), FnPkg, "HMAC", args[0], args[1], NewString(algorithm))
	}, c.checkHMACInput(c.args[0]), c.checkHMACInput(c.args[1]))
}

// checkHMACInput checks text that may be a secret, or a concatenation with one, as in "AWS4" + secret_key. No other
// operation gets the secret's value, so neither a result nor an error message can contain it.
func (c *call) checkHMACInput(node ast.Node) *Term {
	if !c.containsSecretOperand(node) {
		return c.convertToText(c.checkNode(node), c.pos(node))
	}
	if sum, ok := node.(*ast.BinaryNode); ok {
		return lift(concatenate, c.checkHMACInput(sum.Left), c.checkHMACInput(sum.Right))
	}
	return CallPageMethod(stringType, "FillSecrets", c.Lookup(node.(*ast.IdentifierNode).Value))
}

func (c *call) containsSecretOperand(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.Lookup(n.Value).isSecret()
	case *ast.BinaryNode:
		return n.Operator == "+" && (c.containsSecretOperand(n.Left) || c.containsSecretOperand(n.Right))
	}
	return false
}

func (c *call) checkHex() *Term {
	if t := c.checkArg(0); t.Type.Kind == Int {
		return lift1(t, func(n *Term) *Term { return CallFunc(stringType, FnPkg, "HexInt", n) })
	}
	return newEncodingCheck("Hex")(c)
}
