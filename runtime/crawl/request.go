package crawl

import (
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Request is every part of a request except its URL. The zero value is a GET for the current page
// function, in the current session. The fields match the request keys of a spec:
//
//	Page         string        // the page that handles the response
//	Method       string        // empty for GET, or for POST if there is a Body
//	Query        []Pair        // merged into the URL's query
//	Headers      []Pair
//	Cookies      []Pair
//	Body         Body
//	With         []byte        // the result of Carry
//	Session      string        // "new" for a private cookie jar
//	DontFilter   bool          // bypasses the duplicate filter
//	Priority     int64         // highest first
//	Timeout      time.Duration
//	Proxy        string
//	AcceptStatus []int         // statuses, besides 2xx, that reach the page
//	OnError      string        // the page that runs if the request fails
//	Render       *Render
type Request = spider.Request

// Pair is a query parameter, header, cookie or form field. One with no values is omitted.
//
//	Name   string
//	Values []string
type Pair = spider.Pair

// Render loads a response in a headless browser.
//
//	Steps    []RenderStep
//	Captures []Capture
//	Wait     string   // a selector to wait for, or a duration
//	Scroll   int64    // the number of times to scroll to the bottom
//	Click    []string // selectors of the elements to click
type Render = spider.Render

// RenderStep is one action in a rendered page.
//
//	Action   // the step's key in a spec, such as "click"
//	Target   string // the value of that key
//	Value    string
//	Collect  string
//	Repeat   int64
//	Optional bool
type RenderStep = request.RenderStep

// Capture routes the responses to a rendered page's own requests to a page of the spec.
//
//	Allow, Deny []string // patterns for the absolute URL
//	Page        string
type Capture = request.Capture

// Links filters links, like Scrapy's LinkExtractor. The zero value accepts every link.
//
//	Allow, Deny               []*regex.Regex       // matched against the absolute URL
//	RestrictText              []*regex.Regex       // matched against the link's text
//	AllowDomains, DenyDomains []string
//	DenyExtensions            []string             // nil for the default
//	Tags, Attrs               []string             // nil for a and area, and for href
//	Process                   func(string) *string // rewrites the attribute; nil drops the link
type Links = spider.Links

// Paging holds the stop conditions of [Page.Paginate].
//
//	Computed   bool   // the next URL is computed, so a 404, an empty page or a repeated page ends it
//	MaxPages   int64  // zero for no limit
//	HasTotal   bool   // the first page requests pages 2 to Total at once
//	Total      *int64
//	UntilKnown bool   // stop at the first page that has nothing new
type Paging = spider.Paging

// Body is the body of a request. The zero value is no body.
type Body = spider.Body

// JSONBody returns a body of type application/json.
func JSONBody(v jsonv.Value) Body { return spider.JSONBody(v) }

// FormBody returns a URL-encoded form. With [Page.Submit], it overrides the form's fields.
func FormBody(fields ...Pair) Body { return spider.FormBody(fields...) }

// MultipartBody returns a body of type multipart/form-data.
func MultipartBody(fields ...Pair) Body { return spider.MultipartBody(fields...) }

// TextBody returns a body of type text/plain.
func TextBody(text string) Body { return spider.TextBody(text) }

// Carry encodes values as JSON, for the With field of a [Request].
func Carry[T any](values T) []byte { return spider.Carry(values) }

// Carried decodes the With field of the page's request. The page fails if it does not match T.
func Carried[T any](p *Page) T { return p.unwrap().Carried[T]() }
