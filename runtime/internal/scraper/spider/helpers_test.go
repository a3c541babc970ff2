package spider_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// origin is never contacted: the tests pass responses directly to the runner.
const origin = "http://shop.test"

type book struct{ ID, Title, File *string }

var bookType = &item.Type{Name: "Book", Fields: []item.Field{
	{Name: "id", Shape: item.Shape{Kind: item.StringKind}, At: "s.yaml:3", Key: true},
	{Name: "title", Shape: item.Shape{Kind: item.StringKind}},
	{Name: "file", Shape: item.Shape{Kind: item.StringKind}, SetByPipeline: true},
}}

func (*book) ItemType() *item.Type { return bookType }

func (b *book) ItemValues() []item.Value {
	return []item.Value{
		item.Maybe(b.ID, item.String), item.Maybe(b.Title, item.String), item.Maybe(b.File, item.String),
	}
}

// testRunner is a runner with in-memory callbacks.
type testRunner struct {
	*spider.Runner
	t               *testing.T
	settings        *settings.Settings
	log             bytes.Buffer
	rejectsRequests bool // every request is a duplicate
	keys            map[request.Fingerprint]uint64
	parts           []*spider.Result

	mu         sync.Mutex
	files      map[string]string
	fetchCount int
}

func newTestRunner(t *testing.T, testSpider *spider.Spider) *testRunner {
	t.Helper()
	return startTestRunner(t, &spider.Definition{New: func(*spider.Args) *spider.Spider { return testSpider }}, nil)
}

func startTestRunner(t *testing.T, def *spider.Definition, params map[string]string) *testRunner {
	t.Helper()
	now := time.Now()
	runner, err := spider.NewRunner(def, params, now)
	if err != nil {
		t.Fatal(err)
	}
	r := &testRunner{Runner: runner, t: t, settings: settings.Default(), keys: map[request.Fingerprint]uint64{}}
	if err := r.Start(r.settings, slog.New(slog.NewTextHandler(&r.log, nil)), now); err != nil {
		t.Fatal(err)
	}
	return r
}

// newSpider returns a spider with two pages: "p", which is handler, and "q", which is empty.
func newSpider(handler spider.Handler) *spider.Spider {
	handler.Name, handler.At = "p", "s.yaml:1"
	return &spider.Spider{Pages: []spider.Handler{handler, {Name: "q"}}}
}

func newPageRunner(t *testing.T, handle func(*spider.Page)) *testRunner {
	t.Helper()
	return newTestRunner(t, newSpider(spider.Handler{Handle: handle}))
}

func (r *testRunner) AdmitRequest(*request.Request) bool { return !r.rejectsRequests }
func (r *testRunner) RunBlocking(blocking func())        { blocking() }

func (r *testRunner) ClaimKeys(_ context.Context, keys []frontier.Key) (isNew []bool, _ error) {
	for _, key := range keys {
		digest, seen := r.keys[key.Hash]
		isNew = append(isNew, !seen || digest != key.Digest)
		r.keys[key.Hash] = key.Digest
	}
	return isNew, nil
}

func (r *testRunner) DownloadFile(_ context.Context, req *request.Request, file *os.File) (http.Header, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fetchCount++
	content, ok := r.files[req.URL]
	if !ok {
		return nil, errors.New("status 404")
	}
	_, err := file.WriteString(content)
	return nil, err
}

func (r *testRunner) FlushResult(_ context.Context, part *spider.Result) error {
	r.parts = append(r.parts, part)
	return nil
}

func newRequest(path string) *request.Request {
	return &request.Request{Page: "p", URL: origin + path, Origin: origin}
}

// newInput returns req with a response. headers alternates names and values.
func (r *testRunner) newInput(req *request.Request, body string, headers ...string) *spider.Input {
	response := &spider.Response{
		URL: weburl.MustParse(r.Secrets.Fill(req.URL)), Status: 200, Header: http.Header{}, Body: []byte(body),
		Size: int64(len(body)),
	}
	for pair := range slices.Chunk(headers, 2) {
		response.Header.Add(pair[0], pair[1])
	}
	return &spider.Input{Callbacks: r, Request: req, Response: response}
}

func (r *testRunner) handle(req *request.Request, body string, headers ...string) *spider.Result {
	return r.HandleResponse(r.t.Context(), r.newInput(req, body, headers...))
}

func (r *testRunner) handleOrFail(req *request.Request, body string, headers ...string) *spider.Result {
	r.t.Helper()
	result := r.handle(req, body, headers...)
	if result.Err != nil {
		r.t.Fatal(result.Err, "\n", r.log.String())
	}
	return result
}

// formatRequests formats requests as "page [METHOD] URL [body]", without the origin.
func formatRequests(result *spider.Result) string {
	var lines []string
	for _, req := range result.Requests {
		parts := []string{req.Page, req.Method, strings.TrimPrefix(req.URL, origin), string(req.Body)}
		lines = append(lines, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " "))
	}
	return strings.Join(lines, "; ")
}

func formatItemIDs(result *spider.Result) string {
	var ids []string
	for _, row := range result.Rows {
		ids = append(ids, row.Values[0].Text())
	}
	return strings.Join(ids, " ")
}

func countEvents(result *spider.Result, event spider.Event) (n int64) {
	for counter, count := range result.Counts {
		if counter.Event == event {
			n += count
		}
	}
	return n
}

func assertEqual[T comparable](t *testing.T, label string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s:\n     got %v\nexpected %v", label, actual, expected)
	}
}

func assertContains(t *testing.T, actual any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(actual), word) {
			t.Errorf("%q is not in: %v", word, actual)
		}
	}
}

func selectAll(p *spider.Page, selector string) []dom.Node {
	return dom.MustCSS(selector).All(p.Root())
}
func compilePatterns(pattern string) []*regex.Regex { return []*regex.Regex{regex.Must(pattern)} }
func newPair(name string, values ...string) spider.Pair {
	return spider.Pair{Name: name, Values: values}
}

func parseJSON(text string) jsonv.Value {
	v, err := jsonv.Parse(text)
	if err != nil {
		panic(err)
	}
	return v
}

// emitItems emits a book for each li: its text is the id.
func emitItems(p *spider.Page) {
	for li := range p.Each("s.yaml:5", dom.MustCSS("li")) {
		p.AddToPageDigest(li.Text())
		p.Emit(&book{ID: new(li.Text()), Title: li.Attr("title")})
	}
}
