package report

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/item"
)

var bookType = &item.Type{Name: "Book", Fields: []item.Field{{Name: "_raw", Hidden: true}, {Name: "title"}}}

func newBookRow(title string) item.Row {
	return item.Row{Type: bookType, Values: []item.Value{item.String("hidden value"), item.String(title)}}
}

// newSummary returns the summary of a crawl that processes 4 pages per second, with one book each.
func newSummary(pageCount int64) *stats.Summary {
	fields := []stats.FieldStats{{Name: "title", Filled: pageCount}}
	return &stats.Summary{
		Spider: "shop", Seconds: float64(pageCount) / 4, Pages: pageCount, Items: pageCount,
		Responses: stats.Counts{"200": max(pageCount, 1)},
		Types:     []stats.ItemTypeStats{{Name: "Book", Items: pageCount, Fields: fields}},
	}
}

func newTestRecorder() *Recorder {
	return NewRecorder(strings.NewReplacer("hunter2", "${password}").Replace)
}

func TestReportEscapesScrapedTextAndRedactsSecrets(t *testing.T) {
	const scraped = `"></td><script>x</script><img src=x onerror=y> %s &amp;`
	r := newTestRecorder()
	r.RecordProgress(newSummary(0))
	r.RecordItem(newBookRow(scraped))
	r.RecordItem(newBookRow(strings.Repeat("x", maxTextRunes-4) + "hunter2"))
	slog.New(r.LogHandler()).Error(scraped, "at", scraped, "url", scraped, "error", "because "+scraped)
	s := newSummary(2)
	s.Problems = []string{scraped}
	s.DroppedHosts = stats.Counts{scraped: 1}

	page := string(RenderHTML([]Crawl{{s, r}, {newSummary(0), newTestRecorder()}}))
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	occurrenceCount := 0
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			occurrenceCount += strings.Count(node.Data, scraped)
		} else if node.Data == "script" || node.Data == "img" {
			t.Errorf("the page has a %s element", node.Data)
		}
	}
	if occurrenceCount != 7 {
		t.Errorf("the scraped text occurs %d times, expected 7:\n%s", occurrenceCount, page)
	}
	for _, forbidden := range []string{"hunt", "hidden value", "NaN", "Inf", "%!", "url(", "http:", "https:"} {
		if strings.Contains(page, forbidden) {
			t.Errorf("the page contains %q", forbidden)
		}
	}
}

func TestRecorderIsBoundedInLongCrawl(t *testing.T) {
	const pageCount = 100_000
	r := newTestRecorder()
	log := slog.New(r.LogHandler())
	for n := range int64(pageCount) {
		r.RecordProgress(newSummary(n))
		r.RecordItem(newBookRow(fmt.Sprint(n)))
		log.Warn("field error", "at", fmt.Sprint("s.yaml:", n%150), "error", n)
	}

	items := r.itemsByType["Book"].elements
	if lastTitle := *items[len(items)-1][0]; len(items) > maxItemsPerType || lastTitle != "98304" {
		t.Errorf("%d items up to %s, expected at most %d up to 98304", len(items), lastTitle, maxItemsPerType)
	}
	if pointCount := len(r.dataPoints.elements); pointCount > maxDataPoints {
		t.Errorf("%d data points, expected at most %d", pointCount, maxDataPoints)
	}
	warningCount := r.ungroupedCount
	for _, group := range r.ErrorGroups() {
		warningCount += group.Count
	}
	if warningCount != pageCount {
		t.Errorf("%d warnings counted, expected %d", warningCount, pageCount)
	}
	page := string(RenderHTML([]Crawl{{newSummary(pageCount), r}}))
	if len(page) > 100_000 || !strings.Contains(page, "mean 4, peak 4") {
		t.Errorf(`the page has %d bytes, expected at most 100000, with "mean 4, peak 4"`, len(page))
	}
}

func TestResumedCrawlShowsRatesOfCurrentRun(t *testing.T) {
	points := []dataPoint{{0, 5000, 0, 0}, {1, 5010, 20, 0}, {2, 5040, 20, 1}}
	expected := []interval{{0, 1, [3]float64{10, 20, 0}}, {1, 2, [3]float64{30, 0, 1}}}
	if actual := computeIntervals(points, points[2]); !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
