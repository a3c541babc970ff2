//go:build unix

package recovery

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

var firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; each later one takes the next")

const (
	faultyRunCount = 7
	exitKilled     = -1
	// toleratedLosses is the number of lost pages that exit status 0 permits among productCount.
	toleratedLosses = 4
)

// product is a stored row.
type product struct {
	ID    int `json:"id,string"`
	Price int `json:"price,string"`
}

// snapshot is the content of the outputs.
type snapshot struct {
	table    []product
	appended []product
	latest   []product   // the file that is overwritten
	backups  [][]product // of that file
}

// sequence is the runs of one command against one shop.
type sequence struct {
	t                  *testing.T
	shop               *shop
	directory          string
	args               []string
	mode               string
	hasExpect, hasOnly bool
	history            strings.Builder // for the message of a failure

	previous       snapshot
	wasKilled      bool      // the previous run
	finalAppended  []product // after the latest run that was not killed
	published      map[product]bool
	hadCompleteRun bool
}

func TestRandomSequencesOfRuns(t *testing.T) {
	seed := *firstSeed
	for _, mode := range []string{"memory", "job", "job", "redis"} {
		for _, hasExpect := range []bool{false, true} {
			for _, hasOnly := range []bool{false, true} {
				if hasOnly && mode == "memory" {
					continue
				}
				random := rand.New(rand.NewPCG(seed, 0))
				t.Run(fmt.Sprintf("%s expect=%t only=%t seed=%d", mode, hasExpect, hasOnly, seed), func(t *testing.T) {
					t.Parallel()
					newSequence(t, mode, hasExpect, hasOnly).run(random)
				})
				seed++
			}
		}
	}
}

func newSequence(t *testing.T, mode string, hasExpect, hasOnly bool) *sequence {
	s := &sequence{
		t: t, shop: startShop(t), directory: t.TempDir(), mode: mode, hasExpect: hasExpect, hasOnly: hasOnly,
		published: map[product]bool{},
	}
	s.args = strings.Fields(fmt.Sprintf("-a expect=%t -a only=%t -O latest.jsonl -o all.jsonl -o sqlite:shop.db "+
		"-s retry_times=0 -s robotstxt_obey=false -s httpproxy_enabled=false", hasExpect, hasOnly))
	switch mode {
	case "job":
		s.args = append(s.args, "--job", "job")
	case "redis":
		s.args = append(s.args, "--redis", servers.StartRedis(t).URL)
	}
	return s
}

func (s *sequence) run(random *rand.Rand) {
	day := 0
	for index := range faultyRunCount {
		day += random.IntN(3)
		c := condition{day: day, fault: faults[random.IntN(len(faults))], healthyCount: random.IntN(productCount)}
		if random.IntN(4) == 0 {
			c.fault = noFault
		}
		if random.IntN(3) == 0 {
			// Half of the kills follow the last request, and so may hit the publishing.
			c.killCount = min(1+random.IntN(2*productCount), productCount+listCount)
			c.killDelay = time.Duration(random.IntN(15_000)) * time.Microsecond
		}
		var flags []string
		if index > 0 && !s.wasKilled && s.mode != "memory" && random.IntN(4) == 0 {
			flags = append(flags, "--retry-failed")
		}
		s.runAndCheck(c, flags...)
	}

	// The first healthy run may only finish a crawl that has lost pages.
	s.runAndCheck(condition{day: day, fault: noFault})
	s.require(s.runAndCheck(condition{day: day, fault: noFault}) == 0, "a healthy site gives exit status 0")
	s.checkConvergence(day)
}

func (s *sequence) require(isTrue bool, property string) {
	s.t.Helper()
	if !isTrue {
		s.t.Fatalf("violated: %s\n%s\noutputs: %+v", property, &s.history, s.readOutputs())
	}
}

func (s *sequence) runAndCheck(c condition, flags ...string) (exit int) {
	exit = s.runCrawler(c, flags)
	current := s.readOutputs()
	s.require(slices.Contains([]int{0, 1, 3, exitKilled}, exit), "the crawl can run")
	if exit == 0 {
		s.checkLosses(current)
	}
	s.checkStoredValues(current, exit)
	s.previous, s.wasKilled = current, exit == exitKilled
	if !s.wasKilled {
		s.finalAppended = current.appended
	}
	return exit
}

func (s *sequence) runCrawler(c condition, flags []string) (exit int) {
	killRequests := s.shop.setCondition(c)
	crawler := exec.CommandContext(s.t.Context(), assert.RequireValue(os.Executable()), slices.Concat(s.args, flags)...)
	var stderr bytes.Buffer
	crawler.Dir, crawler.Stderr = s.directory, &stderr
	crawler.Env = append(os.Environ(), shopURLVariable+"="+s.shop.URL)
	assert.NoError(s.t, crawler.Start())
	exited := make(chan struct{})
	go func() {
		select {
		case <-killRequests:
			time.Sleep(c.killDelay) // jitter; no ordering depends on it
			_ = crawler.Process.Kill()
		case <-exited:
		}
	}()
	_ = crawler.Wait() // ProcessState has the status
	close(exited)
	exit = crawler.ProcessState.ExitCode()
	lines := strings.Split(stderr.String(), "\n")
	lastLines := strings.Join(lines[max(0, len(lines)-6):], "\n\t")
	fmt.Fprintf(&s.history, "%+v %s: exit %d\n\t%s\n", c, flags, exit, lastLines)
	return exit
}

func countDistinctIDs(products []product) int { return len(getLastPrices(products)) }

func getLastPrices(products []product) map[int]int {
	prices := map[int]int{}
	for _, p := range products {
		prices[p.ID] = p.Price
	}
	return prices
}

// checkLosses is the first property: exit status 0 means that at most the tolerated pages were lost.
func (s *sequence) checkLosses(current snapshot) {
	outputs := [][]product{current.table, current.appended}
	if !s.hasOnly {
		outputs = append(outputs, current.latest)
	}
	for _, products := range outputs {
		s.require(countDistinctIDs(products) >= productCount-toleratedLosses, "exit status 0 tolerates few losses")
	}
	s.hadCompleteRun = true
}

// checkStoredValues is the second property: no good value is lost without a copy.
func (s *sequence) checkStoredValues(current snapshot, exit int) {
	prices := getLastPrices(current.table)
	for _, p := range s.previous.table {
		price, isStored := prices[p.ID]
		s.require(isStored && price >= p.Price, "the table keeps each price, or gets a newer one")
	}
	s.require(len(current.appended) >= len(s.finalAppended) &&
		slices.Equal(current.appended[:len(s.finalAppended)], s.finalAppended), "the appended file keeps its rows")

	files := append(current.backups, current.latest)
	if s.hasOnly {
		all := slices.Concat(files...)
		for _, p := range all {
			s.published[p] = true
		}
		for p := range s.published {
			s.require(slices.Contains(all, p), "an item that does not come again stays in the file or a backup")
		}
	} else if s.hadCompleteRun {
		isComplete := func(file []product) bool { return countDistinctIDs(file) >= productCount-toleratedLosses }
		s.require(slices.ContainsFunc(files, isComplete), "the file or a backup is that of a complete run")
	}
	if s.hasExpect && exit == 1 && !s.wasKilled {
		s.require(fmt.Sprint(current) == fmt.Sprint(s.previous), "a run that fails expect changes nothing")
	}
}

// checkConvergence is the third property: on a healthy site, the outputs have the complete data.
func (s *sequence) checkConvergence(day int) {
	expected := map[int]int{}
	for id := range productCount {
		expected[id] = computePrice(id, day)
	}
	current := s.previous
	s.require(maps.Equal(getLastPrices(current.table), expected), "the table converges")
	s.require(maps.Equal(getLastPrices(current.appended), expected), "the appended file converges")
	if !s.hasOnly {
		s.require(len(current.latest) == productCount && maps.Equal(getLastPrices(current.latest), expected),
			"the overwritten file converges")
		return
	}
	for id, price := range expected {
		s.require(s.published[product{id, price}], "each current price is in the overwritten file or a backup")
	}
	isWritten := map[product]bool{}
	for _, p := range current.appended {
		s.require(!isWritten[p] || s.mode != "job", "a job appends each change once")
		isWritten[p] = true
	}
}

func (s *sequence) readOutputs() (current snapshot) {
	current.appended = s.readFile(filepath.Join(s.directory, "all.jsonl"))
	current.latest = s.readFile(filepath.Join(s.directory, "latest.jsonl"))
	for _, path := range assert.RequireValue(filepath.Glob(filepath.Join(s.directory, "latest.jsonl*.bak"))) {
		current.backups = append(current.backups, s.readFile(path))
	}
	db := assert.RequireValue(sql.Open("sqlite", filepath.Join(s.directory, "shop.db")))
	defer func() { assert.NoError(s.t, db.Close()) }()
	// A null price reads as -1, which is below every good one.
	rows := assert.RequireValue(db.Query("SELECT id, COALESCE(price, -1) FROM Product ORDER BY id"))
	for rows.Next() {
		var p product
		assert.NoError(s.t, rows.Scan(&p.ID, &p.Price))
		current.table = append(current.table, p)
	}
	assert.NoError(s.t, rows.Err())
	return current
}

func (s *sequence) readFile(path string) (products []product) {
	data, _ := os.ReadFile(path) // a missing file has no rows
	for line := range bytes.Lines(data) {
		p := product{Price: -1}
		assert.NoError(s.t, json.Unmarshal(line, &p))
		products = append(products, p)
	}
	return products
}
