//go:build linux

package stress

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/cli"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

var isFullSize = flag.Bool("full", false, "run at full size")

// selectSize returns full with -full, and otherwise small.
func selectSize(small, full int) int {
	if *isFullSize {
		return full
	}
	return small
}

// fileSizeLimitVariable is the environment variable that makes the test binary run as a crawler. Its
// value is the RLIMIT_FSIZE of that process.
const fileSizeLimitVariable = "SPIDERGEN_STRESS_FILE_SIZE_LIMIT"

const (
	maxOpenFiles        = 1024
	defaultMaxMegabytes = 150
	defaultMaxFileBytes = 1 << 40
)

func TestMain(m *testing.M) {
	maxFileBytes, err := strconv.ParseUint(os.Getenv(fileSizeLimitVariable), 10, 64)
	if err != nil {
		os.Exit(m.Run())
	}
	limits := map[int]uint64{syscall.RLIMIT_NOFILE: maxOpenFiles, syscall.RLIMIT_FSIZE: maxFileBytes}
	for resource, limit := range limits {
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			panic(err)
		}
	}
	cli.Main(definition)
}

// crawlOptions describe one run of the crawler process.
type crawlOptions struct {
	url          string
	page         string // the name of the start page's handler; "links" if empty
	args         string // separated by spaces
	dir          string // the working directory; a new one if empty
	maxMegabytes int    // of resident memory
	maxFileBytes uint64
	closeStdout  bool // after the first item
}

type crawlResult struct {
	stats.Summary
	countsByID    map[int]int // how often each item was written
	log           string
	peakMegabytes []int // the peak resident memory so far, sampled at a fixed interval
}

// runCrawler runs the crawler. It fails the test if the process exceeds its memory or time limit, has a
// data race, panics or leaks a goroutine.
func runCrawler(t *testing.T, options crawlOptions) *crawlResult {
	t.Helper()
	timeout := time.Duration(selectSize(2, 20)) * time.Minute
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	executable, err := os.Executable()
	requireNoError(t, err)
	statsPath := filepath.Join(t.TempDir(), "stats.json")
	args := []string{
		"-a", "url=" + options.url, "-a", "page=" + cmp.Or(options.page, "links"),
		"--stats", statsPath, "-L", "warning", "-s", "retry_backoff=1ms",
	}
	cmd := exec.CommandContext(ctx, executable, append(args, strings.Fields(options.args)...)...)
	cmd.Dir = cmp.Or(options.dir, t.TempDir())
	cmd.Env = []string{
		fmt.Sprint(fileSizeLimitVariable, "=", cmp.Or(options.maxFileBytes, defaultMaxFileBytes)), "TMPDIR=" + t.TempDir(),
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, cmd.Start())

	startTime := time.Now()
	maxMegabytes := cmp.Or(options.maxMegabytes, defaultMaxMegabytes) * memoryLimitFactor
	memorySamples := make(chan []int)
	go func() { memorySamples <- sampleMemory(cmd.Process, maxMegabytes) }()
	r := &crawlResult{countsByID: countItemIDs(stdout, options.closeStdout)}
	_ = stdout.Close()
	_ = cmd.Wait() // the caller checks the exit status
	r.peakMegabytes = <-memorySamples
	r.log = log.String()
	if data, err := os.ReadFile(statsPath); err == nil {
		_ = json.Unmarshal(data, &r.Summary) // the file size limit can truncate it
	}
	r.Exit = cmd.ProcessState.ExitCode()

	peak := r.peakMegabytes[len(r.peakMegabytes)-1]
	cpuTime := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	t.Logf("exit %d: %d items, %d requests, %d failed, peak %d MB, %.1f s (%.1f s of CPU)",
		r.Exit, r.Items, r.Requests, r.Failed, peak, time.Since(startTime).Seconds(), cpuTime.Seconds())
	switch {
	case peak > maxMegabytes:
		t.Fatalf("the crawler used %d MB, expected at most %d MB", peak, maxMegabytes)
	case ctx.Err() != nil:
		t.Fatalf("the crawler did not exit within %v\n%s", timeout, r.getLogTail())
	case strings.Contains(r.log, "DATA RACE"), strings.Contains(r.log, "goroutine"):
		t.Fatalf("the crawler had a data race, a panic or a goroutine leak\n%.5000s", r.log)
	}
	return r
}

// countItemIDs reads items in JSON Lines. An ID that is not a number counts as 0.
func countItemIDs(items io.Reader, firstOnly bool) map[int]int {
	countsByID := map[int]int{}
	for lines := bufio.NewScanner(items); lines.Scan(); {
		id, _ := strconv.Atoi(strings.Trim(lines.Text(), `{"id:}`))
		countsByID[id]++
		if firstOnly {
			break
		}
	}
	return countsByID
}

// sampleMemory polls the peak resident memory of process until it exits, and kills it above maxMegabytes.
func sampleMemory(process *os.Process, maxMegabytes int) []int {
	samples := []int{0}
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes int
		if _, err := fmt.Sscan(line, &kibibytes); err != nil {
			return samples
		}
		megabytes := kibibytes * 1024 / 1e6
		samples = append(samples, megabytes)
		if megabytes > maxMegabytes {
			_ = process.Kill()
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *crawlResult) getLogTail() string { return r.log[max(0, len(r.log)-2000):] }

// expectation is the exit status of a crawl, a substring of its log, and its items: the IDs 1 to itemCount, once each.
type expectation struct {
	exit, itemCount int
	log             string
}

func (r *crawlResult) requireResult(t *testing.T, expected expectation) {
	t.Helper()
	if r.Exit != expected.exit || len(r.countsByID) != expected.itemCount || !strings.Contains(r.log, expected.log) {
		t.Fatalf("exit %d with %d items, expected %+v\n%s", r.Exit, len(r.countsByID), expected, r.getLogTail())
	}
	for id := 1; id <= expected.itemCount; id++ {
		if r.countsByID[id] != 1 {
			t.Fatalf("item %d was written %d times, expected once", id, r.countsByID[id])
		}
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
