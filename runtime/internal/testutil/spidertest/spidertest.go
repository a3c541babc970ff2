// Package spidertest builds small spiders by hand, for the tests of the engine and its stages.
package spidertest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/settings"
)

// Title is an item with one key field.
type Title struct{ Text *string }

// TitleType describes Title.
var TitleType = &item.Type{
	Name:   "Title",
	Fields: []item.Field{{Name: "text", At: "s.yaml:4", Key: true, Shape: item.Shape{Kind: item.StringKind}}},
}

// ItemType implements [item.Item].
func (*Title) ItemType() *item.Type { return TitleType }

// ItemValues implements [item.Item].
func (t *Title) ItemValues() []item.Value { return []item.Value{item.Maybe(t.Text, item.String)} }

// HeadingSelector matches the elements that EmitTitles emits.
var HeadingSelector = dom.MustCSS("h1")

// EmitTitles emits a Title for each h1 of the page.
func EmitTitles(page *spider.Page) {
	for _, text := range HeadingSelector.Texts(page.Root()) {
		page.Emit(&Title{&text})
	}
}

// NewFollowHandler returns a page function that emits the titles, and follows every link with req.
func NewFollowHandler(req spider.Request) func(*spider.Page) {
	return func(page *spider.Page) {
		EmitTitles(page)
		page.FollowAll(page.Root(), spider.Links{}, req)
	}
}

// NewStart returns one start entry, which requests each URL with req.
func NewStart(req spider.Request, urls ...string) []spider.StartEntry {
	return []spider.StartEntry{{At: "s.yaml:1", Run: func(page *spider.Page) {
		for _, url := range urls {
			page.Visit(&url, req)
		}
	}}}
}

// NewDefinition returns a spider that starts at startURL, emits titles and follows every link. Each
// of modifiers that is not nil may change that.
func NewDefinition(startURL string, modifiers ...func(*spider.Spider)) *spider.Definition {
	newSpider := func(*spider.Args) *spider.Spider {
		s := &spider.Spider{
			Start: NewStart(spider.Request{}, startURL),
			Pages: []spider.Handler{{Name: "any", At: "s.yaml:6", Handle: NewFollowHandler(spider.Request{})}},
		}
		for _, modify := range modifiers {
			if modify != nil {
				modify(s)
			}
		}
		return s
	}
	return &spider.Definition{Name: "s", Items: []*item.Type{TitleType}, New: newSpider}
}

// NewRunner returns a started runner of definition.
func NewRunner(t testing.TB, definition *spider.Definition, config *settings.Settings) *spider.Runner {
	t.Helper()
	now := time.Now()
	runner, err := spider.NewRunner(definition, nil, now)
	if err == nil {
		err = runner.Start(config, slog.New(slog.DiscardHandler), now)
	}
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

// NewSettings returns the default settings with values applied.
func NewSettings(t testing.TB, values map[string]string) *settings.Settings {
	t.Helper()
	config := settings.Default()
	for name, value := range values {
		if err := config.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return config
}
