package crawl

import (
	"context"
	"iter"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Page is the response that a page hook handles. The items and requests that the hook emits take
// effect together when the page ends, or not at all if it fails.
//
// A Page is for one goroutine. Neither it nor its nodes may be used after the hook returns.
// On an on_error page that has no response, the response's methods return zero values.
//
// A method that returns a pointer returns nil for a missing value.
type Page spider.PageRef

func (p *Page) unwrap() *spider.Page { return (*spider.PageRef)(p).Page() }

// Context returns a context that is canceled when the crawl stops.
func (p *Page) Context() context.Context { return p.unwrap().Context() }

// The response.

// URL returns the page's URL, after any redirect.
func (p *Page) URL() string { return p.unwrap().URL() }

// Status returns the HTTP status.
func (p *Page) Status() int64 { return p.unwrap().Status() }

// Header returns a response header. Several values are joined by commas.
func (p *Page) Header(name string) *string { return p.unwrap().Header(name) }

// Body returns the body, decoded to UTF-8.
func (p *Page) Body() string { return p.unwrap().Body() }

// Bytes returns a copy of the decompressed body.
func (p *Page) Bytes() []byte { return p.unwrap().Bytes() }

// Root returns the HTML or XML document. Its Selection method converts it for goquery.
func (p *Page) Root() dom.Node { return p.unwrap().Root() }

// JSON returns the body as JSON, or the array of its records for CSV and JSON Lines.
// The page fails if the body cannot be parsed.
func (p *Page) JSON() jsonv.Value { return p.unwrap().JSON() }

// Link returns the URL with the relation rel, from the Link header or from a link or a element.
func (p *Page) Link(rel string) *string { return p.unwrap().Link(rel) }

// Member returns the name of the current file of a ZIP archive, or "" for any other response.
func (p *Page) Member() string { return p.unwrap().Member() }

// Cookie returns a cookie that the jar has for the page's URL, or else one that the response sets.
func (p *Page) Cookie(name string) *string { return p.unwrap().Cookie(name) }

// Cookies yields the name and value of each cookie that the jar has for the page's URL.
func (p *Page) Cookies() iter.Seq2[string, string] { return p.unwrap().Cookies() }

// Response returns the HTTP response, with its headers and its connection, or nil if there is none.
func (p *Page) Response() *Response { return p.unwrap().Response() }

// The request.

// Depth returns the number of links between a start request and this page.
func (p *Page) Depth() int64 { return p.unwrap().Depth() }

// Number returns the page's 1-based number in its pagination.
func (p *Page) Number() int64 { return p.unwrap().Number() }

// Session returns the values that [Page.Keep] has stored in the session, as an object.
func (p *Page) Session() jsonv.Value { return p.unwrap().Session() }

// Account returns the account, of the session's pool, that the request used.
func (p *Page) Account() jsonv.Value { return p.unwrap().Account() }

// Task returns the row of the task that led to this page, or null.
func (p *Page) Task() jsonv.Value { return p.unwrap().Task() }

// Failure returns the reason why the request failed. It is nil except on an on_error page.
func (p *Page) Failure() *string { return p.unwrap().Failure() }

// Items and requests.

// Emit sends an item through the pipeline to the outputs. Do not modify the item afterwards.
func (p *Page) Emit(it item.Item) { p.unwrap().Emit(it) }

// Visit requests url, which is resolved against the page. A nil or blank url is only counted.
func (p *Page) Visit[URL string | *string](url URL, r Request) {
	switch url := any(url).(type) {
	case string:
		p.unwrap().Visit(&url, r)
	case *string:
		p.unwrap().Visit(url, r)
	}
}

// FollowAll requests the links under root that filter accepts. By default it skips media files.
func (p *Page) FollowAll(root dom.Node, filter Links, r Request) {
	p.unwrap().FollowAll(root, filter, r)
}

// FollowIn requests the links in nodes that filter accepts. A text or attribute node is itself a link.
func (p *Page) FollowIn(nodes []dom.Node, filter Links, r Request) {
	p.unwrap().FollowIn(nodes, filter, r)
}

// FollowURLs requests the urls that filter accepts.
func (p *Page) FollowURLs(urls []string, filter Links, r Request) {
	p.unwrap().FollowURLs(urls, filter, r)
}

// Submit submits form as a browser would, with the button that click matches, or for nil with the
// first button. r.Body overrides the form's fields. A nil form is only logged and counted.
func (p *Page) Submit(form *dom.Node, click *dom.Selector, r Request) {
	p.unwrap().Submit(form, click, r)
}

// Paginate calls next with this page's number, to request the page after it. With paging.HasTotal,
// only the first page calls next, once for each number below the total. A request made inside next
// inherits the depth, carried values, headers, cookies and options of the current request.
func (p *Page) Paginate(paging Paging, next func(pageNumber int64)) {
	p.unwrap().Paginate(paging, next)
}

// Repeat requests the current URL again, with the query, headers and body of r merged into those of
// the current request. Call it inside [Page.Paginate].
func (p *Page) Repeat(r Request) { p.unwrap().Repeat(r) }

// State and failure.

// Keep stores v in the session, under name.
func (p *Page) Keep(name string, v jsonv.Value) { p.unwrap().Keep(name, v) }

// Save writes the body to path, which must be inside the working directory. A failure is a field
// error, logged with the label at.
func (p *Page) Save(at string, path *string) { p.unwrap().Save(at, path) }

// Retry wraps err so that a hook which returns it fails the page and has its request retried, up to
// retry_times. The request of a login is not retried.
//
//	return page.Retry(errors.New("got a captcha"))
func (p *Page) Retry(err error) error { return spider.NewRetryError(err) }

// Assert returns ok. If ok is false, the hook should return: the page fails with the label at and
// message, and with retry its request is retried. [Page.Retry] is the shorter form.
func (p *Page) Assert(at string, ok bool, message string, retry bool) bool {
	return p.unwrap().Assert(at, ok, message, retry)
}

// TaskDone marks the page's task as done, regardless of the task's other requests.
func (p *Page) TaskDone() { p.unwrap().TaskDone() }

// TaskFailed marks the page's task as failed.
func (p *Page) TaskFailed(reason string) { p.unwrap().TaskFailed(reason) }
