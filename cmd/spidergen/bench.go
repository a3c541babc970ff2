package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/buildcache"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/demosite"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

// benchSpec requests one book's page repeatedly, since the site ignores the query string.
const benchSpec = `params:
  base: {type: url}
  pages: {type: int}
start:
  for: {n: 1..pages}
  url: ${base}/books/salt-and-smoke?n=${n}
items:
  Book:
    upc: {xpath: "//th[.='UPC']/following-sibling::td"}
    title: {css: h1, required: true}
    price: {css: .price, type: decimal}
    in_stock: {css: .availability, re: '(\d+) available', type: int}
    tags: {css: .tags a, type: list}
    url: ${url}
pages:
  book:
    emit: Book
expect: {filled: {Book.price: 100%}, max_failed: 0}
`

func newBenchCommand() *cobra.Command {
	var pageCount, connectionCount int
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure how fast this machine crawls the demo site",
		Long: `Bench serves the demo site on loopback, and runs a crawler that extracts six
fields from each of many small pages and writes them as JSON Lines. The site
shares the CPU with the crawler, so the crawler's own CPU time is reported too.`,
		Example: `  spidergen bench
  spidergen bench --pages 500000 --connections 64`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if pageCount < 1 || connectionCount < 1 {
				return usage.Errorf("--pages and --connections must be at least 1")
			}
			summary, cpuTime, err := runBenchmark(cmd, pageCount, connectionCount)
			if err != nil {
				return err
			}
			seconds := max(summary.Seconds, 0.001)
			return printTable(cmd.OutOrStdout(), [][]string{
				{"machine", fmt.Sprintf("%s/%s, %s",
					runtime.GOOS, runtime.GOARCH, humanize.FormatCount(runtime.GOMAXPROCS(0), "core"))},
				{"crawled", fmt.Sprintf("%s and %s in %s, with %s",
					humanize.FormatCount(summary.Pages, "page"), humanize.FormatCount(summary.Items, "item"),
					humanize.FormatDuration(summary.Seconds), humanize.FormatCount(connectionCount, "connection"))},
				{"speed", fmt.Sprintf("%s pages/s, %s/s",
					humanize.FormatRate(float64(summary.Pages)/seconds),
					humanize.FormatSize(int64(float64(summary.Bytes)/seconds)))},
				{"crawler's CPU", fmt.Sprintf("%s, %s µs a page",
					humanize.FormatDuration(cpuTime.Seconds()),
					humanize.FormatRate(float64(cpuTime.Microseconds())/float64(summary.Pages)))},
			})
		},
	}
	cmd.Flags().IntVar(&pageCount, "pages", 50_000, "crawl `N` pages")
	cmd.Flags().IntVar(&connectionCount, "connections", 32, "send `N` concurrent requests")
	return cmd
}

// runBenchmark returns the summary of the crawl, and the CPU time of the crawler's process.
func runBenchmark(
	cmd *cobra.Command, pageCount, connectionCount int,
) (summary engine.Summary, cpuTime time.Duration, err error) {
	spider, err := spec.Parse("bench.yaml", []byte(benchSpec))
	if err != nil {
		return summary, 0, err
	}
	binary, err := buildcache.GetCrawler(buildcache.Program{Spider: spider, OnCompile: newCompileNotifier(cmd, spider)})
	if err != nil {
		return summary, 0, err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "spidergen-bench")
	if err != nil {
		return summary, 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return summary, 0, err
	}
	server := &http.Server{Handler: demosite.New(), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // if it fails, so does the crawl
	defer func() { _ = server.Close() }()

	crawler := exec.CommandContext(ctx, binary,
		"-a", "base=http://"+listener.Addr().String(), "-a", fmt.Sprint("pages=", pageCount),
		"-s", fmt.Sprint("concurrent_requests=", connectionCount),
		"-s", fmt.Sprint("concurrent_requests_per_domain=", connectionCount),
		"-O", "items.jsonl", "--stats", "stats.json", "-L", "warning")
	crawler.Dir, crawler.Stderr = dir, cmd.ErrOrStderr()
	crawler.Cancel = func() error { return crawler.Process.Signal(os.Interrupt) }
	crawler.WaitDelay = 5 * time.Second
	if err := crawler.Run(); err != nil {
		return summary, 0, fmt.Errorf("the crawl did not finish, so nothing was measured: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "stats.json"))
	if err != nil {
		return summary, 0, err
	}
	err = json.Unmarshal(data, &summary)
	return summary, crawler.ProcessState.UserTime() + crawler.ProcessState.SystemTime(), err
}
