//go:build linux

package stress

import (
	"context"
	"strconv"
	"time"

	"go.uber.org/goleak"

	"github.com/spidergen/spidergen/runtime/browser"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	_ "github.com/spidergen/spidergen/runtime/regex/backtrack" // for exponentialPattern
	"github.com/spidergen/spidergen/runtime/scrape"
)

type record struct{ id *string }

var recordType = &item.Type{Name: "Record", Fields: []item.Field{{Name: "id", Shape: item.Shape{Kind: item.StringKind}}}}

func (*record) ItemType() *item.Type       { return recordType }
func (r *record) ItemValues() []item.Value { return []item.Value{item.Maybe(r.id, item.String)} }

var (
	cssH1    = dom.MustCSS("h1")
	cssRow   = dom.MustCSS("row")
	cssID    = dom.MustCSS("id")
	cssForm  = dom.MustCSS("form")
	pathRows = jsonv.MustPath("$")
	pathID   = jsonv.MustPath("$.id")
)

// exponentialPattern takes exponential time on a run of "a" that another character follows.
const exponentialPattern = `^(?=a)(a|aa|a+)+\1$`

func emitHeading(p *scrape.Page) {
	if text := cssH1.Text(p.Root()); text != nil {
		p.Emit(&record{text})
	}
}

func emitRecords(p *scrape.Page) {
	for row := range p.EachJSON("each", pathRows) {
		p.Emit(&record{pathID.First(row).Text()})
	}
}

// handlers use the same calls as generated code.
var handlers = []scrape.Handler{
	{Name: "links", Handle: func(p *scrape.Page) {
		emitHeading(p)
		p.FollowAll(p.Root(), scrape.Links{}, scrape.Request{})
	}},
	{Name: "xml", Parse: scrape.XML, AcceptsAnyContent: true, Streams: true, Handle: func(p *scrape.Page) {
		for row := range p.Each("each", cssRow) {
			p.Emit(&record{cssID.Text(row)})
		}
	}},
	{Name: "csv", Parse: scrape.CSV, AcceptsAnyContent: true, Streams: true, Handle: emitRecords},
	{Name: "jsonl", Parse: scrape.JSONL, AcceptsAnyContent: true, Streams: true, Handle: emitRecords},
	{Name: "json", Parse: scrape.JSON, AcceptsAnyContent: true, Streams: true, Handle: emitRecords},
	{Name: "sitemap", Parse: scrape.Bytes, AcceptsAnyContent: true, Streams: true, Handle: func(p *scrape.Page) {
		p.FollowSitemap("links", scrape.Links{}, func(string, *time.Time) bool { return true })
	}},
	{Name: "rendered", Handle: emitHeading},
	{Name: "forms", Handle: func(p *scrape.Page) {
		for _, form := range cssForm.All(p.Root()) {
			p.Submit(&form, nil, scrape.Request{Page: "links"})
		}
	}},
	{Name: "for", Handle: func(p *scrape.Page) { visitRange(p, "/", 100_000_000, "links") }},
	{Name: "regex", Handle: func(p *scrape.Page) {
		p.Emit(&record{p.Check("re", "Record.id", p.Re(*cssH1.Text(p.Root()), regex.Must(exponentialPattern)))})
	}},
	{Name: "xpath_regex", Handle: func(p *scrape.Page) {
		p.Emit(&record{dom.MustXPath("//h1[re:test(., '" + exponentialPattern + "')]").Text(p.Root())})
	}},
}

func visitRange(p *scrape.Page, prefix string, last int64, page string) {
	request := scrape.Request{Page: page}
	if page == "rendered" {
		request.Render = &scrape.Render{Wait: "h1"}
	}
	for n := range p.Iterate(fn.Range(1, last)) {
		p.Visit(new(prefix+strconv.FormatInt(n, 10)), request)
	}
}

// definition starts at the param url or, if seeds is set, at url followed by each number from 1 to seeds.
var definition = &scrape.Definition{
	Name:    "stress",
	Browser: browser.Backend,
	Items:   []*item.Type{recordType},
	Params: []scrape.Param{
		{Name: "url", Type: "string"}, {Name: "page", Type: "string"},
		{Name: "seeds", Type: "int"}, {Name: "any_domain", Type: "bool"},
	},
	New: func(args *scrape.Args) *scrape.Spider {
		url := *args.GetParam("url").Text()
		page := *args.GetParam("page").Text()
		seedCount := args.IntOf(args.GetParam("seeds"))
		s := &scrape.Spider{Pages: handlers, Start: []scrape.StartEntry{{Run: func(p *scrape.Page) {
			if seedCount == nil {
				p.Visit(&url, scrape.Request{Page: page})
			} else {
				visitRange(p, url, *seedCount, page)
			}
		}}}}
		if args.GetParam("any_domain").Truthy() {
			s.AllowedDomains = []string{"*"}
		}
		if page != "rendered" { // the browser closes after the Close hook
			s.Open, s.Close = newLeakCheckHooks()
		}
		return s
	},
}

// newLeakCheckHooks returns Open and Close hooks that fail the crawl if it leaks a goroutine. They ignore
// goroutines that end after the Close hook: those of idle connections, outputs and the regex timeout.
func newLeakCheckHooks() (openHook, closeHook func(context.Context) error) {
	options := []goleak.Option{
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
		goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"),
	}
	openHook = func(context.Context) error {
		options = append(options, goleak.IgnoreCurrent())
		return nil
	}
	return openHook, func(context.Context) error { return goleak.Find(options...) }
}
