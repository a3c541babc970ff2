package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
)

func TestItemLimitStopsInsideStreamedDocuments(t *testing.T) {
	firstFeed, firstTitles := newFeed(0, 3500)
	secondFeed, secondTitles := newFeed(3500, 7000)
	for name, steps := range map[string][]spider.Step{
		"no step": nil, "only": {spider.OnlyNew[*spidertest.Title]("s.yaml:9")},
	} {
		t.Run(name, func(t *testing.T) {
			runInResumableModes(t, func(t *testing.T, options engine.Options) {
				site := startSite(t, routes{"/1": replyBody(firstFeed), "/2": replyBody(secondFeed)})
				outputs := addCumulativeOutputs(t, &options)
				definition := spidertest.NewDefinition(site.URL, withStartURLs(site.URL+"/1", site.URL+"/2"),
					withFeedHandler(func(*spider.Page, string) {}), withPipeline(steps...))
				options.Limit = 10
				first := runCrawl(t, definition, options)
				if first.Exit != 0 || first.Items < 10 || first.Items > 2000 {
					t.Errorf("expected exit 0 and at most one part of each document:\n%s", first)
				}
				options.Limit = 0
				assert.Equal(t, runCrawl(t, definition, options).Items, 7000, "items of both runs")
				outputs.assertTitles(t, append(firstTitles, secondTitles...)...)
			})
		})
	}
}

func TestRetriedStreamNotifiesOfItsNewRows(t *testing.T) {
	prefix, _ := newFeed(10, 3500)
	complete, _ := newFeed(0, 4000)
	site := startSite(t, routes{
		"/": inSequence(replyBody(prefix+strings.Repeat("{broken\n", 100)), replyBody(complete)),
	})
	var bodies []string
	definition := spidertest.NewDefinition(site.URL, withFeedHandler(func(*spider.Page, string) {}),
		withItemNotification(&bodies, func(text string) bool { return text == "F3009" || text == "F3999" }))
	options := newJobOptions(t, nil)
	runCrawl(t, definition, options)
	options.RetryFailed = true
	runCrawl(t, definition, options)
	assert.Equal(t, bodies, []string{`{"text":"F3009"}`, `{"text":"F3999"}`}, "notifications")
}

// withItemNotification appends to bodies a message for each Title whose text isSelected accepts.
func withItemNotification(bodies *[]string, isSelected func(text string) bool) func(*spider.Spider) {
	return func(s *spider.Spider) {
		s.Notify = []spider.Notification{{
			To: "http://127.0.0.1/unused",
			DescribeItem: func(_ *spider.Page, _ string, it item.Item) []byte {
				if text := *it.(*spidertest.Title).Text; isSelected(text) {
					return fmt.Appendf(nil, `{"text":%q}`, text)
				}
				return nil
			},
			Send: func(_ context.Context, _, _ string, body []byte) error {
				*bodies = append(*bodies, string(body))
				return nil
			},
		}}
	}
}
