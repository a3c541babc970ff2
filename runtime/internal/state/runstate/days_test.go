package runstate_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/generated/monitor"
	"github.com/spidergen/spidergen/runtime/cli"
	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	redisfrontier "github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/redis"
)

// With this variable, the test binary is the crawler of specs/monitor.yaml.
const crawlerVariable = "SPIDERGEN_TEST_MONITOR"

func TestMain(m *testing.M) {
	if os.Getenv(crawlerVariable) != "" {
		redisfrontier.LeaseTTL = time.Second // the next run waits this long for the leases of a killed one
		cli.Main(monitor.Definition, postgres.Backend, mysql.Backend, redis.Backend)
	}
	os.Exit(m.Run())
}

// fault is what goes wrong in the first run of a day.
type fault int

const (
	noFault fault = iota
	siteOutage
	listingOutage
	bookOutage
	webhookOutage
	killDuringCrawl
	killAtLastPage // which races with publishing
	killAtWebhook  // after publishing
	faultCount
)

const booksPerPage = 8

// simulatedShop serves the markup of the demo site, and is also the webhook.
type simulatedShop struct {
	mu     sync.Mutex
	random *rand.Rand
	prices map[int]int // by UPC
	nextID int

	expectedHistory map[int][]string // by UPC
	expectedAlerts  []string
	alerts          map[string]string // by idempotency key

	fault         fault
	requestCount  int
	faultyRequest int
	process       *os.Process
}

// advanceDay adds, reprices and removes books. At least one price falls enough for an alert.
func (s *simulatedShop) advanceDay(addedCount int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	upcs := slices.Sorted(maps.Keys(s.prices))
	s.random.Shuffle(len(upcs), func(i, j int) { upcs[i], upcs[j] = upcs[j], upcs[i] })
	for i, upc := range upcs[:min(len(upcs), 3+s.random.IntN(3))] {
		old := s.prices[upc]
		if i == 1 || i == 4 {
			delete(s.prices, upc)
			s.expectedHistory[upc] = append(s.expectedHistory[upc], fmt.Sprintf("removed %d %d", old, old))
			continue
		}
		s.prices[upc] = old + 1 + s.random.IntN(100)
		if i == 0 {
			s.prices[upc] = old * 3 / 4
			alert := fmt.Sprintf("Book %d is now %d, down from %d", upc, s.prices[upc], old)
			s.expectedAlerts = append(s.expectedAlerts, alert)
		}
		s.expectedHistory[upc] = append(s.expectedHistory[upc], fmt.Sprintf("changed %d %d", s.prices[upc], old))
	}
	for range addedCount {
		upc := s.random.IntN(s.nextID + 1) // a removed book may return
		if _, isListed := s.prices[upc]; isListed || upc == s.nextID || slices.Contains(upcs, upc) {
			upc = s.nextID
			s.nextID++
		}
		s.prices[upc] = 500 + s.random.IntN(400)
		s.expectedHistory[upc] = append(s.expectedHistory[upc], fmt.Sprintf("new %d 0", s.prices[upc]))
	}
}

func (s *simulatedShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path == "/webhook" {
		s.serveWebhook(w, r)
		return
	}
	s.requestCount++
	upcs := slices.Sorted(maps.Keys(s.prices))
	pages := slices.Collect(slices.Chunk(upcs, booksPerPage))
	pageIndex, _ := strconv.Atoi(r.FormValue("page"))
	upc, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/books/"))
	isBook := err == nil
	switch {
	case s.fault == siteOutage, s.fault == listingOutage && pageIndex == 1,
		s.fault == bookOutage && isBook && upc%4 == 0:
		http.Error(w, "try later", http.StatusServiceUnavailable)
	case isBook:
		_, _ = fmt.Fprintf(w, `<html><h1>Book %d</h1><p class=price>£%d</p><table><tr><th>UPC<td>%[1]d</table>`,
			upc, s.prices[upc])
	default:
		_, _ = fmt.Fprint(w, "<html>")
		for _, upc := range pages[pageIndex] {
			_, _ = fmt.Fprintf(w, `<article><h3><a href="/books/%d">Book</a></h3></article>`, upc)
		}
		if pageIndex+1 < len(pages) {
			_, _ = fmt.Fprintf(w, `<li class=next><a href="?page=%d">Next</a>`, pageIndex+1)
		}
	}
	if s.fault == killDuringCrawl && s.requestCount == s.faultyRequest {
		_ = s.process.Kill() // it may have ended
	}
	if s.fault == killAtLastPage && s.requestCount == len(upcs)+len(pages) {
		process := s.process
		time.AfterFunc(time.Duration(s.faultyRequest)*time.Millisecond, func() { _ = process.Kill() })
	}
}

func (s *simulatedShop) serveWebhook(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text, Event string }
	if s.fault == webhookOutage || json.NewDecoder(r.Body).Decode(&message) != nil {
		http.NotFound(w, r)
		return
	}
	if message.Event == "item" {
		s.alerts[r.Header.Get("Idempotency-Key")] = message.Text
	}
	if s.fault == killAtWebhook {
		_ = s.process.Kill() // it may have ended
	}
}

// runMonitor returns the exit status, which is -1 after a kill, and the log.
func (s *simulatedShop) runMonitor(t *testing.T, f fault, args []string) (int, string) {
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), crawlerVariable+"=1", "GITHUB_ACTIONS="), &log
	s.mu.Lock()
	s.fault, s.requestCount, s.faultyRequest = f, 0, 1+s.random.IntN(len(s.prices))
	err := cmd.Start()
	s.process = cmd.Process
	s.mu.Unlock()
	assert.NoError(t, err)
	_ = cmd.Wait() // ProcessState has the result
	return cmd.ProcessState.ExitCode(), log.String()
}

func readHistory(t *testing.T, databaseURL string) map[int][]string {
	backends := []output.Backend{sqlite.Backend, postgres.Backend, mysql.Backend}
	db := assert.RequireValue(output.Connect(t.Context(), backends, databaseURL)).(*sqlstore.DB)
	defer func() { _ = db.Close() }()
	type row struct {
		upc   int
		text  string
		crawl time.Time
	}
	var rows []row
	query := "SELECT upc, event, price, COALESCE(old_price, 0), _crawl FROM history"
	assert.NoError(t, sqlstore.ForEachRow(assert.RequireValue(db.Query(query)), func(values []any) error {
		parseNumber := func(index int) int {
			return int(assert.RequireValue(strconv.ParseFloat(sqlstore.FormatValue(values[index]), 64)))
		}
		crawl, err := time.Parse(time.RFC3339Nano, sqlstore.FormatValue(values[4]))
		text := fmt.Sprintf("%s %d %d", values[1], parseNumber(2), parseNumber(3))
		rows = append(rows, row{parseNumber(0), text, crawl})
		return err
	}))
	slices.SortFunc(rows, func(a, b row) int { return a.crawl.Compare(b.crawl) })
	history := map[int][]string{}
	for _, r := range rows {
		history[r.upc] = append(history[r.upc], r.text)
	}
	return history
}

// simulateDays runs the monitor daily, and again after a fault, as a scheduler that retries would.
func simulateDays(t *testing.T, databaseURL string, stateArgs ...string) {
	shop := &simulatedShop{
		random: rand.New(rand.NewPCG(30, 1)), prices: map[int]int{}, expectedHistory: map[int][]string{},
		alerts: map[string]string{},
	}
	server := httptest.NewServer(shop)
	defer server.Close()
	args := append(stateArgs, "-a", "base="+server.URL, "-a", "webhook="+server.URL+"/webhook",
		"-a", "database="+databaseURL,
		"-s", "retry_times=0", "-s", "robotstxt_obey=false", "-s", "httpproxy_enabled=false")
	expectedExits := map[fault][]int{
		noFault: {0}, siteOutage: {1}, listingOutage: {1}, bookOutage: {1, 3}, webhookOutage: {0},
		killDuringCrawl: {-1}, killAtLastPage: {-1, 0}, killAtWebhook: {-1},
	}
	shop.advanceDay(20)
	for day := range 30 {
		f := fault(day) % faultCount
		exit, log := shop.runMonitor(t, f, args)
		if !slices.Contains(expectedExits[f], exit) {
			t.Fatalf("day %d, fault %d: exit status %d, expected one of %v:\n%s", day, f, exit, expectedExits[f], log)
		}
		if exit != 0 {
			if exit, log := shop.runMonitor(t, noFault, args); exit != 0 {
				t.Fatalf("day %d: exit status %d after the fault %d:\n%s", day, exit, f, log)
			}
		}
		assert.Equal(t, readHistory(t, databaseURL), shop.expectedHistory, fmt.Sprint("the history on day ", day))
		if t.Failed() {
			t.Fatalf("the day's first run had the fault %d:\n%s", f, log)
		}
		if day < 29 {
			shop.advanceDay(1 + day%2)
		}
	}
	shop.mu.Lock()
	defer shop.mu.Unlock()
	slices.SortFunc(shop.expectedAlerts, cmp.Compare)
	assert.Equal(t, slices.Sorted(maps.Values(shop.alerts)), shop.expectedAlerts, "the alerts")
}

func TestHistoryEqualsTheChangesOfThirtyDays(t *testing.T) {
	createSQLiteURL := func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "prices.db") }
	for name, test := range map[string]func(*testing.T){
		"job":   func(t *testing.T) { simulateDays(t, createSQLiteURL(t), "--job", t.TempDir()) },
		"redis": func(t *testing.T) { simulateDays(t, createSQLiteURL(t), "--redis", servers.StartRedis(t).URL) },
		"sqlite": func(t *testing.T) {
			url := createSQLiteURL(t)
			simulateDays(t, url, "--state", url)
		},
		"postgres": func(t *testing.T) {
			url := servers.StartPostgres(t).URL
			simulateDays(t, url, "--state", url)
		},
		"mysql": func(t *testing.T) {
			url := servers.StartMariaDB(t).URL
			simulateDays(t, url, "--state", url)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}
