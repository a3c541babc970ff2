package spider_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
)

func newPipelineRunner(t *testing.T, steps ...spider.Step) *testRunner {
	t.Helper()
	testSpider := newSpider(spider.Handler{Handle: emitItems})
	testSpider.Pipeline = steps
	return newTestRunner(t, testSpider)
}

func TestPipelineSteps(t *testing.T) {
	const at = "s.yaml:9"
	isB := func(_ *spider.Page, b *book) bool { return *b.ID == "b" }
	dropB := spider.Hook(at, func(_ context.Context, b *book) (bool, error) { return *b.ID != "b", nil })
	fail := spider.Hook(at, func(context.Context, *book) (bool, error) { return true, errors.New("no") })
	upper := spider.Set(at, func(_ *spider.Page, b *book) { b.ID = new(strings.ToUpper(*b.ID)) })
	for name, test := range map[string]struct {
		steps    []spider.Step
		expected string
		event    spider.Event
	}{
		"drop":     {[]spider.Step{spider.Drop(at, isB)}, "a c d", spider.EventItemDropped},
		"set when": {[]spider.Step{spider.When(isB, upper)}, "a B c d", ""},
		"dedupe": {
			[]spider.Step{spider.Dedupe[*book](at, "", "title")}, "a c d", spider.EventItemDuplicate,
		},
		"two identical dedupes": {
			[]spider.Step{spider.Dedupe[*book](at, "", "id"), spider.Dedupe[*book](at, "", "id")}, "a b c d", "",
		},
		"a step blanks a key": {
			[]spider.Step{spider.When(isB, spider.Set(at, func(_ *spider.Page, b *book) { b.ID = nil }))}, "a c d",
			spider.EventItemRejected,
		},
		"hook drops": {[]spider.Step{dropB}, "a c d", spider.EventItemDropped},
		"hook fails": {[]spider.Step{spider.When(isB, fail)}, "a c d", spider.EventItemRejected},
	} {
		t.Run(name, func(t *testing.T) {
			result := newPipelineRunner(t, test.steps...).handleOrFail(newRequest("/"),
				"<li title=x>a<li title=x>b<li>c<li>d")
			assertEqual(t, "items", formatItemIDs(result), test.expected)
			assertEqual(t, "counted", countEvents(result, test.event) == 1, test.event != "")
		})
	}
}

func TestOnlyChanged(t *testing.T) {
	r := newPipelineRunner(t, spider.OnlyChanged[*book]("s.yaml:9"),
		spider.Drop("s.yaml:10", func(_ *spider.Page, b *book) bool { return *b.ID == "z" }))
	first := r.handleOrFail(newRequest("/"), "<li title=1>a<li title=1>b<li>z")
	assertEqual(t, "incremental keys", len(first.IncrementalKeys), 2)
	assertEqual(t, "released keys", len(first.ReleasedKeys), 1)
	assertEqual(t, "changed", formatItemIDs(r.handleOrFail(newRequest("/"), "<li title=1>a<li title=2>b")), "b")
	assertEqual(t, "incremental", r.IsIncremental(), true)
}

func TestDedupeAgainstOutput(t *testing.T) {
	r := newPipelineRunner(t, spider.Dedupe[*book]("s.yaml:9", "output", "id"))
	scan := func(_ context.Context, _ *item.Type, fields []int, visit func([]byte) error) error {
		return visit(item.RowOf(&book{ID: new("a")}).AppendKey(nil, fields))
	}
	assertEqual(t, "error", r.LoadStoredKeys(t.Context(), scan), nil)
	assertEqual(t, "items", formatItemIDs(r.handleOrFail(newRequest("/"), "<li>a<li>b<li>b")), "b")
}

func TestDownload(t *testing.T) {
	t.Chdir(t.TempDir())
	r := newPipelineRunner(t, spider.Download("s.yaml:9", spider.DownloadOptions[*book]{
		Dir:      "files",
		URLs:     func(b *book) []string { return []string{*b.Title} },
		Path:     func(_ *spider.Page, b *book, _ string) *string { return new(*b.ID + ".txt") },
		SetPaths: func(b *book, paths []string) { b.File = new(strings.Join(paths, "")) },
	}))
	r.files = map[string]string{origin + "/1": "one", origin + "/2": "two"}
	const body = "<li title=1>a<li title=2>a<li title=1>../out<li title=gone>c"
	for _, event := range []spider.Event{spider.EventFileDownloaded, spider.EventFileFresh} {
		result := r.handleOrFail(newRequest("/"), body)
		for i, expected := range []string{"one", "two", "", ""} {
			content, _ := os.ReadFile(result.Rows[i].Values[2].Text())
			assertEqual(t, "content", string(content), expected)
		}
		assertEqual(t, string(event), countEvents(result, event), 2)
		assertEqual(t, "field errors", countEvents(result, spider.EventFieldError), 2)
	}
	assertEqual(t, "fetches", r.fetchCount, 4)
}

func TestWarningsIncludeURLPositionAndValue(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) {
		assertEqual(t, "value", p.Check("s.yaml:7", "Book.price", p.Int("10 or 20")), nil)
		p.Emit(&book{ID: new(" "), Title: new("Fern")})
	})
	result := r.handleOrFail(newRequest("/b"), "")
	assertEqual(t, "field errors", result.Counts[spider.Counter{Event: spider.EventFieldError, At: "s.yaml:7"}], 1)
	assertEqual(t, "rejected", result.Counts[spider.Counter{Event: spider.EventItemRejected, At: "s.yaml:3"}], 1)
	assertContains(t, r.log.String(), origin+"/b", "s.yaml:7", "Book.price", "10 or 20", "s.yaml:3", "Fern")
}

func TestFailedPageEmitsNothing(t *testing.T) {
	for name, test := range map[string]struct {
		fail  func(*spider.Page)
		err   string
		retry bool
	}{
		"assert": {
			func(p *spider.Page) { p.Assert("s.yaml:2", false, "blocked", true) }, "s.yaml:2: assert failed: blocked",
			true,
		},
		"error": {
			func(p *spider.Page) { p.RunHook("s.yaml:2", func(*spider.PageRef) error { return errors.New("no") }) },
			"s.yaml:2: no", false,
		},
		"panic": {
			func(p *spider.Page) { p.RunHook("s.yaml:2", func(*spider.PageRef) error { panic("oh") }) },
			"s.yaml:2: panic: oh", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := newPageRunner(t, func(p *spider.Page) {
				emitItems(p)
				p.Visit(new("/next"), spider.Request{})
				test.fail(p)
			}).handle(newRequest("/"), "<li>a")
			assertContains(t, result.Err, test.err)
			assertEqual(t, "retry", result.Retry, test.retry)
			assertEqual(t, "results", formatItemIDs(result)+formatRequests(result), "")
		})
	}
}

func TestFailedConversionInHookDoesNotSkipSteps(t *testing.T) {
	testSpider := newSpider(spider.Handler{Handle: func(p *spider.Page) {
		p.RunHook("s.yaml:2", func(*spider.PageRef) error {
			p.Int("not a number")
			p.Emit(&book{ID: new("a")})
			return nil
		})
	}})
	testSpider.Pipeline = []spider.Step{
		spider.Set("s.yaml:9", func(_ *spider.Page, b *book) { b.ID = new("modified") }),
	}
	result := newTestRunner(t, testSpider).handleOrFail(newRequest("/"), "")
	assertEqual(t, "items", formatItemIDs(result), "modified")
	assertEqual(t, "field errors", result.Counts[spider.Counter{Event: spider.EventFieldError, At: "s.yaml:2"}], 1)
}
