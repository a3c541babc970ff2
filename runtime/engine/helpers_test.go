package engine_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/redis"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type settingValues = map[string]string

// newOptions has a short retry backoff, unless values set one.
func newOptions(values settingValues) engine.Options {
	all := settingValues{"retry_backoff": "1ms", "httpproxy_enabled": "false"}
	maps.Copy(all, values)
	return engine.Options{Settings: all, Backends: []output.Backend{redis.Backend}}
}

func newJobOptions(t *testing.T, values settingValues) engine.Options {
	options := newOptions(values)
	options.Settings["jobdir"] = filepath.Join(t.TempDir(), "job")
	return options
}

func newRedisOptions(t *testing.T, values settingValues) engine.Options {
	options := newOptions(values)
	options.Settings["redis_url"] = servers.StartRedis(t).URL
	return options
}

func runInResumableModes(t *testing.T, test func(*testing.T, engine.Options)) {
	t.Run("job", func(t *testing.T) { test(t, newJobOptions(t, nil)) })
	t.Run("redis", func(t *testing.T) { test(t, newRedisOptions(t, nil)) })
}

func runInAllModes(t *testing.T, test func(*testing.T, engine.Options)) {
	t.Run("memory", func(t *testing.T) { test(t, newOptions(nil)) })
	runInResumableModes(t, test)
}

// addFileOutput makes the crawl overwrite a file, and returns the function that reads its titles.
func addFileOutput(t *testing.T, options *engine.Options) (readTitles func() []string) {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	options.Outputs = []output.Spec{output.FromFlag(path, true)}
	return func() []string {
		data, _ := os.ReadFile(path) // a missing file has no titles
		return parseTitles(t, data)
	}
}

func withStartURLs(urls ...string) func(*spider.Spider) {
	return func(s *spider.Spider) { s.Start = spidertest.NewStart(spider.Request{}, urls...) }
}

func withHandler(handle func(*spider.Page)) func(*spider.Spider) {
	return func(s *spider.Spider) { s.Pages[0].Handle = handle }
}

func withPipeline(steps ...spider.Step) func(*spider.Spider) {
	return func(s *spider.Spider) { s.Pipeline = steps }
}

type crawlResult struct {
	*engine.Summary
	err    error
	titles []string // on stdout, in order
	log    string   // followed by the summary
}

func runCrawl(t *testing.T, definition *spider.Definition, options engine.Options) crawlResult {
	t.Helper()
	var stdout, log bytes.Buffer
	options.Stdout = &stdout
	options.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	summary, err := engine.Run(t.Context(), definition, options)
	if isFinished := summary.Exit == 0 || summary.Exit == 3; isFinished != (err == nil) {
		t.Errorf("Run returned the error %v with exit status %d", err, summary.Exit)
	}
	return crawlResult{summary, err, parseTitles(t, stdout.Bytes()), log.String() + summary.String()}
}

// runWorkers runs one crawl on three workers, and returns all their titles.
func runWorkers(t *testing.T, definition *spider.Definition, options engine.Options) (titles []string) {
	options.Crawl = "one"
	results := make([]crawlResult, 3)
	var workers sync.WaitGroup
	for index := range results {
		workers.Go(func() { results[index] = runCrawl(t, definition, options) })
	}
	workers.Wait()
	for _, result := range results {
		titles = append(titles, result.titles...)
		if result.Exit != 0 || result.Items != results[0].Items {
			t.Errorf("expected exit status 0 and the same item count on each worker:\n%s", result.log)
		}
	}
	return titles
}

func parseTitles(t *testing.T, jsonLines []byte) (titles []string) {
	t.Helper()
	for line := range bytes.Lines(jsonLines) {
		var title struct{ Text string }
		if err := json.Unmarshal(line, &title); err != nil {
			t.Errorf("%q: %v", line, err)
		}
		titles = append(titles, title.Text)
	}
	return titles
}

// expected describes a crawlResult.
type expected struct {
	exit   int
	titles []string // in any order
	log    string   // a substring
}

func expectTitles(titles ...string) expected { return expected{titles: titles} }

func (r crawlResult) assert(t *testing.T, e expected) {
	t.Helper()
	if r.Exit != e.exit || !hasSameElements(r.titles, e.titles) || !strings.Contains(r.log, e.log) {
		t.Errorf(
			"exit status %d with %q, expected %d with %q and %q in the log:\n%s", r.Exit, r.titles, e.exit, e.titles,
			e.log, r.log,
		)
	}
}

func hasSameElements(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func assertDistinctCount(t *testing.T, titles []string, expectedCount int) {
	t.Helper()
	distinctCount := len(slices.Compact(slices.Sorted(slices.Values(titles))))
	if len(titles) != expectedCount || distinctCount != expectedCount {
		t.Errorf("%d items, %d of them distinct; expected %d", len(titles), distinctCount, expectedCount)
	}
}

func newCrawler(t *testing.T, definition *spider.Definition, options engine.Options) *engine.Crawler {
	t.Helper()
	crawler, err := engine.New(definition, options)
	if err != nil {
		t.Fatal(err)
	}
	return crawler
}
