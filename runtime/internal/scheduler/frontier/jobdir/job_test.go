package jobdir

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
)

func newOpener(dir string) frontiertest.Opener {
	return func(options frontier.Options) (frontier.Frontier, error) { return Open(dir, options) }
}

// newCompactingOpener opens a job that compacts its log after every commit.
func newCompactingOpener(dir string) frontiertest.Opener {
	return func(options frontier.Options) (frontier.Frontier, error) {
		f, err := Open(dir, options)
		if err == nil {
			f.(*job).compactionSlack = -1 << 40
		}
		return f, err
	}
}

func TestConformance(t *testing.T) {
	for name, opener := range map[string]func(string) frontiertest.Opener{
		"appending":  newOpener,
		"compacting": newCompactingOpener,
	} {
		t.Run(name, func(t *testing.T) {
			newStore := func(t *testing.T) frontiertest.Opener { return opener(t.TempDir()) }
			frontiertest.RunSuite(t, newStore)
			frontiertest.RunDurableSuite(t, newStore)
		})
	}
}

// buildLogOfThreeCommits returns a log, and its size before each commit.
func buildLogOfThreeCommits(t testing.TB) (log []byte, sizes []int) {
	dir := t.TempDir()
	w := newOpener(dir).StartWorker(t, frontiertest.NewOptions())
	for _, url := range []string{"a/1", "a/2", "a/3"} {
		sizes = append(sizes, int(w.Frontier.(*job).journal.size))
		w.AddURLs(url)
	}
	w.CloseFrontier()
	return assert.RequireValue(os.ReadFile(filepath.Join(dir, stateFileName))), sizes
}

func createJobWithLog(t *testing.T, log []byte) string {
	dir := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(dir, stateFileName), log, 0o600))
	return dir
}

func TestTornWriteLosesOnlyLastCommit(t *testing.T) {
	log, sizes := buildLogOfThreeCommits(t)
	for end := sizes[2]; end < len(log); end += 3 {
		zeroed := append(bytes.Clone(log[:end]), make([]byte, 4096)...)
		for _, torn := range [][]byte{log[:end], zeroed} {
			open := newOpener(createJobWithLog(t, torn))
			w := open.StartWorker(t, frontiertest.NewOptions())
			w.AddURLs("a/4", "a/3")
			w.CloseFrontier()
			assert.Equal(t, open.StartWorker(t, frontiertest.NewOptions()).DrainQueue(),
				[]string{"a/1", "a/2", "a/4", "a/3"}, "remaining requests")
		}
	}
}

func TestCorruptLogIsRejectedAndNotModified(t *testing.T) {
	log, sizes := buildLogOfThreeCommits(t)
	cases := map[string]string{
		"spidergen job 3\n": "has format 3", "notes\n": "not a job state file",
		versionLine: "is corrupt",
	}
	for i := len(versionLine); i < sizes[2]; i += 5 {
		corrupted := bytes.Clone(log)
		corrupted[i] ^= 0x40
		cases[string(corrupted)] = "is corrupt"
	}
	for content, message := range cases {
		dir := createJobWithLog(t, []byte(content))
		_, err := Open(dir, frontiertest.NewOptions())
		assert.ErrorContains(t, err, message)
		assert.Equal(t, string(assert.RequireValue(os.ReadFile(filepath.Join(dir, stateFileName)))), content, "file")
	}
}

func TestFailedWriteKeepsEarlierCommits(t *testing.T) {
	dir := t.TempDir()
	w := newOpener(dir).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1", "a/2")
	lease := w.LeaseRequests(1)[0]
	log := w.Frontier.(*job).journal
	assert.NoError(t, log.file.Close())
	log.file = assert.RequireValue(os.Open(log.file.Name())) // read-only, so writes fail as on a full disk

	_, err := w.Commit(t.Context(), []frontier.Change{{Lease: lease.ID, NewRequests: frontiertest.NewRequests("a/3")}})
	assert.ErrorContains(t, err, "the same command resumes")
	_, err = w.Lease(t.Context(), frontier.LeaseRequest{MaxTotal: 1, DefaultHostCapacity: 1})
	assert.ErrorContains(t, err, "cannot save the job")
	w.CloseFrontier()
	assert.Equal(t, newOpener(dir).StartWorker(t, frontiertest.NewOptions()).DrainQueue(), []string{"a/1", "a/2"},
		"remaining requests")
}

func TestFailedCompactionKeepsTheLog(t *testing.T) {
	dir := t.TempDir()
	w := newCompactingOpener(dir).StartWorker(t, frontiertest.NewOptions())
	assert.NoError(t, os.Mkdir(filepath.Join(dir, compactedFileName), 0o700))
	w.AddURLs("a/1")
	w.AddURLs("a/2")
	w.CloseFrontier()
	assert.Equal(t, newOpener(dir).StartWorker(t, frontiertest.NewOptions()).DrainQueue(), []string{"a/1", "a/2"},
		"remaining requests")
}

func TestOpenChecksLockAndSchema(t *testing.T) {
	dir := t.TempDir()
	w := newOpener(dir).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1")
	_, err := Open(dir, frontiertest.NewOptions())
	assert.ErrorContains(t, err, "in use by another process")
	w.CloseFrontier()

	params, spider, fewerPages := frontiertest.NewOptions(), frontiertest.NewOptions(), frontiertest.NewOptions()
	params.Schema.Params["base"] = "b"
	spider.Schema.Spider = "news"
	fewerPages.Schema.Pages = fewerPages.Schema.Pages[:1]
	_, err = Open(dir, params)
	assert.ErrorContains(t, err, `param base was "a" and is now "b"`)

	w = newOpener(dir).StartWorker(t, fewerPages) // no request refers to the removed page
	w.DrainQueue()
	w.FinishAndClose(0)
	_, err = Open(dir, spider)
	assert.ErrorContains(t, err, "belongs to the spider shop")
	assert.Equal(t, newOpener(dir).StartWorker(t, params).GetStatus().Resumed, false,
		"resumed with other params after finishing")
}

// The test runs its own executable as the process to kill.
func TestResumeAfterKill(t *testing.T) {
	const pageCount = 6000
	if dir := os.Getenv("JOB_TO_CRAWL"); dir != "" {
		w := newOpener(dir).StartWorker(t, frontiertest.NewOptions())
		j := w.Frontier.(*job)
		j.compactionSlack = 20_000 - j.compactedSize
		fmt.Println("open")
		frontiertest.CrawlSyntheticSite(pageCount, w, w)
		return
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		child := exec.Command(os.Args[0], "-test.run=^TestResumeAfterKill$")
		child.Env = append(os.Environ(), "JOB_TO_CRAWL="+dir)
		out := assert.RequireValue(child.StdoutPipe())
		assert.NoError(t, child.Start())
		line, _ := bufio.NewReader(out).ReadString('\n')
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		_ = child.Process.Kill()
		_ = child.Wait()
		assert.Equal(t, line, "open\n", "the child's output")
	}
	w := newOpener(dir).StartWorker(t, frontiertest.NewOptions())
	frontiertest.CrawlSyntheticSite(pageCount, w)
	counters := w.GetStatus().Counters
	assert.Equal(t, []int64{counters["pages"], counters[frontier.CounterQueued]}, []int64{pageCount, pageCount},
		"pages and queued")
	assert.Equal(t, counters["keys"], pageCount/10, "keys")
}

func FuzzFrame(f *testing.F) {
	log, sizes := buildLogOfThreeCommits(f)
	f.Add(log[sizes[2]+headerSize:])
	f.Add(log[len(versionLine)+headerSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		replayed := replayedState{tables: memory.NewTables()}
		if replayed.apply(body, 0) != nil {
			return
		}
		for _, ref := range replayed.refs {
			if int(ref) >= len(body) {
				t.Errorf("a request at byte %d of %d", ref, len(body))
			}
		}
	})
}

// BenchmarkResume reopens a job with 1.1 million waiting requests.
func BenchmarkResume(b *testing.B) {
	dir := b.TempDir()
	w := newOpener(dir).StartWorker(b, frontiertest.NewOptions())
	for batch := range 1100 {
		urls := make([]string, 1000)
		for i := range urls {
			urls[i] = fmt.Sprintf("shop.test/catalogue/section-%d/product-%d.html", batch, i)
		}
		w.AddURLs(urls...)
	}
	w.CloseFrontier()
	w.Frontier.(*job).Store = nil
	for b.Loop() {
		w := frontiertest.Worker{Frontier: assert.RequireValue(Open(dir, frontiertest.NewOptions())), T: b}
		assert.Equal(b, w.GetStatus().Waiting, 1_100_000, "waiting")
		w.CloseFrontier()
	}
	b.ReportMetric(float64(assert.RequireValue(os.Stat(filepath.Join(dir, stateFileName))).Size())/1e6, "MB-on-disk")
}
