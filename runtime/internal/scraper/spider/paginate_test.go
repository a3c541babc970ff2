package spider_test

import (
	"fmt"
	"mime"
	"mime/multipart"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

func withNumberedPages(rule spider.Paging, first func(*spider.Page)) func(*spider.Page) {
	return func(p *spider.Page) {
		first(p)
		p.Paginate(rule, func(n int64) {
			p.Repeat(spider.Request{Query: []spider.Pair{newPair("page",
				fmt.Sprint(n+1))}})
		})
	}
}

// countPages returns the number of pages that a pagination requests when it gets bodies in order.
func (r *testRunner) countPages(bodies ...string) int {
	req := newRequest("/l")
	for i, body := range bodies {
		result := r.handleOrFail(req, body)
		if len(result.Requests) == 0 || result.Requests[0].PageNumber == 0 {
			return i + 1
		}
		req = result.Requests[0]
	}
	return len(bodies) + 1
}

func TestComputedPaginationStopConditions(t *testing.T) {
	selected := func(p *spider.Page) {
		p.FollowIn(selectAll(p, "a"), spider.Links{Deny: compilePatterns("old")}, spider.Request{Page: "q"})
	}
	for name, test := range map[string]struct {
		first    func(*spider.Page)
		max      int64
		bodies   []string
		expected int
	}{
		"no match":             {emitItems, 0, []string{"<li>a", "<p>none", "<li>b"}, 2},
		"the same matches":     {emitItems, 0, []string{"<li>a", "2<li>b", "3<li>b", "<li>c"}, 3},
		"max_pages":            {emitItems, 2, []string{"<li>a", "<li>b", "<li>c"}, 2},
		"links before filters": {selected, 0, []string{"<a href=old1>", "<a href=old2>", "<p>", "<a href=b>"}, 3},
		"no each at all":       {func(*spider.Page) {}, 0, []string{"a", "b", "b", "c"}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPageRunner(t, withNumberedPages(spider.Paging{Computed: true, MaxPages: test.max}, test.first))
			assertEqual(t, "pages", r.countPages(test.bodies...), test.expected)
		})
	}
}

func TestTotalRequestsAllPagesFromFirstPage(t *testing.T) {
	r := newPageRunner(t, withNumberedPages(spider.Paging{Computed: true, HasTotal: true, Total: new(int64(3))},
		emitItems))
	result := r.handleOrFail(newRequest("/l?q=x"), "<li>a")
	assertEqual(t, "page 1", formatRequests(result), "p /l?q=x&page=2; p /l?q=x&page=3")
	assertEqual(t, "page 2", formatRequests(r.handleOrFail(result.Requests[0], "<li>b")), "")

	r = newPageRunner(t, withNumberedPages(spider.Paging{HasTotal: true, Total: new(int64(1e15))}, emitItems))
	assertEqual(t, "total above the limit", countEvents(r.handleOrFail(newRequest("/l"), "<li>a"),
		spider.EventFieldError), 1)
}

func TestUntilKnown(t *testing.T) {
	rule := spider.Paging{Computed: true, UntilKnown: true}
	testSpider := newSpider(spider.Handler{Handle: withNumberedPages(rule, emitItems)})
	testSpider.Pipeline = []spider.Step{spider.OnlyNew[*book]("s.yaml:9")}
	r := newTestRunner(t, testSpider)
	assertEqual(t, "first run", r.countPages("<li>3<li>2", "<li>1", ""), 3)
	assertEqual(t, "second run", r.countPages("<li>4<li>3", "<li>2<li>1", "<li>0"), 2)

	r = newPageRunner(t, withNumberedPages(rule,
		func(p *spider.Page) { p.FollowIn(selectAll(p, "a"), spider.Links{}, spider.Request{Page: "q"}) }))
	assertEqual(t, "links, first run", r.countPages("<a href=2>", "<a href=1>", ""), 3)
	assertEqual(t, "links, second run", r.countPages("<a href=3>", "<a href=2>", "<a href=1>"), 2)
}

func TestRepeatMergesBodies(t *testing.T) {
	json := func(text string) spider.Body { return spider.JSONBody(parseJSON(text)) }
	next := func(first, then spider.Body) *spider.Result {
		start := newPageRunner(t, func(p *spider.Page) {
			p.Visit(new("/api"),
				spider.Request{Body: first})
		}).handleOrFail(newRequest("/"), "")
		return newPageRunner(t, func(p *spider.Page) {
			p.Paginate(spider.Paging{Computed: true}, func(int64) { p.Repeat(spider.Request{Body: then}) })
		}).handleOrFail(start.Requests[0], "x")
	}
	graph := json(`{"query":"q","variables":{"n":2,"after":"a"}}`)
	assertEqual(t, "json", formatRequests(next(graph, json(`{"variables":{"after":"b"}}`))),
		`p POST /api {"query":"q","variables":{"n":2,"after":"b"}}`)
	assertEqual(t, "the same", formatRequests(next(graph, json(`{"variables":{"after":"a"}}`))), "")
	assertEqual(t, "form", formatRequests(next(spider.FormBody(newPair("p", "1"), newPair("q", "a b")),
		spider.FormBody(newPair("p", "2")))), "p POST /api p=2&q=a+b")

	req := next(spider.MultipartBody(newPair("p", "1"), newPair("q", "a\r\n--b")),
		spider.MultipartBody(newPair("p", "2"))).Requests[0]
	_, params, _ := mime.ParseMediaType(req.ContentType)
	form, err := multipart.NewReader(strings.NewReader(string(req.Body)), params["boundary"]).ReadForm(1 << 20)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "multipart", fmt.Sprint(form.Value), "map[p:[2] q:[a\r\n--b]]")
}

func TestNextLinkKeepsDepthAndValues(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) {
		p.FollowAll(p.Root(), spider.Links{}, spider.Request{At: "s.yaml:2"})
		p.Paginate(spider.Paging{}, func(int64) {
			p.FollowIn(selectAll(p, ".next"), spider.Links{},
				spider.Request{At: "s.yaml:3"})
		})
	})
	parent := newRequest("/l")
	parent.Method, parent.Body, parent.Depth, parent.With, parent.Headers = "POST", []byte("q"), 4, []byte("{}"), []request.Pair{
		{Name: "X", Value: "1"},
	}
	next := r.handleOrFail(parent, "<a class=next href=?p=2>").Requests[0]
	assertEqual(t, "next", fmt.Sprintf("%q %q %d %d %s %v", next.Method, next.Body, next.Depth, next.PageNumber,
		next.With, next.Headers), `"" "" 4 2 {} [{X 1}]`)
}

func TestDepthPriorityDoesNotCompound(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) {
		p.Visit(new("/child"), spider.Request{Priority: 1})
		p.Paginate(spider.Paging{}, func(n int64) { p.Visit(new(fmt.Sprint("/list", n+1)), spider.Request{}) })
	})
	r.settings.DepthPriority = 10
	req := newRequest("/list1")
	req.Depth, req.Priority = 1, 5-10 // priority 5, at depth 1
	for range 3 {
		requests := r.handleOrFail(req, "x").Requests
		req = requests[0]
		assertEqual(t, "priority of the next page", req.Priority, 5-10)
		assertEqual(t, "priority at depth 2", requests[1].Priority, 1-20)
	}
}
