package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// startService runs serve, and returns the URL of its endpoints and a function that waits for its exit status.
func startService(t *testing.T, p *program, stderr *syncBuffer, args ...string) (url string, waitForExit func() int) {
	exits := make(chan int)
	go func() { exits <- p.run(append([]string{"serve", "--metrics", "0"}, args...)) }()
	stderr.waitForText(t, "/metrics", 1)
	return regexp.MustCompile(`(http://127.0.0.1:\d+)/metrics`).FindStringSubmatch(stderr.String())[1],
		func() int { return <-exits }
}

func fetchEndpoint(t *testing.T, url string) string {
	resp, err := http.Get(url)
	requireNoError(t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	requireNoError(t, err)
	return resp.Status + "\n" + string(body)
}

func TestServeRunsSchedulesIndependentlyAndDrains(t *testing.T) {
	t.Parallel()
	slowStarted, releaseSlow := make(chan struct{}), make(chan struct{})
	slowSite := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/partial" {
			close(slowStarted)
			<-releaseSlow
		}
		_, _ = io.WriteString(w, "<p>slow")
	}))
	defer slowSite.Close()
	fastSite := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<p>fast")
	}))
	defer fastSite.Close()

	p, stdout, stderr := newTestProgram(multiSpider)
	p.defs[0].Schedule, p.defs[1].Schedule = "20ms", "1h"
	interrupts := make(chan os.Signal)
	p.interrupts = interrupts
	url, waitForExit := startService(t, p, stderr, "-a", "base="+fastSite.URL, "-a", "partial.base="+slowSite.URL)
	<-slowStarted
	stdout.waitForText(t, `"good"`, strings.Count(stdout.String(), `"good"`)+3)
	assertContains(t, fetchEndpoint(t, url+"/healthz"), "200 OK\nok")
	assertContains(t, fetchEndpoint(t, url+"/metrics"),
		`spidergen_last_run_exit_status{spider="good"} 0`, `spidergen_last_run_time_seconds{spider="good"} `)

	interrupts <- syscall.SIGTERM
	close(releaseSlow)
	if exit := waitForExit(); exit != stats.ExitComplete {
		t.Errorf("exit %d, expected 0\n%s", exit, stderr)
	}
	assertContains(t, stdout.String(), `"partial"`)
}

func TestServeRemembersTheLastRun(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	args := []string{"good", "-a", "base=" + site.URL, "--job", t.TempDir()}
	for _, expectedCrawlCount := range []int{1, 0} {
		p, _, stderr := newTestProgram(multiSpider)
		p.defs[0].Schedule = "1h"
		interrupts := make(chan os.Signal)
		p.interrupts = interrupts
		url, waitForExit := startService(t, p, stderr, args...)
		stderr.waitForText(t, "next cycle", 1)
		assertContains(t, fetchEndpoint(t, url+"/metrics"),
			`spidergen_last_run_exit_status{spider="good"} 1`, `spidergen_next_run_time_seconds{spider="good"} `)
		interrupts <- os.Interrupt
		waitForExit()
		if crawlCount := strings.Count(stderr.String(), "good: failed"); crawlCount != expectedCrawlCount {
			t.Errorf("%d crawls, expected %d\n%s", crawlCount, expectedCrawlCount, stderr)
		}
	}
}

func TestServeRejectsInvalidUsage(t *testing.T) {
	for args, expected := range map[string]string{
		"bad":                "the spec of bad has no schedule",
		"--every 1h":         "--every cannot be used with serve",
		"-a bad.base=x":      `a param "bad.base"`,
		"-a good.unknown=x":  `a param "good.unknown"`,
		"-a good.base=:a:b:": "good: ",
	} {
		p, _, stderr := newTestProgram(multiSpider)
		p.defs[0].Schedule = "1h"
		if exit := p.run(strings.Fields("serve " + args)); exit != stats.ExitUsage {
			t.Errorf("%s: exit %d, expected %d", args, exit, stats.ExitUsage)
		}
		assertContains(t, stderr.String(), expected)
	}
}

func TestJobDirectoryIsNeverSilentlyDifferent(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<p>page")
	}))
	defer site.Close()
	run := func(programName, dir string, args ...string) (int, string) {
		p, _, stderr := newTestProgram(programName)
		return p.run(append(args, "-a", "base="+site.URL, "--job", dir)), stderr.String()
	}

	sharedDir := t.TempDir()
	run(multiSpider, sharedDir, "run", "good")
	exit, log := run("good", sharedDir)
	if _, err := os.Stat(filepath.Join(sharedDir, "state")); exit != stats.ExitComplete || err == nil {
		t.Errorf("exit %d, expected the crawler to use the subdirectory that spiders created\n%s", exit, log)
	}

	ownDir := t.TempDir()
	run("good", ownDir)
	exit, log = run(multiSpider, ownDir, "run", "good")
	if exit != stats.ExitUsage {
		t.Errorf("exit %d, expected %d", exit, stats.ExitUsage)
	}
	assertContains(t, log, "is the job directory of a single crawler")
}
