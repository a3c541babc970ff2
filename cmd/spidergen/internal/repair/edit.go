package repair

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// scalarKey identifies a scalar in the files of a spec.
type scalarKey struct {
	path         string
	line, column int
	text         string
}

func newScalarKey(n *source.Node) scalarKey {
	if n.Pos.File == nil { // merging added it
		return scalarKey{}
	}
	return scalarKey{n.Pos.File.Path, n.Pos.Line, n.Pos.Col, n.Text}
}

// edits maps scalars to their new texts.
type edits map[scalarKey]string

// listEdits returns the edits that the targets' proposals need.
func listEdits(targets ...*target) edits {
	result := edits{}
	for _, t := range targets {
		if t.proposal == nil {
			continue
		}
		key, text := newScalarKey(t.node), t.proposal.selector
		language := string(expr.DetectLanguage(text))
		if t.call != "" {
			if _, isEdited := result[key]; !isEdited {
				result[key] = key.text
			}
			text = strings.ReplaceAll(result[key], t.call, language+"("+synthesis.QuoteForExpression(text)+")")
		}
		result[key] = text
		if t.key != nil && t.key.Pos.File != nil && t.key.Text != language {
			result[newScalarKey(t.key)] = language
		}
	}
	return result
}

// applyToTree changes the scalars of a parsed spec.
func (e edits) applyToTree(root *source.Node) {
	for _, n := range listScalars(root) {
		if text, ok := e[newScalarKey(n)]; ok {
			n.Text = text
		}
	}
}

func listScalars(n *source.Node) (scalars []*source.Node) {
	if n.Kind == source.Scalar {
		return []*source.Node{n}
	}
	for _, item := range n.Items {
		scalars = append(scalars, listScalars(item)...)
	}
	for _, entry := range n.Entries {
		scalars = slices.Concat(scalars, listScalars(entry.Key), listScalars(entry.Value))
	}
	return scalars
}

// File is a spec file before and after its repair.
type File struct {
	Path     string
	Old, New []byte
}

// applyToFiles returns the files with the edits applied. It writes nothing.
func (e edits) applyToFiles() (files []File, err error) {
	// From the end of a file to its start, so that each edit leaves the positions of the remaining ones valid.
	keys := slices.SortedFunc(maps.Keys(e), func(a, b scalarKey) int {
		return cmp.Or(cmp.Compare(a.path, b.path), b.line-a.line, b.column-a.column)
	})
	for i, key := range keys {
		if i == 0 || keys[i-1].path != key.path {
			content, err := os.ReadFile(key.path)
			if err != nil {
				return nil, err
			}
			files = append(files, File{key.path, content, content})
		}
		file := &files[len(files)-1]
		if file.New, err = replaceScalar(file.New, key, e[key]); err != nil {
			return nil, err
		}
	}
	return files, nil
}

var (
	lineRegexp         = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n|$)`)
	quotedScalarRegexp = regexp.MustCompile(`^(?:'(?:[^']|'')*'|"(?s:[^"\\]|\\.)*")`)

	errNotEditable = errors.New("its YAML cannot be edited in place")
)

// replaceScalar replaces one scalar in the text of a file, and keeps every other byte. It tries each way to write
// text, and takes the first with which the file parses to the expected scalars.
func replaceScalar(content []byte, key scalarKey, text string) ([]byte, error) {
	expected, ok := parseScalarTexts(content, key.path, edits{key: text})
	if !ok {
		return nil, errNotEditable
	}
	body := strings.TrimPrefix(string(content), "\uFEFF")
	lines := lineRegexp.FindAllStringIndex(body, key.line)
	if len(lines) < key.line {
		return nil, errNotEditable
	}
	line := []rune(body[lines[key.line-1][0]:lines[key.line-1][1]])
	start := len(content) - len(body) + lines[key.line-1][0] + len(string(line[:min(key.column-1, len(line))]))
	rest := string(content[start:])

	spellings := []string{
		yamlwriter.FormatInline(yamlwriter.NewString(text)),
		yamlwriter.FormatInline(&source.Node{Kind: source.Scalar, Text: text}), strconv.Quote(text),
	}
	span := quotedScalarRegexp.FindStringIndex(rest)
	if span == nil { // a plain or a block scalar, which may be folded
		words := strings.Fields(regexp.QuoteMeta(key.text))
		span = regexp.MustCompile(strings.Join(words, `\s+`)).FindStringIndex(rest)
		spellings = append(spellings, strings.TrimSpace(text))
	}
	for _, spelling := range spellings {
		if span == nil {
			break
		}
		edited := slices.Concat(content[:start+span[0]], []byte(spelling), content[start+span[1]:])
		if actual, ok := parseScalarTexts(edited, key.path, nil); ok && slices.Equal(actual, expected) {
			return edited, nil
		}
	}
	return nil, errNotEditable
}

// parseScalarTexts returns the texts of a file's scalars after e is applied, with their white space collapsed.
func parseScalarTexts(content []byte, path string, e edits) (texts []string, ok bool) {
	var errs source.Errors
	root := source.Parse(path, content, &errs)
	if root == nil || len(errs) > 0 {
		return nil, false
	}
	e.applyToTree(root)
	for _, n := range listScalars(root) {
		texts = append(texts, synthesis.CollapseSpace(n.Text))
	}
	return texts, true
}

// WriteFiles saves the repaired files. It keeps their permissions, and writes through a symbolic link.
func (r *Report) WriteFiles() error {
	for _, file := range r.Files {
		path, err := filepath.EvalSymlinks(file.Path)
		if err != nil {
			return err
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		err = atomicfile.Write(path, atomicfile.Options{Perm: info.Mode().Perm()}, func(f *os.File) error {
			_, err := f.Write(file.New)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
