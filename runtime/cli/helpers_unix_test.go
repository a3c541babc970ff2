//go:build unix

package cli

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	goparquet "github.com/parquet-go/parquet-go"

	redisfrontier "github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mongodb"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/parquet"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/output/xlsx"
	"github.com/spidergen/spidergen/runtime/redis"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// siteURLVariable is the environment variable that makes the test binary run as a crawler of that URL.
const siteURLVariable = "SPIDERGEN_TEST_SITE"

var databaseBackends = []output.Backend{sqlite.Backend, postgres.Backend, mysql.Backend, mongodb.Backend}

func TestMain(m *testing.M) {
	if siteURL := os.Getenv(siteURLVariable); siteURL != "" {
		redisfrontier.LeaseTTL = 3 * time.Second // tests wait for leases to expire
		Main(newTreeDefinition(siteURL), parquet.Backend, xlsx.Backend, redis.Backend,
			sqlite.Backend, postgres.Backend, mysql.Backend, mongodb.Backend)
	}
	_ = os.Unsetenv("GITHUB_ACTIONS") // keep the test crawls out of the summary of the CI workflow
	os.Exit(m.Run())
}

// newTreeDefinition returns a spider that emits the item "page/N." for each page of a treeSite. It starts
// at page 1, or with `-a tasks=URL` at the page of each task.
func newTreeDefinition(siteURL string) *scrape.Definition {
	newSpider := func(args *scrape.Args) *scrape.Spider {
		start := scrape.StartEntry{Run: func(p *scrape.Page) { p.Visit(new(siteURL+"/1"), scrape.Request{}) }}
		if databaseURL := args.GetParam("tasks").Text(); databaseURL != nil {
			start.Tasks = &scrape.Tasks{Open: tasks.OpenSource, From: *databaseURL}
			start.Run = func(p *scrape.Page) {
				p.Visit(new(siteURL+"/"+*p.Task().Get("task").Text()), scrape.Request{DontFilter: true})
			}
		}
		return &scrape.Spider{
			Start: []scrape.StartEntry{start},
			Pages: []scrape.Handler{{Name: "any", Handle: func(p *scrape.Page) {
				p.Emit(&visit{"page" + strings.TrimPrefix(p.URL(), siteURL) + "."})
				p.FollowAll(p.Root(), scrape.Links{}, scrape.Request{})
			}}},
		}
	}
	params := []scrape.Param{{Name: "tasks", Type: "string"}}
	return &scrape.Definition{Name: "tree", Params: params, Items: []*item.Type{visitType}, New: newSpider}
}

// treeSite is a site in which page n links to the pages 2n and 2n+1.
type treeSite struct {
	*httptest.Server
	pageCount int
	latency   time.Duration

	observable
	requestTimes   []time.Time
	requestedPages map[int]bool
	lastPageGate   chan struct{} // the last page responds once this is closed
}

func startTreeSite(t *testing.T, pageCount int, latency time.Duration) *treeSite {
	s := &treeSite{pageCount: pageCount, latency: latency, requestedPages: map[int]bool{}}
	s.lastPageGate = make(chan struct{})
	close(s.lastPageGate)
	s.Server = httptest.NewServer(http.HandlerFunc(s.servePage))
	t.Cleanup(s.Close)
	return s
}

func (s *treeSite) servePage(w http.ResponseWriter, r *http.Request) {
	page, err := strconv.Atoi(r.URL.Path[1:])
	if err != nil {
		return
	}
	var gate chan struct{}
	s.update(func() {
		s.requestTimes = append(s.requestTimes, time.Now())
		s.requestedPages[page] = true
		gate = s.lastPageGate
	})
	time.Sleep(s.latency)
	if page == s.pageCount {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	}
	_, _ = io.WriteString(w, "<p>")
	for child := 2 * page; child <= min(2*page+1, s.pageCount); child++ {
		_, _ = fmt.Fprintf(w, `<a href="/%d">x</a>`, child)
	}
}

// blockLastPage keeps every crawl from finishing until unblock is called.
func (s *treeSite) blockLastPage() (unblock func()) {
	gate := make(chan struct{})
	s.update(func() { s.lastPageGate = gate })
	return func() { close(gate) }
}

func (s *treeSite) getRequestCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requestTimes)
}

func (s *treeSite) waitForRequests(t *testing.T, requestCount int) {
	t.Helper()
	if !s.waitUntil(func() bool { return len(s.requestTimes) >= requestCount }) {
		t.Fatalf("timeout: %d requests, expected %d", s.getRequestCount(), requestCount)
	}
}

func (s *treeSite) waitForDistinctPages(t *testing.T, pageCount int) {
	t.Helper()
	if !s.waitUntil(func() bool { return len(s.requestedPages) >= pageCount }) {
		t.Fatalf("timeout: %d requests, expected %d distinct pages", s.getRequestCount(), pageCount)
	}
}

// crawlerProcess is the test binary running as a crawler.
type crawlerProcess struct {
	*exec.Cmd
	stderr *syncBuffer
}

// startCrawler starts a crawler of s with the working directory dir.
func (s *treeSite) startCrawler(t *testing.T, dir string, args ...string) crawlerProcess {
	t.Helper()
	return s.startWrappedCrawler(t, dir, nil, args)
}

// startWrappedCrawler starts the command wrapper, followed by the crawler's path and args.
func (s *treeSite) startWrappedCrawler(t *testing.T, dir string, wrapper, args []string) crawlerProcess {
	t.Helper()
	executable, err := os.Executable()
	requireNoError(t, err)
	command := append(append(wrapper, executable), args...)
	p := crawlerProcess{exec.CommandContext(t.Context(), command[0], command[1:]...), new(syncBuffer)}
	p.Dir = dir
	p.Env = append(os.Environ(), siteURLVariable+"="+s.URL)
	p.Stderr = p.stderr
	requireNoError(t, p.Start())
	return p
}

// requireExit waits for the process, and checks its exit status and its stderr.
func (p crawlerProcess) requireExit(t *testing.T, expectedExit int, expectedLog ...string) {
	t.Helper()
	_ = p.Wait() // ProcessState has the status
	if p.ProcessState.ExitCode() != expectedExit {
		t.Fatalf("%v, expected exit status %d\n%s", p.ProcessState, expectedExit, p.stderr)
	}
	assertContains(t, p.stderr.String(), expectedLog...)
}

func (p crawlerProcess) kill(t *testing.T) {
	t.Helper()
	requireNoError(t, p.Process.Kill())
	_ = p.Wait() // the error is the kill
}

// crawlWithKills kills a crawler killCount times at pseudo-random points, including its startup, and then
// runs it to completion.
func (s *treeSite) crawlWithKills(t *testing.T, dir string, killCount int, args ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	// After a kill that follows the last page, the next run would start a new crawl.
	unblock := s.blockLastPage()
	for range killCount {
		crawler := s.startCrawler(t, dir, args...)
		moreRequests := random.IntN(2) * random.IntN(3*s.pageCount/killCount)
		s.waitForRequests(t, min(s.getRequestCount()+moreRequests, s.pageCount*3/4))
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond) // jitter; no ordering depends on it
		crawler.kill(t)
	}
	unblock()
	s.startCrawler(t, dir, args...).requireExit(t, 0)
}

var itemPattern = regexp.MustCompile(`page/\d+\.`)

// assertItems checks that text has the items of expectedCount distinct pages, each at most maxCopies times.
func assertItems(t *testing.T, name, text string, expectedCount, maxCopies int) {
	t.Helper()
	copies := map[string]int{}
	for _, page := range itemPattern.FindAllString(text, -1) {
		copies[page]++
	}
	if len(copies) != expectedCount {
		t.Errorf("%s has %d distinct items, expected %d", name, len(copies), expectedCount)
	}
	maps.DeleteFunc(copies, func(_ string, count int) bool { return count <= maxCopies })
	if len(copies) > 0 {
		t.Errorf("%s has items more than %d times: %v", name, maxCopies, copies)
	}
}

// readOutputText returns the uncompressed text of an output file of any format.
func readOutputText(t *testing.T, path string) string {
	t.Helper()
	data := readFile(t, path)
	var text bytes.Buffer
	appendText := func(r io.Reader, err error) {
		requireNoError(t, err)
		_, err = text.ReadFrom(r)
		requireNoError(t, err)
	}
	switch filepath.Ext(path) {
	case ".gz":
		appendText(gzip.NewReader(strings.NewReader(data)))
	case ".xlsx":
		archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
		requireNoError(t, err)
		for _, member := range archive.File {
			appendText(member.Open())
		}
	case ".parquet":
		rows, err := goparquet.ReadFile[struct {
			By string `parquet:"by,optional"`
		}](path)
		requireNoError(t, err)
		return fmt.Sprint(rows)
	default:
		return data
	}
	return text.String()
}

func newSQLiteURL(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "a.db") }
