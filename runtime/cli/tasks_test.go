//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// createTasks adds a task for each page from taskCount to 2×taskCount-1 of a treeSite. Every later page is
// then a descendant of exactly one task.
func createTasks(t *testing.T, databaseURL string, taskCount int) *tasks.Table {
	t.Helper()
	table, err := tasks.Open(t.Context(), databaseBackends, tasks.Options{Spider: "tree", DatabaseURL: databaseURL})
	requireNoError(t, err)
	t.Cleanup(func() { _ = table.Close() })
	requireNoError(t, table.CreateTables(t.Context()))
	var pages []string
	for page := taskCount; page < 2*taskCount; page++ {
		pages = append(pages, strconv.Itoa(page))
	}
	_, err = table.Add(t.Context(), pages)
	requireNoError(t, err)
	return table
}

func getTableStatus(t *testing.T, table *tasks.Table) tasks.Status {
	t.Helper()
	status, err := table.Status(t.Context())
	requireNoError(t, err)
	return status
}

func assertTasksDoneInOneBatch(t *testing.T, table *tasks.Table, taskCount int) {
	t.Helper()
	status := getTableStatus(t, table)
	batch := status.Batch
	if status.Done != int64(taskCount) || batch.ID != 1 || batch.Succeeded != status.Done || batch.End == nil {
		t.Errorf("got %+v with the batch %+v, expected %d done tasks in the finished batch 1", status, batch, taskCount)
	}
}

func TestTasksSurviveKills(t *testing.T) {
	t.Parallel()
	const taskCount, pageCount, killCount = 1100, 5000, 8
	for flags, maxCopies := range map[string]int{
		"--job job -O a.jsonl": 1, "-O a.jsonl": 1, "-O a.parquet": 1,
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			databaseURL := newSQLiteURL(t)
			table := createTasks(t, databaseURL, taskCount)
			site := startTreeSite(t, pageCount, time.Millisecond)
			dir := t.TempDir()
			args := strings.Fields(flags)
			file := args[len(args)-1]
			site.crawlWithKills(t, dir, killCount, append(args, "-a", "tasks="+databaseURL)...)

			assertTasksDoneInOneBatch(t, table, taskCount)
			assertItems(t, file, readOutputText(t, filepath.Join(dir, file)), pageCount-taskCount+1, maxCopies)
		})
	}
}

func TestWorkersTakeOverTasksOfLostFeeder(t *testing.T) {
	t.Parallel()
	const taskCount, pageCount = 1500, 4000
	const reachablePageCount = pageCount - taskCount + 1
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			databaseURL := servers.StartPostgres(t).URL
			redisURL := servers.StartRedis(t).URL
			table := createTasks(t, databaseURL, taskCount)
			site := startTreeSite(t, pageCount, 5*time.Millisecond)
			dir := t.TempDir()
			startWorker := func(file string) crawlerProcess {
				return site.startCrawler(t, dir,
					"--redis", redisURL, "--crawl", "one", "-a", "tasks="+databaseURL, "-o", file)
			}
			unblock := site.blockLastPage()
			feeder := startWorker("a.jsonl")
			site.waitForRequests(t, 300)
			survivors := []crawlerProcess{startWorker("b.jsonl"), startWorker("c.jsonl")}
			requireNoError(t, feeder.Process.Signal(signal))
			// The remaining tasks are read only after the feeder's lock has expired.
			site.waitForDistinctPages(t, reachablePageCount)
			if signal == syscall.SIGSTOP {
				requireNoError(t, feeder.Process.Signal(syscall.SIGCONT))
				survivors = append(survivors, feeder)
			} else {
				_ = feeder.Wait() // the error is the kill
			}
			unblock()
			for _, worker := range survivors {
				worker.requireExit(t, 0)
			}

			assertTasksDoneInOneBatch(t, table, taskCount)
			var text string
			for _, file := range []string{"a.jsonl", "b.jsonl", "c.jsonl"} {
				text += readFile(t, filepath.Join(dir, file))
			}
			assertItems(t, "the workers' output", text, reachablePageCount, 2)
		})
	}
}

func TestWorkersShareEachCycle(t *testing.T) {
	t.Parallel()
	const interval, pagesPerCycle = 700 * time.Millisecond, 12
	databaseURL := newSQLiteURL(t)
	redisURL := servers.StartRedis(t).URL
	table := createTasks(t, databaseURL, 4)
	site := startTreeSite(t, 15, 0)
	startTime := time.Now()
	var workers []crawlerProcess
	// Each worker starts after the previous one's first summary, so at a different phase of the interval.
	for range 3 {
		worker := site.startCrawler(t, t.TempDir(),
			"--redis", redisURL, "--every", interval.String(), "-a", "tasks="+databaseURL)
		worker.stderr.waitForText(t, "12 items in", 1)
		workers = append(workers, worker)
	}
	for _, worker := range workers {
		worker.stderr.waitForText(t, "12 items in", 4)
	}
	for _, worker := range workers {
		requireNoError(t, worker.Process.Signal(os.Interrupt))
	}
	for _, worker := range workers {
		worker.requireExit(t, stats.ExitInterrupted)
	}

	cycleCount := int(getTableStatus(t, table).Batch.ID)
	requestCount := site.getRequestCount()
	if cycleCount < 4 || requestCount < pagesPerCycle*(cycleCount-1) || requestCount > pagesPerCycle*cycleCount {
		t.Errorf("%d requests in %d cycles, expected %d in each of 4 or more", requestCount, cycleCount, pagesPerCycle)
	}
	if elapsed := time.Since(startTime); elapsed < time.Duration(cycleCount-1)*interval {
		t.Errorf("%d cycles in %v, expected at most one per %v", cycleCount, elapsed, interval)
	}
}
