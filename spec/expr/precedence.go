package expr

import (
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// hasBareCoalesce reports whether n has the form a * b ?? c. The parser reads that as a * (b ?? c), unlike JavaScript
// and C#, and its tree has no trace of parentheses.
func (e expression) hasBareCoalesce(n *ast.BinaryNode) bool {
	right, ok := n.Right.(*ast.BinaryNode)
	if !ok || right.Operator != "??" || n.Operator == "??" {
		return false
	}
	tokens, _ := lexer.Lex(file.NewSource(e.part.text)) // the text has been parsed
	depth := 0
	for _, token := range tokens {
		switch {
		case token.From < n.Location().From || token.From > right.Location().From:
		case token.Is(lexer.Bracket, "("):
			depth++
		case token.Is(lexer.Bracket, ")"):
			depth--
		}
	}
	return depth == 0
}
