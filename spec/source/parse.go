package source

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a spec. They are far above hand-written sizes, and reject a YAML bomb early.
const (
	MaxBytes   = 1 << 20
	maxNodes   = 200_000 // with aliases expanded
	maxKeys    = 20_000
	maxDepth   = 64
	maxRepairs = 20
)

// Parse parses a spec. It returns nil if a syntax error prevents further checks.
func Parse(path string, data []byte, errs *Errors) *Node {
	file := &File{Path: path}
	top := Pos{File: file, Line: 1, Col: 1}
	if len(data) > MaxBytes {
		errs.Add(top, "a spec is at most 1 MiB; keep long lists in a file, and read it with lines() or csv()")
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		errs.Add(top, "%v", err)
		return nil
	}
	// The YAML library miscounts lines that end in CR.
	file.Lines = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	if i := slices.IndexFunc(file.Lines, func(l string) bool {
		return !utf8.ValidString(l) || strings.Contains(l, "\x00")
	}); i >= 0 {
		errs.Add(Pos{File: &File{Path: path}, Line: i + 1, Col: 1},
			"this line is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	body := parseWithRepairs(file, errs)
	if body == nil {
		return nil
	}
	b := builder{file: file, errs: errs, anchors: map[string]anchor{}}
	root := b.buildNode(body, 0)
	if b.overLimit {
		return nil
	}
	return root
}

// parseWithRepairs parses file, and quotes each line that causes a syntax error, so that later errors are found too.
func parseWithRepairs(file *File, errs *Errors) ast.Node {
	repaired := map[int]bool{}
	body, failure := parseLines(file.Lines)
	for failure != nil {
		at := Pos{File: &File{Path: file.Path, Lines: slices.Clone(file.Lines)}, Line: failure.line, Col: failure.col}
		original, fixed := *failure, quoteLine(at.LineText())
		isUnfixable := failure.message == emptyMessage || failure.message == tooDeepMessage ||
			strings.HasPrefix(at.LineText(), "```")
		if fixed != strings.TrimRight(at.LineText(), " \t") && !isUnfixable && !repaired[at.Line] &&
			len(repaired) < maxRepairs {
			file.Lines[at.Line-1] = fixed
			repaired[at.Line] = true
			body, failure = parseLines(file.Lines)
		}
		if failure != nil && failure.line == at.Line {
			errs.Add(at, "%s%s", original.message, suggestSyntaxFix(original.message, at.LineText()))
			return nil
		}
		message := "YAML cannot read this value without quotes"
		if original.message == tagMessage || original.message == commentMessage {
			message = original.message
		} else if strings.Contains(original.message, "escape") {
			message = "in double quotes, YAML reads a backslash as an escape; use single quotes"
		}
		*errs = append(*errs, Error{Pos: at, Message: message, Fix: fixed})
	}
	return body
}

const (
	emptyMessage   = "the spec is empty; it needs at least start and pages"
	tooDeepMessage = "a spec nests at most 64 levels deep"
	tagMessage     = "YAML reads the ! as a tag; quote the value, or write not"
	commentMessage = "YAML reads the # as the start of a comment; quote the value"
)

func suggestSyntaxFix(message, line string) string {
	switch {
	case strings.Contains(line, "\u00a0"):
		return "; this line contains a no-break space, which YAML does not read as a space"
	case strings.Contains(message, "'\t'") || strings.Contains(message, "tab character"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.Contains(message, "not allowed in this context"):
		return "; check the indentation, and quote a value that contains a colon"
	}
	return ""
}

type syntaxError struct {
	line, col int
	message   string
}

func newSyntaxError(at *token.Token, message string) *syntaxError {
	if at == nil {
		return &syntaxError{1, 1, message}
	}
	return &syntaxError{max(at.Position.Line, 1), max(at.Position.Column, 1), message}
}

func parseLines(lines []string) (body ast.Node, failure *syntaxError) {
	// The YAML library panics on some malformed documents.
	defer func() {
		if recover() != nil {
			body, failure = nil, newSyntaxError(nil, "this is not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(strings.Join(lines, "\n"))
	if failure := checkTokens(tokens, lines); failure != nil {
		return nil, failure
	}
	file, err := parser.Parse(tokens, 0)
	if located, ok := errors.AsType[yaml.Error](err); ok {
		return nil, newSyntaxError(located.GetToken(), "invalid YAML: "+located.GetMessage())
	} else if err != nil {
		return nil, newSyntaxError(nil, "invalid YAML: "+err.Error())
	}
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil || doc.Body.Type() == ast.DirectiveType:
		case body != nil:
			return nil, newSyntaxError(doc.Start,
				"a file must contain one spider, but a second YAML document starts here")
		default:
			body = doc.Body
		}
	}
	if body == nil {
		return nil, newSyntaxError(nil, emptyMessage)
	}
	return body, nil
}

// checkTokens finds errors that the parser would report on a later line, and enforces the limits on depth and key
// count, in which the parser's time is quadratic.
func checkTokens(tokens token.Tokens, lines []string) *syntaxError {
	open, dashes, keys := 0, 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open++
		case token.SequenceEndType, token.MappingEndType:
			open--
		case token.MappingValueType:
			keys++
			if keys > maxKeys {
				return newSyntaxError(t,
					"a spec has at most 20,000 keys; keep long tables in a file, and read it with csv()")
			}
		case token.TagType:
			return newSyntaxError(t, tagMessage)
		case token.CommentType:
			if line := (Pos{File: &File{Lines: lines}, Line: t.Position.Line}).LineText(); open > 0 &&
				countOpenBrackets(t.Value) < 0 && countOpenBrackets(line) == 0 {
				return newSyntaxError(t, commentMessage)
			}
		}
		dashes++
		if t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType {
			dashes = 0
		}
		if open+dashes > maxDepth {
			return newSyntaxError(t, tooDeepMessage)
		}
	}
	return nil
}
