// Package scrape is the runtime API that generated code calls. It changes together with the
// generator, so hooks use package crawl instead.
package scrape

import (
	"context"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// SupportsGeneratedVersion2 is referenced by generated code. If that reference fails to compile,
// the code and this runtime come from different releases: run `spidergen build` again.
const SupportsGeneratedVersion2 = true

// The types that describe a spider and its requests. Package spider documents them.
type (
	Args                         = spider.Args
	Body                         = spider.Body
	Cursor                       = spider.Cursor
	Format                       = spider.Format
	Definition                   = spider.Definition
	Expect                       = spider.Expect
	FillRate                     = spider.FillRate
	Handler                      = spider.Handler
	Limit                        = spider.Limit
	Links                        = spider.Links
	Middleware                   = spider.Middleware
	Notification                 = spider.Notification
	Page                         = spider.Page
	Paging                       = spider.Paging
	Pair                         = spider.Pair
	Param                        = spider.Param
	Queue                        = spider.Queue
	Render                       = spider.Render
	Request                      = spider.Request
	Session                      = spider.Session
	Setting                      = spider.Setting
	Spider                       = spider.Spider
	StartEntry                   = spider.StartEntry
	Step                         = spider.Step
	Tasks                        = spider.Tasks
	Tracking[T item.Item]        = spider.Tracking[T]
	DownloadOptions[T item.Item] = spider.DownloadOptions[T]
)

// The formats in which a page parses its response.
const (
	HTML  = spider.HTML
	XML   = spider.XML
	JSON  = spider.JSON
	JSONL = spider.JSONL
	CSV   = spider.CSV
	Text  = spider.Text
	Bytes = spider.Bytes
	PDF   = spider.PDF
	XLSX  = spider.XLSX
	ICS   = spider.ICS
)

// RunHook runs a page hook. An error fails the page.
func RunHook(page *Page, at string, hook func(*crawl.Page) error) {
	page.RunHook(at, func(ref *spider.PageRef) error { return hook((*crawl.Page)(ref)) })
}

// Carry encodes the values that a request carries to its page.
func Carry[T any](values T) []byte { return spider.Carry(values) }

// JSONBody returns a JSON request body.
func JSONBody(v jsonv.Value) Body { return spider.JSONBody(v) }

// FormBody returns a URL-encoded request body.
func FormBody(fields ...Pair) Body { return spider.FormBody(fields...) }

// MultipartBody returns a multipart/form-data request body.
func MultipartBody(fields ...Pair) Body { return spider.MultipartBody(fields...) }

// TextBody returns a plain text request body.
func TextBody(text string) Body { return spider.TextBody(text) }

// When limits a step to the items for which condition is true.
func When[T item.Item](condition func(*Page, T) bool, step Step) Step {
	return spider.When(condition, step)
}

// Drop returns the step that drops the items for which condition is true.
func Drop[T item.Item](at string, condition func(*Page, T) bool) Step {
	return spider.Drop(at, condition)
}

// Set returns the step that modifies items.
func Set[T item.Item](at string, set func(*Page, T)) Step { return spider.Set(at, set) }

// Hook returns the step that runs a pipeline hook.
func Hook[T item.Item](at string, hook func(context.Context, T) (keep bool, err error)) Step {
	return spider.Hook(at, hook)
}

// Dedupe returns the step that drops items whose fields repeat.
func Dedupe[T item.Item](at, against string, fields ...string) Step {
	return spider.Dedupe[T](at, against, fields...)
}

// OnlyNew returns the step that drops the items that an earlier run wrote.
func OnlyNew[T item.Item](at string) Step { return spider.OnlyNew[T](at) }

// OnlyChanged returns the step that drops the items whose fields are unchanged since an earlier run.
func OnlyChanged[T item.Item](at string, fields ...string) Step {
	return spider.OnlyChanged[T](at, fields...)
}

// TrackChanges is OnlyChanged for a step whose old items are read, or that reports removed items.
func TrackChanges[T item.Item](at string, options Tracking[T]) Step {
	return spider.TrackChanges(at, options)
}

// Download returns the step that saves the files that items refer to.
func Download[T item.Item](at string, options DownloadOptions[T]) Step {
	return spider.Download(at, options)
}
