package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// LoadMerged returns the spider's YAML tree with all that it extends merged in. Saved under any name in the spider's
// directory, it produces the same crawler.
func LoadMerged(spider *Spider) (*source.Node, error) {
	data, err := os.ReadFile(spider.File)
	if err != nil {
		return nil, err
	}
	var errs Errors
	root := parseWithExtends(spider.File, data, nil, &errs)
	if err := errs.Err(); err != nil {
		return nil, err
	}
	root = replaceBareKeys(omitKeys(root, "name", "extends"))
	if hooks := root.Get("hooks"); hooks != nil && hooks.Pos.File.Path != spider.File {
		hooks.Text = makeRelativePath(filepath.Dir(spider.File), spider.HooksDir)
		hooks.Plain = false
	}
	name := source.Entry{Key: newPlainScalar("name"), Value: newPlainScalar(spider.Name)}
	root.Plain = false
	root.Entries = slices.Insert(root.Entries, 0, name)
	return root, nil
}

func newPlainScalar(text string) *source.Node {
	return &source.Node{Kind: source.Scalar, Text: text, Plain: true}
}

// makeRelativePath returns the slash-separated path of target relative to dir, or target if there is no relative path.
func makeRelativePath(dir, target string) string {
	if relative, err := filepath.Rel(dir, target); err == nil {
		target = relative
	}
	return filepath.ToSlash(target)
}

// replaceBareKeys copies a tree and replaces each bareKey, which merging introduces, by a key that is valid in a spec.
func replaceBareKeys(n *source.Node) *source.Node {
	bare := n.Get(bareKey)
	if bare != nil && len(n.Entries) == 1 {
		return bare
	}
	out := *n
	out.Items, out.Entries = nil, nil
	for _, item := range n.Items {
		out.Items = append(out.Items, replaceBareKeys(item))
	}
	if bare != nil {
		key, value := convertBareToStep(bare, n.Get("expr"))
		out.Plain = true
		out.Entries = []source.Entry{{Key: newPlainScalar(key), Value: value}}
		n = omitKeys(n, bareKey, key)
	}
	for _, entry := range n.Entries {
		out.Entries = append(out.Entries, source.Entry{Key: entry.Key, Value: replaceBareKeys(entry.Value)})
	}
	return &out
}

// convertBareToStep converts a bare value to a step. A template becomes an expr step that includes the expr step
// computed, if any.
func convertBareToStep(bare, computed *source.Node) (key string, value *source.Node) {
	if !expr.IsTemplate(bare.Text) {
		return string(expr.DetectLanguage(bare.Text)), bare
	}
	text := convertToExpression(bare.Text)
	if computed != nil {
		after := strings.TrimSpace(computed.Text)
		if strings.HasPrefix(after, "${") {
			after = convertToExpression(after)
		}
		text = "let it = " + text + "; " + after
	}
	return "expr", newPlainScalar(text)
}

func convertToExpression(template string) string {
	var expressions, terms []string
	const mark = "\x00"
	literals := strings.Split(expr.ReplaceExpressions(template, func(expression string) string {
		expressions = append(expressions, strings.TrimSpace(expression))
		return mark
	}), mark)
	if len(expressions) == 1 && cmp.Or(literals...) == "" {
		return expressions[0]
	}
	for i, literal := range literals {
		if literal != "" {
			terms = append(terms, strconv.Quote(literal))
		}
		if i < len(expressions) {
			terms = append(terms, "string("+expressions[i]+")")
		}
	}
	return strings.Join(terms, " + ")
}
