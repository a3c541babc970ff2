package golden

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/spidergen/spidergen/spec"
)

// The comment of a site.txtar may contain these directives, each on its own line.
var (
	// argsDirective adds flags to the crawler.
	argsDirective = regexp.MustCompile(`(?m)^args:(.*)$`)
	// orderedDirective marks a crawl with a deterministic request order, which crawl.txt then keeps.
	orderedDirective = regexp.MustCompile(`(?m)^requests: ordered$`)
)

// warningPattern matches a warning or an error in the log, without its timestamp.
var warningPattern = regexp.MustCompile(`(?m)\b(?:WARN|ERROR)\b.*$`)

func TestCrawls(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "spiders.exe")
	if output, err := exec.Command("go", "build", "-o", binary, "./generated/cmd/spiders").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	for _, spider := range loadCrawlSpecs(t) {
		t.Run(spider.Name, func(t *testing.T) {
			t.Parallel()
			assertMatchesGolden(t, filepath.Join(filepath.Dir(spider.File), "crawl.txt"), runCrawl(t, binary, spider))
		})
	}
}

// runCrawl crawls the site of spider, and returns the exit status, items, requests and warnings as a txtar archive.
func runCrawl(t *testing.T, binary string, spider *spec.Spider) []byte {
	dir := filepath.Dir(spider.File)
	archive, err := txtar.ParseFile(filepath.Join(dir, "site.txtar"))
	requireNoError(t, err)
	handler := &site{files: archive.Files}
	server := httptest.NewServer(handler)
	defer server.Close()

	var stdout, stderr bytes.Buffer
	crawler := exec.Command(binary, "run", spider.Name, "-a", "base="+server.URL)
	if match := argsDirective.FindSubmatch(archive.Comment); match != nil {
		crawler.Args = append(crawler.Args, strings.Fields(string(match[1]))...)
	}
	crawler.Env = append(os.Environ(), "GITHUB_ACTIONS=")
	crawler.Dir = dir
	crawler.Stdout, crawler.Stderr = &stdout, &stderr
	if err := crawler.Run(); crawler.ProcessState == nil {
		t.Fatal(err)
	}
	t.Log(stderr.String())
	server.Close() // waits for the handlers, so that handler.requests is complete

	items := strings.FieldsFunc(stdout.String(), func(r rune) bool { return r == '\n' })
	warnings := warningPattern.FindAllString(stderr.String(), -1)
	slices.Sort(items)
	slices.Sort(warnings)
	if !orderedDirective.Match(archive.Comment) {
		slices.Sort(handler.requests)
	}
	report := txtar.Format(&txtar.Archive{
		Comment: fmt.Appendf(nil, "exit %d\n", crawler.ProcessState.ExitCode()),
		Files: []txtar.File{
			{Name: "items", Data: []byte(strings.Join(items, "\n"))},
			{Name: "requests", Data: []byte(strings.Join(handler.requests, "\n"))},
			{Name: "warnings", Data: []byte(strings.Join(warnings, "\n"))},
		},
	})
	return bytes.ReplaceAll(report, []byte(server.Listener.Addr().String()), []byte("site.test"))
}
