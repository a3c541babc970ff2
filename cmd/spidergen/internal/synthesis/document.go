package synthesis

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Document is a parsed page.
type Document struct {
	*fetchpage.Page
	Format string      // html, xml, json, jsonl or csv
	Tree   *Tree       // nil for data
	Data   jsonv.Value // null for markup
	Base   weburl.URL
	// Env converts values with the page's language and base URL.
	Env *fn.Env

	lang   string
	parsed *dom.Document // nil for data
}

// Lang returns the language that the page declares, or "".
func (d *Document) Lang() string { return d.lang }

// HasSeparateNumbers is [dom.Document.HasSeparateNumbers], with which Env converts text as a crawler does.
func (d *Document) HasSeparateNumbers(text string) bool {
	return d.parsed != nil && d.parsed.HasSeparateNumbers(text)
}

// Resolve returns the absolute URL of a link in the page.
func (d *Document) Resolve(ref string) (string, error) {
	u, err := d.Base.Resolve(ref)
	return u.String(), err
}

// ParseDocument parses a response in the format that a crawler would detect.
func ParseDocument(page *fetchpage.Page) (*Document, error) {
	d := &Document{Page: page, Env: fn.NewEnv(fn.ParseOptions{}, nil)}
	d.Env.SetDocument(d)
	var (
		parsed *dom.Document
		err    error
	)
	switch kind := page.Kind(); {
	case kind == dom.XML:
		d.Format = "xml"
		parsed, err = dom.ParseXML(page.Body, page.ContentType())
	case page.IsHTML():
		d.Format = "html"
		parsed, err = dom.ParseHTML(page.Body, page.ContentType(), nil)
	case kind == dom.HTML:
		d.Format, d.Data = parseData(page.DecodeBody())
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", page.URL, err)
	case d.Format == "":
		return nil, fmt.Errorf("%s is not HTML, XML, JSON or CSV (its type is %q)", page.URL, page.ContentType())
	case parsed != nil:
		d.Tree = NewTree(parsed.Root(), d.Format == "xml", page.URL)
		d.lang, d.parsed = parsed.Lang(), parsed
	}
	d.Base = page.BaseURL(parsed)
	return d, nil
}

func parseData(text []byte) (format string, data jsonv.Value) {
	if data, err := jsonv.ParseLoose(string(text)); err == nil {
		return "json", data
	}
	format, records := "csv", fetchpage.ReadCSV(bytes.NewReader(text))
	if strings.HasPrefix(strings.TrimSpace(string(text)), "{") {
		format, records = "jsonl", jsonv.ReadLines(bytes.NewReader(text))
	}
	var validRecords []jsonv.Value
	for record, err := range records {
		if err == nil {
			validRecords = append(validRecords, record)
		}
	}
	if len(validRecords) == 0 {
		return "", data
	}
	return format, jsonv.Array(validRecords...)
}
