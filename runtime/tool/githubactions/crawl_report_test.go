package githubactions

import (
	"errors"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/monitor/report"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

func TestReportCrawl(t *testing.T) {
	workspaceDir := t.TempDir()
	specDir := workspaceDir + "/a,b/specs"
	if err := errors.Join(os.MkdirAll(specDir, 0o777), os.WriteFile(specDir+"/s.yaml", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(workspaceDir + "/a,b")
	var commands strings.Builder
	job := &Job{commandWriter: &commands, workspaceDir: workspaceDir, summaryPath: "summary.md"}
	recorder := report.NewRecorder(nil)
	slog.New(recorder.LogHandler()).Warn("field error",
		"at", "s.yaml:4", "url", "http://a.test/%0A", "error", "x\n::error::y ```<img> @you")
	s := &stats.Summary{Spider: "s", Exit: stats.ExitFailed, Problems: []string{"other.yaml:2: a\n# b"}}
	if err := job.ReportCrawl(report.Crawl{Summary: s, Recorder: recorder}); err != nil {
		t.Fatal(err)
	}

	expectedCommands := "::error title=s failed::other.yaml:2: a%0A# b\n" +
		"::warning file=a%2Cb/specs/s.yaml,line=4,title=s%3A field error (1)::" +
		"s.yaml:4: field error%0Ax\\n::error::y ```<img> @you  http://a.test/%250A\n"
	if commands.String() != expectedCommands {
		t.Errorf("got\n%sexpected\n%s", &commands, expectedCommands)
	}
	summary, err := os.ReadFile("summary.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{
		"### ❌ `s`: failed\n",
		"- **error** `other.yaml:2: a\\n# b`\n",
		"  - `` x\\n::error::y ` ` `<img> @you `` `http://a.test/%0A`\n",
	} {
		if !strings.Contains(string(summary), expected) {
			t.Errorf("expected %q in\n%s", expected, summary)
		}
	}
}

// FuzzFormatCodeSpan checks that no run of backticks inside a span has the length of its delimiter.
func FuzzFormatCodeSpan(f *testing.F) {
	for _, seed := range []string{"a", "`", "``", "a```b", "````\n`"} {
		f.Add(seed)
	}
	backticks := regexp.MustCompile("`+")
	f.Fuzz(func(t *testing.T, text string) {
		span := formatCodeSpan(text)
		runs := backticks.FindAllString(span, -1)
		for i, run := range runs {
			isDelimiter := i == 0 || i == len(runs)-1
			if isDelimiter != (run == runs[0]) || strings.ContainsAny(span, "\r\n") {
				t.Fatalf("formatCodeSpan(%q) = %q, which is not one code span", text, span)
			}
		}
	})
}
