package gen

import (
	"bytes"
	"go/format"
	"go/scanner"
	"go/token"
	"sync"

	"github.com/dave/jennifer/jen"
)

// formatter formats files one declaration at a time, because formatting is most of a build's time: only a
// declaration with a long line is formatted again, and one that several spiders inherit is formatted once.
// It is safe for concurrent use.
type formatter struct {
	declarations sync.Map // the formatted source by the unformatted one
}

// renderFile returns the formatted source of file.
func (f *formatter) renderFile(file *jen.File) ([]byte, error) {
	var unformatted bytes.Buffer
	file.NoFormat = true
	if err := file.Render(&unformatted); err != nil {
		return nil, err
	}
	sections := splitSections(unformatted.Bytes())
	source, err := format.Source(sections[0])
	if err != nil {
		return nil, err
	}
	for _, section := range sections[1:] {
		declaration, err := f.formatDeclaration(section)
		if err != nil {
			return nil, err
		}
		source = append(source, declaration...)
	}
	return source, nil
}

// formatDeclaration's result starts with a blank line, unless it is empty.
func (f *formatter) formatDeclaration(unformatted []byte) ([]byte, error) {
	const packageClause = "package p\n"
	key := packageClause + "\n" + string(unformatted)
	if cached, ok := f.declarations.Load(key); ok {
		return cached.([]byte), nil
	}
	source, err := format.Source([]byte(key))
	if err != nil {
		return nil, err
	}
	source, err = wrapLongLines(groupImports(source))
	if err != nil {
		return nil, err
	}
	f.declarations.Store(key, source[len(packageClause):])
	return source[len(packageClause):], nil
}

// splitSections splits source at each blank line that follows a top-level declaration or the package clause.
// gofmt aligns nothing across such a line.
func splitSections(source []byte) [][]byte {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var tokens scanner.Scanner
	tokens.Init(file, source, nil, 0) // formatting reports any syntax error
	var sections [][]byte
	start, depth := 0, 0
	for {
		position, kind, _ := tokens.Scan()
		switch kind {
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
		case token.SEMICOLON:
			end := file.Offset(position)
			if depth == 0 && bytes.HasPrefix(source[end:], []byte("\n\n")) {
				sections = append(sections, source[start:end])
				start = end
			}
		case token.EOF:
			return append(sections, source[start:])
		}
	}
}
