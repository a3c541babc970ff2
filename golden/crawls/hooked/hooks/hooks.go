// Package hooks has a hook for each role.
package hooks

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/PuerkitoBio/goquery"

	"github.com/spidergen/spidergen/golden/generated/hooked/items"
	"github.com/spidergen/spidergen/runtime/crawl"
)

var opened atomic.Bool

// Open runs before the first request.
func Open() { opened.Store(true) }

// Close runs after the last item.
func Close(context.Context) error { return nil }

// Minutes returns the length of opening hours such as 9-17. It panics for "never".
func Minutes(_ context.Context, hours string) (int, error) {
	if hours == "never" {
		panic("no hours")
	}
	var from, to int
	if _, err := fmt.Sscanf(hours, "%d-%d", &from, &to); err != nil {
		return 0, fmt.Errorf("%q is not a span of hours", hours)
	}
	return (to - from) * 60, nil
}

// Cells takes a goquery selection.
func Cells(table *goquery.Selection) int { return table.Find("td").Length() }

// Label takes a pointer, so it is also called with a missing value.
func Label(nick *string, size int64) string {
	if nick == nil {
		return fmt.Sprint(size, " bytes")
	}
	return *nick
}

// Sizes takes JSON in the types of encoding/json.
func Sizes(object map[string]any, objects []map[string]any, list []any) string {
	return fmt.Sprint(object, objects, list)
}

// Extra emits an item and sends a request.
func Extra(page *crawl.Page) error {
	page.Emit(&items.Pool{Name: new(page.Root().Selection().Find("title").Text())})
	page.Visit(new("/hidden"), crawl.Request{Page: "pool"})
	return nil
}

// Finish sets a field, and drops one of the items.
func Finish(pool *items.Pool) bool {
	pool.Opened = new(opened.Load())
	return *pool.Name != "Drained"
}

// Stamp adds a header.
func Stamp(ctx context.Context, req *crawl.Outgoing, next crawl.Next) (*crawl.Response, error) {
	req.Header.Set("X-Stamp", "1")
	return next(ctx, req)
}
