package engine_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

func TestItemsEndsWithErrGaps(t *testing.T) {
	site := startSite(t, routes{"/": replyPage("A", "/b", "/c"), "/b": replyPage("B"), "/c": replyStatus(403)})
	var titles []string
	var lastErr error
	for title, err := range engine.Items[*spidertest.Title](t.Context(), spidertest.NewDefinition(site.URL), newOptions(nil)) {
		lastErr = err
		if err == nil {
			titles = append(titles, *title.Text)
		}
	}
	if !hasSameElements(titles, []string{"A", "B"}) || !errors.Is(lastErr, engine.ErrGaps) {
		t.Errorf("got %q and then %v, expected A, B and then ErrGaps", titles, lastErr)
	}
}

func TestLeavingTheLoopOfItemsStopsTheCrawl(t *testing.T) {
	site := startSite(t, newFanOutRoutes(1))
	for _, err := range engine.Items[*spidertest.Title](t.Context(), spidertest.NewDefinition(site.URL), newOptions(nil)) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	site.assertRequestCount(t, "/0", 0)
}

func TestNegativeLimitIsAUsageError(t *testing.T) {
	options := newOptions(nil)
	options.Limit = -1
	runCrawl(t, spidertest.NewDefinition(""), options).assert(t, expected{exit: 2, log: "is -1"})
}

func TestDryRun(t *testing.T) {
	options := newOptions(nil)
	options.Limit = 2
	definition := spidertest.NewDefinition("", func(s *spider.Spider) {
		req := spider.Request{Body: spider.TextBody("a\nb")}
		s.Start = spidertest.NewStart(req, "http://shop.test/1", "http://shop.test/2", "http://shop.test/3")
	})
	var printed bytes.Buffer
	const expectedText = "POST http://shop.test/1 \"a\\nb\"\nPOST http://shop.test/2 \"a\\nb\"\n"
	err := newCrawler(t, definition, options).DryRun(t.Context(), &printed)
	if err != nil || printed.String() != expectedText {
		t.Errorf("printed %q with error %v, expected %q", &printed, err, expectedText)
	}
}
