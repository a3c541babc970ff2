package gen

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"slices"
)

// maxLineWidth is the line length in bytes above which a line is wrapped.
const maxLineWidth = 120

// wrapLongLines breaks the argument lists, literals and operator chains of long lines, which gofmt
// never does. Each pass breaks the outermost construct of each long line.
func wrapLongLines(source []byte) ([]byte, error) {
	for {
		longLines := findLongLines(source)
		if len(longLines) == 0 {
			return source, nil
		}
		fileSet := token.NewFileSet()
		file, err := parser.ParseFile(fileSet, "", source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		w := lineWrapper{file: fileSet.File(file.Pos()), longLines: longLines, insertions: map[token.Pos]string{}}
		ast.Inspect(file, w.visitNode)
		if len(w.insertions) == 0 {
			return source, nil
		}
		wrapped, err := format.Source(w.applyInsertions(source))
		if err != nil || bytes.Equal(wrapped, source) {
			return wrapped, err
		}
		source = wrapped
	}
}

func findLongLines(source []byte) map[int]bool {
	longLines := map[int]bool{}
	for i, line := range bytes.Split(source, []byte("\n")) {
		if len(line) > maxLineWidth {
			longLines[i+1] = true
		}
	}
	return longLines
}

type lineWrapper struct {
	file *token.File
	// longLines has the numbers of the long lines that this pass has not broken yet.
	longLines  map[int]bool
	insertions map[token.Pos]string
}

// bracketedList is a list of arguments, parameters, literal elements or statements.
type bracketedList struct {
	open, close token.Pos
	elements    []ast.Node
	// terminator follows the last element once the list is broken.
	terminator string
}

func newBracketedList[N ast.Node](open, close token.Pos, elements []N, terminator string) bracketedList {
	list := bracketedList{open: open, close: close, terminator: terminator}
	for _, element := range elements {
		list.elements = append(list.elements, element)
	}
	return list
}

// findList returns the list of node. The list has no elements if node cannot be broken.
func findList(node ast.Node) bracketedList {
	switch node := node.(type) {
	case *ast.CallExpr:
		return newBracketedList(node.Lparen, node.Rparen, node.Args, ",")
	case *ast.CompositeLit:
		return newBracketedList(node.Lbrace, node.Rbrace, node.Elts, ",")
	case *ast.FuncType:
		return newBracketedList(node.Params.Opening, node.Params.Closing, node.Params.List, ",")
	case *ast.FuncLit:
		return newBracketedList(node.Body.Lbrace, node.Body.Rbrace, node.Body.List, "")
	}
	return bracketedList{}
}

func (w *lineWrapper) visitNode(node ast.Node) bool {
	if chain, ok := node.(*ast.BinaryExpr); ok {
		w.breakOperatorChain(chain)
	} else if w.crossesLimit(findList(node)) {
		w.breakList(findList(w.preferLastArgument(node)))
	}
	return true
}

// crossesLimit reports whether list starts within the limit on a long line and ends beyond it.
func (w *lineWrapper) crossesLimit(list bracketedList) bool {
	if len(list.elements) == 0 {
		return false
	}
	if _, isLiteral := list.elements[0].(*ast.BasicLit); isLiteral && len(list.elements) == 1 {
		return false
	}
	const trailingWidth = len(")), ")
	start, end := w.file.Position(list.open), w.file.Position(list.close)
	return w.longLines[start.Line] && w.file.Line(list.elements[0].Pos()) == start.Line &&
		start.Column <= maxLineWidth && (end.Line > start.Line || end.Column+trailingWidth > maxLineWidth)
}

// preferLastArgument returns the last argument of a call if breaking it is enough, as in f(a, T{...})
// or f(g(...)). Otherwise it returns node.
func (w *lineWrapper) preferLastArgument(node ast.Node) ast.Node {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return node
	}
	last := call.Args[len(call.Args)-1]
	if _, isCall := last.(*ast.CallExpr); isCall && len(call.Args) > 1 || !w.crossesLimit(findList(last)) {
		return node
	}
	return w.preferLastArgument(last)
}

// breakList puts each element of list, and the closing bracket, at the start of a line.
func (w *lineWrapper) breakList(list bracketedList) {
	delete(w.longLines, w.file.Line(list.open))
	previousEnd := list.open
	for _, element := range list.elements {
		if w.file.Line(element.Pos()) == w.file.Line(previousEnd) {
			w.insertions[element.Pos()] = "\n"
		}
		previousEnd = element.End()
	}
	if w.file.Line(list.close) == w.file.Line(previousEnd) {
		w.insertions[list.close] = list.terminator + "\n"
	}
}

// breakOperatorChain starts a new line before each operand of a + b + c that would end beyond the limit.
func (w *lineWrapper) breakOperatorChain(chain *ast.BinaryExpr) {
	line := w.file.Line(chain.Pos())
	if !w.longLines[line] {
		return
	}
	var operands []ast.Expr // all but the first, in reverse order
	for link, ok := chain, true; ok && link.Op == chain.Op; link, ok = link.X.(*ast.BinaryExpr) {
		operands = append(operands, link.Y)
	}
	const marginWidth = 10 // for the indentation and the trailing operator
	lineStart := w.file.LineStart(line)
	for _, operand := range slices.Backward(operands) {
		if w.file.Line(operand.Pos()) == line && int(operand.End()-lineStart)+marginWidth > maxLineWidth {
			w.insertions[operand.Pos()] = "\n"
			lineStart = operand.Pos()
			delete(w.longLines, line)
		}
	}
}

func (w *lineWrapper) applyInsertions(source []byte) []byte {
	var edited []byte
	copied := 0
	for _, position := range slices.Sorted(maps.Keys(w.insertions)) {
		offset := w.file.Offset(position)
		edited = append(edited, source[copied:offset]...)
		edited = append(edited, w.insertions[position]...)
		copied = offset
	}
	return append(edited, source[copied:]...)
}
