// Package spider runs the generated code of a spec. It defines the [Spider] that generated code
// builds, the [Page] that handles one response, and the pipeline steps. Generated code uses it through
// package scrape, hooks through package crawl, and the engine through a [Runner].
//
// It opens no connections: its input is a response, and its output is rows, requests and counters.
//
// A field or parameter named at is a spec position, such as "shop.yaml:14".
package spider

import (
	"context"

	linked "github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// Definition is a compiled spec before its params are known.
type Definition struct {
	Name, Description string
	Schedule          string // an interval or a cron expression, as --every takes; empty if the spec has none
	Params            []Param
	Items             []*item.Type
	New               func(*Args) *Spider
	// Backends and Browser are the optional parts of the runtime that the spec names.
	Backends []output.Backend
	Browser  httpclient.Browser
}

// Spider is a compiled spec with its params applied.
type Spider struct {
	Locale, Timezone string
	Settings         []Setting
	AllowedDomains   []string // nil for the default
	SpecURLs         []string // the literal prefix of each URL in the spec, including relative ones
	Start            []StartEntry
	Pages            []Handler // the first is the default
	Rules            func(*Page)
	Sessions         []Session
	Pipeline         []Step
	Outputs          []output.Spec
	Expect           Expect
	Cursors          []Cursor
	Notify           []Notification
	Middleware       []Middleware
	Open, Close      func(context.Context) error
}

// Setting is an entry of the spec's settings.
type Setting struct {
	At, Name, Value string
	// OmitIfEmpty is true if Value comes from a nullable param. An empty Value then keeps the default.
	OmitIfEmpty bool
}

// StartEntry is an entry of start. Run is called once, or once for each queued seed or task.
type StartEntry struct {
	At    string
	Run   func(*Page)
	Queue *Queue
	Tasks *Tasks
}

// Queue is a Redis key that other programs push seeds to.
type Queue struct {
	Key  string
	Kind string // list, set, zset, or empty to detect the key's type
}

// Tasks is an SQL table whose rows are seeds.
type Tasks struct {
	Open func(context.Context, []output.Backend, tasks.Options) (tasks.Source, error)

	From, Table, Batches string
}

// Format selects the parser for a page's response.
type Format int

// The formats. Auto detects HTML or XML from the response.
const (
	Auto Format = iota
	HTML
	XML
	JSON
	JSONL
	CSV
	Text
	Bytes
	PDF
	XLSX
	ICS
)

// Handler is an entry of the spec's pages.
type Handler struct {
	Name, At          string
	Parse             Format
	Parser            linked.Parser    // of a format that is linked only when used; otherwise nil
	Separator         rune             // of CSV; zero to detect it
	Columns           []string         // those that a table of records must have
	AcceptsAnyContent bool             // the page has parse or save, so it accepts any content type
	Streams           bool             // the page reads the document only through [Page.Each] and [Page.EachJSON]
	Plan              *dom.Plan        // the parts of an HTML document that the page reads; nil for all
	Projection        jsonv.Projection // the members of a JSON document that the page reads; nil for all
	CarriedSchema     string           // the names and types of its carried values, which a resumed job must match
	Handle            func(*Page)
}

// Session is an entry of the spec's sessions.
type Session struct {
	At, Name       string
	Login          func(*Page)
	Expired        func(*Page) bool
	Headers        func(*Page) []Pair
	Pool, Attempts int64
	Accounts       []jsonv.Value
}

// Expect holds the conditions that a finished crawl must meet.
type Expect struct {
	At                                     string
	MinItems                               *int64
	FillRates                              []FillRate
	MaxFailed, MaxRejected, MaxFieldErrors *Limit
	MaxDrop                                float64 // a fraction; zero if it is not set
	// HasVaryingItemCount limits MaxDrop to fill rates, because the crawl fetches only what is new.
	HasVaryingItemCount  bool
	PublishesImmediately bool // the rows are not staged until the crawl has met the conditions
}

// FillRate is the minimum fraction of items, from 0 to 1, in which a field must have a value.
type FillRate struct {
	At, Item, Field string
	Fraction        float64
}

// Limit is a count, or a fraction from 0 to 1.
type Limit struct {
	Count    int64
	Fraction float64
}

type (
	// Outgoing is a request that is about to be sent, with its secrets filled in.
	Outgoing = httpclient.Request
	// Response is the response to one request.
	Response = httpclient.Response
	// Next sends a request through the remaining middleware.
	Next = func(ctx context.Context, req *Outgoing) (*Response, error)
	// Middleware is a hook that wraps each request and its response.
	Middleware = func(ctx context.Context, req *Outgoing, next Next) (*Response, error)
)
