//go:build linux

package stress

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// The faults that writeFault injects.
const (
	connectionReset = iota
	noResponse
	slowBody
	truncatedBody
	tooManyRequests
	faultCount
)

// writeFault responds with fault. Its bodies contain the item 0, which must never be written.
func writeFault(fault int, w http.ResponseWriter, r *http.Request) {
	controller := http.NewResponseController(w)
	switch fault {
	case connectionReset:
		if conn, _, err := controller.Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	case noResponse:
		<-r.Context().Done()
	case slowBody:
		for writeText(w, "<h1>0</h1>") && controller.Flush() == nil {
			time.Sleep(200 * time.Millisecond)
		}
	case truncatedBody:
		w.Header().Set("Content-Length", "1000")
		writeText(w, "<h1>0</h1>")
	case tooManyRequests:
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestFaultyServer(t *testing.T) {
	const linkOffset = 500 // page n links to the three pages around n+linkOffset
	pageCount := selectSize(3000, 1_000_000)
	var requestCount atomic.Uint64
	url := startServer(t, func(out *bufio.Writer, w http.ResponseWriter, r *http.Request, pageID int) {
		fault := rand.New(rand.NewPCG(1, requestCount.Add(1))).IntN(100) // each fault has a probability of 1%
		if pageID%997 == 0 {
			fault = truncatedBody // on every attempt
		}
		if fault < faultCount {
			writeFault(fault, w, r)
			return
		}
		writeText(out, "<h1>%d</h1>", pageID)
		for next := pageID + linkOffset - 1; next <= min(pageID+linkOffset+1, pageCount); next++ {
			writeText(out, `<a href="/%d">x</a>`, next)
		}
	})
	args := fmt.Sprint("-a seeds=", linkOffset, " -s download_timeout=1 -s retry_backoff_max=1ms",
		" -s concurrent_requests=256 -s concurrent_requests_per_domain=256")
	result := runCrawler(t, crawlOptions{url: url, maxMegabytes: 250, args: args})

	// Each page must be either written or logged as failed.
	failures := regexp.MustCompile(`gave up.* http://[^/]+/(\d+)`).FindAllStringSubmatch(result.log, -1)
	for _, failure := range failures {
		pageID, _ := strconv.Atoi(failure[1])
		result.countsByID[pageID]++
	}
	result.requireResult(t, expectation{exit: 3, itemCount: pageCount, log: "unexpected EOF"})
	if int(result.Failed) != len(failures) || len(failures) > pageCount/100 {
		t.Errorf("%d requests failed and %d are logged, expected equal counts below 1%%", result.Failed, len(failures))
	}
	// Only the set of fingerprints may grow.
	halfwayMegabytes := result.peakMegabytes[len(result.peakMegabytes)/2]
	finalMegabytes := result.peakMegabytes[len(result.peakMegabytes)-1]
	t.Logf("peak %d MB at the halfway point", halfwayMegabytes)
	if finalMegabytes-halfwayMegabytes > 120*memoryLimitFactor {
		t.Errorf("memory grew from %d MB to %d MB in the second half", halfwayMegabytes, finalMegabytes)
	}
}

func TestInfiniteSites(t *testing.T) {
	sizeLimits := fmt.Sprintf("-s download_maxsize=%dMiB -s spool_maxsize=%dMiB", selectSize(1, 64), selectSize(16, 1024))
	serveInfiniteBody := func(out *bufio.Writer, _ http.ResponseWriter, _ *http.Request, _ int) {
		chunk := strings.Repeat("<p>more", 1000)
		for writeText(out, "%s", chunk) {
		}
	}
	t.Run("body", func(t *testing.T) {
		result := runCrawler(t, crawlOptions{url: startServer(t, serveInfiniteBody), args: sizeLimits, maxMegabytes: 300})
		result.requireResult(t, expectation{exit: 1, log: "download_maxsize"})
	})
	t.Run("feed", func(t *testing.T) {
		result := runCrawler(t, crawlOptions{url: startServer(t, serveInfiniteBody), page: "xml", args: sizeLimits})
		result.requireResult(t, expectation{exit: 1, log: "spool_maxsize"})
	})
	t.Run("redirects", func(t *testing.T) {
		url := startServer(t, func(_ *bufio.Writer, w http.ResponseWriter, r *http.Request, pageID int) {
			http.Redirect(w, r, fmt.Sprint("/", pageID+1), http.StatusFound)
		})
		runCrawler(t, crawlOptions{url: url}).requireResult(t, expectation{exit: 1, log: "redirect_max_times"})
	})
	t.Run("meta refreshes", func(t *testing.T) {
		url := startServer(t, func(out *bufio.Writer, _ http.ResponseWriter, _ *http.Request, pageID int) {
			writeText(out, `<html><meta http-equiv=refresh content="0;url=/%d">`, pageID+1)
		})
		runCrawler(t, crawlOptions{url: url}).requireResult(t, expectation{exit: 1, log: "redirect_max_times"})
	})
	t.Run("link chain", func(t *testing.T) {
		pageCount := selectSize(200, 50_000)
		url := startServer(t, serveInfiniteChain) + "1"
		options := crawlOptions{url: url, args: fmt.Sprint("-s depth_limit=", pageCount-1)}
		runCrawler(t, options).requireResult(t, expectation{itemCount: pageCount})
	})
	t.Run("repeating path", func(t *testing.T) {
		url := startServer(t, func(out *bufio.Writer, _ http.ResponseWriter, r *http.Request, _ int) {
			writeText(out, `<h1>%d</h1><a href="again/">x</a>`, strings.Count(r.URL.Path, "/"))
		})
		runCrawler(t, crawlOptions{url: url}).requireResult(t, expectation{itemCount: 4})
	})
	t.Run("growing path", func(t *testing.T) {
		const defaultURLLengthLimit = 2083
		url := startServer(t, func(out *bufio.Writer, _ http.ResponseWriter, r *http.Request, _ int) {
			writeText(out, `<h1>%d</h1><a href="%05[1]d/">x</a>`, strings.Count(r.URL.Path, "/"))
		})
		pageCount := 1 + (defaultURLLengthLimit-len(url))/len("00001/")
		runCrawler(t, crawlOptions{url: url}).requireResult(t, expectation{itemCount: pageCount, log: "urllength_limit"})
	})
}

func TestManyLinks(t *testing.T) {
	pageCount := selectSize(2000, 100_000)
	url := startServer(t, newLinkIndexHandler(pageCount))
	runCrawler(t, crawlOptions{url: url, maxMegabytes: 250}).requireResult(t, expectation{itemCount: pageCount})
}

func TestManyForms(t *testing.T) {
	pageCount := selectSize(500, 20_000)
	url := startServer(t, newIndexHandler(pageCount, "<html>", "", func(_ *http.Request, pageID int) string {
		return fmt.Sprintf(`<form action="/%d"><input name=a value=1><button>Go</button></form>`, pageID)
	}))
	result := runCrawler(t, crawlOptions{url: url, page: "forms", maxMegabytes: 250})
	result.requireResult(t, expectation{itemCount: pageCount})
}

func TestLargeSitemap(t *testing.T) {
	const startTag = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	pageCount := selectSize(1000, 50_000)
	url := startServer(t, newIndexHandler(pageCount, startTag, "</urlset>", func(r *http.Request, pageID int) string {
		return fmt.Sprintf("<url><loc>http://%s/%d</loc><lastmod>2024-03-09</lastmod></url>\n", r.Host, pageID)
	}))
	runCrawler(t, crawlOptions{url: url, page: "sitemap"}).requireResult(t, expectation{itemCount: pageCount})
}

func TestManyHosts(t *testing.T) {
	hostCount := selectSize(1500, 10_000)
	// Bound to the loopback device, one listener serves all of 127.0.0.0/8 and no other interface.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		_ = raw.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
		return err
	}}
	listener, err := config.Listen(t.Context(), "tcp4", ":0")
	requireNoError(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	server := &http.Server{Handler: newIndexHandler(hostCount, "<html>", "", func(_ *http.Request, pageID int) string {
		return fmt.Sprintf(`<a href="http://127.1.%d.%d:%d/%d">x</a>`, pageID/250, pageID%250+1, port, pageID)
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	result := runCrawler(t, crawlOptions{
		url:  fmt.Sprintf("http://127.0.0.1:%d/", port),
		args: "-a any_domain=true -s concurrent_requests=256 -s retry_enabled=false",
	})
	result.requireResult(t, expectation{itemCount: hostCount})
}

func TestHugeRangeIsEvaluatedLazily(t *testing.T) {
	url := startServer(t, newLinkIndexHandler(0))
	for name, options := range map[string]crawlOptions{
		"start":                 {args: "-a seeds=100000000"},
		"follow":                {page: "for"},
		"follow, one at a time": {page: "for", args: "-s concurrent_requests=1"},
	} {
		t.Run(name, func(t *testing.T) {
			itemCount := selectSize(100, 100_000)
			options.url = url
			options.maxMegabytes = 300
			options.args += fmt.Sprint(" -s closespider_itemcount=", itemCount)
			result := runCrawler(t, options)
			if result.Exit != 0 || len(result.countsByID) != itemCount || result.Waiting > 500_000 {
				t.Errorf("exit %d with %d items and %d queued requests, expected 0 with %d and at most 500000\n%s",
					result.Exit, len(result.countsByID), result.Waiting, itemCount, result.getLogTail())
			}
		})
	}
}

func TestClosedStdoutFailsCrawl(t *testing.T) {
	result := runCrawler(t, crawlOptions{url: startServer(t, serveInfiniteChain) + "1", closeStdout: true})
	result.requireResult(t, expectation{exit: 1, itemCount: 1, log: "broken pipe"})
}

func TestFullDisk(t *testing.T) {
	const maxFileBytes = 20_000
	diskFull := expectation{exit: 1, log: "file too large"}
	readOutput := func(dir string) string {
		data, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
		requireNoError(t, err)
		return string(data)
	}
	t.Run("keeps the previous output", func(t *testing.T) {
		url := startServer(t, newLinkIndexHandler(selectSize(4000, 20_000)))
		dir := t.TempDir()
		requireNoError(t, os.WriteFile(filepath.Join(dir, "out.jsonl"), []byte("previous"), 0o600))
		result := runCrawler(t, crawlOptions{url: url, dir: dir, maxFileBytes: maxFileBytes, args: "-O out.jsonl"})
		result.requireResult(t, diskFull)
		if output := readOutput(dir); output != "previous" {
			t.Errorf(`out.jsonl is %.100q, expected "previous"`, output)
		}
	})
	t.Run("a job resumes when space is available", func(t *testing.T) {
		pageCount := selectSize(200, 5000)
		options := crawlOptions{
			url: startServer(t, serveInfiniteChain) + "1", dir: t.TempDir(), maxFileBytes: maxFileBytes,
			args: fmt.Sprint("-O out.jsonl --job job -s depth_limit=", pageCount-1),
		}
		result := runCrawler(t, options)
		result.requireResult(t, diskFull)
		for result.Exit == diskFull.exit && strings.Contains(result.log, diskFull.log) {
			options.maxFileBytes *= 2
			result = runCrawler(t, options)
		}
		result.countsByID = countItemIDs(strings.NewReader(readOutput(options.dir)), false)
		result.requireResult(t, expectation{itemCount: pageCount})
	})
	t.Run("a spooled feed fails", func(t *testing.T) {
		url := startServer(t, newFeedHandler(feedFormats["jsonl"], 10_000))
		runCrawler(t, crawlOptions{url: url, page: "jsonl", maxFileBytes: maxFileBytes}).requireResult(t, diskFull)
	})
}
