package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// startSiteWithBrokenLink serves /good, which links to a forbidden URL that looks like a workflow command.
// It calls beforeResponse for each request of /good, and returns the param for -a.
func startSiteWithBrokenLink(t *testing.T, beforeResponse func()) string {
	t.Chdir(t.TempDir())
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/good" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		beforeResponse()
		_, _ = fmt.Fprint(w, `<a href="/forbidden?::error::x">x</a>`)
	}))
	t.Cleanup(site.Close)
	return "base=" + site.URL
}

func TestEveryLineOfJSONLogIsJSON(t *testing.T) {
	baseParam := startSiteWithBrokenLink(t, func() {})
	for args, expectedParts := range map[string][]string{
		"run good bad -L debug": {
			`"msg":"gave up","spider":"good"`,
			`"msg":"summary","spider":"bad","outcome":"failed","summary":{"version":1,`,
		},
		"run bad --nolog":       {`"level":"ERROR","msg":"failed","spider":"bad","error":"no start request succeeded`},
		"run good -s unknown=1": {`"msg":"failed"`},
	} {
		p, _, stderr := newTestProgram(multiSpider)
		p.run(append(strings.Fields(args), "--log-format", "json", "-a", baseParam))
		assertContains(t, stderr.String(), expectedParts...)
		for line := range strings.Lines(stderr.String()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("%s: the log line %q is not JSON", args, line)
			}
		}
	}
}

func TestReportIsWrittenForEveryOutcome(t *testing.T) {
	for _, tt := range []struct {
		spider        string
		expectedExit  int
		expectedParts []string
	}{
		{"good", stats.ExitGaps, []string{"finished with gaps", "HTTP 403", "pages per second", "<div>good</div>"}},
		{"bad", stats.ExitFailed, []string{"no start request succeeded"}},
		{"good", stats.ExitInterrupted, []string{"interrupted"}},
	} {
		p, _, stderr := newTestProgram(tt.spider)
		interrupts := make(chan os.Signal)
		p.interrupts = interrupts
		exited := make(chan struct{})
		baseParam := startSiteWithBrokenLink(t, func() {
			if tt.expectedExit == stats.ExitInterrupted {
				interrupts <- os.Interrupt
				interrupts <- os.Interrupt
				<-exited
			}
		})
		exit := p.run([]string{"-a", baseParam, "--nolog", "--report", "out/r.html"})
		close(exited)
		if exit != tt.expectedExit {
			t.Errorf("exit %d, expected %d\n%s", exit, tt.expectedExit, stderr)
		}
		assertContains(t, readFile(t, "out/r.html"), tt.expectedParts...)
	}
}

func TestUnwritableReportFailsBeforeFirstRequest(t *testing.T) {
	baseParam := startSiteWithBrokenLink(t, func() { t.Error("a request was sent") })
	p, _, _ := newTestProgram("good")
	if exit := p.run([]string{"-a", baseParam, "--report=."}); exit != stats.ExitUsage {
		t.Errorf("exit %d, expected %d", exit, stats.ExitUsage)
	}
}

func TestMetricsAreServedDuringCrawl(t *testing.T) {
	p, _, stderr := newTestProgram("good")
	var body syncBuffer
	baseParam := startSiteWithBrokenLink(t, func() {
		resp, err := http.Get(regexp.MustCompile(`http://\S+/metrics`).FindString(stderr.String()))
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.Copy(&body, resp.Body)
		_ = resp.Body.Close()
	})
	p.run([]string{"-a", baseParam, "--metrics", "0"})
	assertContains(t, body.String(), `spidergen_pages_total{spider="good"} 0`)
}

func TestGitHubActionsAnnotationsAndSummary(t *testing.T) {
	baseParam := startSiteWithBrokenLink(t, func() {})
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	p, _, stderr := newTestProgram(multiSpider)
	p.run([]string{"run", "good", "bad", "-a", baseParam})

	assertContains(t, stderr.String(),
		"\n::error title=bad failed::no start request", "\n::warning title=good has gaps::1 request given up")
	assertContains(t, readFile(t, "summary.md"), "`good`: finished with gaps", "`bad`: failed", "| `by` | 100% | 1 |")
	stopResumeAnnotate := regexp.MustCompile(`(?s)::stop-commands::.*\n::[A-Z2-7]{26}::\n.*::error title`)
	if !stopResumeAnnotate.MatchString(stderr.String()) {
		t.Errorf("expected commands to be stopped, then resumed before the annotations:\n%s", stderr)
	}
}
