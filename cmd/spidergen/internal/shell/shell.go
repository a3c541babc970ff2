// Package shell evaluates selectors and expressions on one document. A selector runs in this
// process, on the runtime's selector engine. An expression is compiled as part of a spider.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	_ "github.com/spidergen/spidergen/runtime/regex/backtrack" // for lookaround in XPath's re:test
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// Help describes the accepted input.
const Help = `h3 a::attr(href)            CSS: the text of each match
//th[.='UPC']/../td         XPath
$.books[*].title            JSONPath
decimal(css(".price")) * 2  an expression; in ${...} it is never parsed as a selector
:html SELECTOR              the markup of each match
:help, :quit
`

// Shell evaluates input lines on a response.
type Shell struct {
	Sample *replay.Sample
	// Format is the value of a page's parse key, since csv and jsonl cannot be detected from the body.
	Format string
	// SpecFile, if set, provides the params, lets, hooks and locale of expressions.
	SpecFile string
	Params   map[string]string
	// MaxMatches limits the number of matches printed. Zero means no limit.
	MaxMatches int
	Out, Notes io.Writer

	getDocument func() (*dom.Document, error)
	getJSON     func() (jsonv.Value, error)
}

func (s *Shell) newPage() *fetchpage.Page {
	r := s.Sample.Response
	return &fetchpage.Page{Header: map[string][]string{"Content-Type": {r.Headers["Content-Type"]}}, Body: r.Body}
}

func (s *Shell) isXML() bool {
	return s.Format == "xml" || s.Format == "" && s.newPage().Kind() == dom.XML
}

func (s *Shell) parseMarkup() (*dom.Document, error) {
	page := s.newPage()
	if s.isXML() {
		return dom.ParseXML(page.Body, page.ContentType())
	}
	return dom.ParseHTML(page.Body, page.ContentType(), nil)
}

func (s *Shell) parseJSON() (jsonv.Value, error) {
	text := string(s.newPage().DecodeBody())
	records := jsonv.ReadLines(strings.NewReader(text))
	if s.Format == "csv" {
		records = fetchpage.ReadCSV(strings.NewReader(text))
	} else if s.Format != "jsonl" {
		v, err := jsonv.ParseLoose(text)
		if err != nil {
			err = fmt.Errorf(`%w; for JSON in a page, try css("script") | json("$")`, err)
		}
		return v, err
	}
	var values []jsonv.Value
	for record, err := range records {
		if err != nil {
			return jsonv.Value{}, err
		}
		values = append(values, record)
	}
	return jsonv.Array(values...), nil
}

// Evaluate prints the result of one input line.
func (s *Shell) Evaluate(line string) error {
	if s.getDocument == nil {
		s.getDocument, s.getJSON = sync.OnceValues(s.parseMarkup), sync.OnceValues(s.parseJSON)
	}
	if selector, ok := strings.CutPrefix(line, ":html "); ok {
		nodes, _, err := s.selectNodes(strings.TrimSpace(selector))
		if err != nil {
			return err
		}
		return printMatches(s, nodes, func(n dom.Node) string { return replaceControlCharacters(n.HTML()) })
	}
	switch {
	case line == ":help":
		_, err := io.WriteString(s.Out, Help)
		return err
	case strings.HasPrefix(line, "${"):
		return s.evaluateExpression(line)
	case expr.DetectLanguage(line) == expr.JSONPath:
		return s.selectJSON(line)
	}
	nodes, selector, selectorErr := s.selectNodes(line)
	switch {
	case selectorErr == nil:
		// A word that is not an HTML tag and matches nothing may be a variable.
		_, hasUnknownTag := selector.FindUnknownTag()
		if !hasUnknownTag || len(nodes) > 0 || s.isXML() && !strings.Contains(line, "_") {
			return printMatches(s, nodes, func(n dom.Node) string { return replaceControlCharacters(n.Text()) })
		}
	case strings.ContainsAny(line[:1], "/.@#:>") || xpathCall.MatchString(line):
		return selectorErr
	}
	err := s.evaluateExpression(line)
	_, isSpecError := errors.AsType[spec.Errors](err)
	if isSpecError && selectorErr != nil && !strings.ContainsAny(line, `("`) {
		return fmt.Errorf("%w\nas an expression: %v", selectorErr, err)
	}
	return err
}

// xpathCall matches count(//a), which a spec would write under the key xpath.
var xpathCall = regexp.MustCompile(`^[a-z-]+\(\(*\.?/`)

func (s *Shell) selectNodes(text string) ([]dom.Node, *dom.Selector, error) {
	compile, language := dom.CompileCSS, "CSS selector"
	if expr.DetectLanguage(text) == expr.XPath || xpathCall.MatchString(text) {
		compile, language = dom.CompileXPath, "XPath"
	}
	selector, err := compile(text)
	if err != nil {
		return nil, nil, fmt.Errorf("invalid %s: %w", language, err)
	}
	doc, err := s.getDocument()
	if err != nil {
		return nil, nil, err
	}
	return selector.All(doc.Root()), selector, nil
}

func (s *Shell) selectJSON(text string) error {
	path, err := jsonv.CompilePath(text)
	if err != nil {
		return err
	}
	doc, err := s.getJSON()
	if err != nil {
		return err
	}
	return printMatches(s, path.Nodes(doc), formatJSON)
}

// printMatches prints one match per line. The count goes to s.Notes, so that a pipe receives only values.
func printMatches[T any](s *Shell, matches []T, format func(T) string) error {
	printed := matches[:min(len(matches), cmp.Or(s.MaxMatches, len(matches)))]
	for _, match := range printed {
		if _, err := fmt.Fprintln(s.Out, format(match)); err != nil {
			return err
		}
	}
	var err error
	switch {
	case len(matches) == 0:
		_, err = fmt.Fprintln(s.Notes, "(no match)")
	case len(matches) > len(printed):
		_, err = fmt.Fprintf(s.Notes, "(the first %d of %d matches)\n", len(printed), len(matches))
	case len(matches) > 1:
		_, err = fmt.Fprintf(s.Notes, "(%d matches)\n", len(matches))
	}
	return err
}

func formatJSON(v jsonv.Value) string { return replaceControlCharacters(string(v.AppendJSON(nil))) }

// replaceControlCharacters prevents a page from sending escape sequences to the terminal.
func replaceControlCharacters(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return '\uFFFD'
		}
		return r
	}, text)
}

// syntheticPosition matches the position of the page that [spec.LoadWithExpression] adds, which is in no file.
var syntheticPosition = regexp.MustCompile(`^shell:\d+: `)

func (s *Shell) evaluateExpression(expression string) error {
	spider, err := spec.LoadWithExpression(s.SpecFile, expression, s.Format)
	if err != nil {
		return err
	}
	spider.Rules = nil
	client, err := replayclient.CompileReplayOnly(spider)
	if err != nil {
		return err
	}
	sample := *s.Sample
	sample.Request.Page = spec.ShellPageName
	result, err := client.Execute(replay.Command{
		Action: replay.ActionInspect, Params: s.Params,
		Recording: &replay.Recording{Samples: []*replay.Sample{&sample}},
	})
	switch inspection := result.Inspection; {
	case err != nil:
		return err
	case inspection.Outcome.Error != "":
		return errors.New(syntheticPosition.ReplaceAllString(inspection.Outcome.Error, ""))
	case len(inspection.Problems) > 0:
		return errors.New(strings.TrimPrefix(inspection.Problems[0].Text, "field error: "+spec.ShellResultKey+": "))
	}
	_, err = fmt.Fprintln(s.Out, formatJSON(result.Inspection.SessionData.Get(spec.ShellResultKey)))
	return err
}
