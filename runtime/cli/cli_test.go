package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// commandLineCase is one invocation of a crawler binary. Each expected text is a substring.
type commandLineCase struct {
	args                           string // $BASE expands to `-a base=$URL`, and $URL to the URL of the site
	expectedExit                   int
	expectedStdout, expectedStderr string
	emptyStdout, emptyStderr       bool
	expectedFiles                  map[string]string
}

const goodItem, partialItem = `{"by":"good"}`, `{"by":"partial"}`

func runCommandLineCases(t *testing.T, programName string, cases []commandLineCase) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/good":
			_, _ = fmt.Fprint(w, "<p>")
		case "/partial":
			_, _ = fmt.Fprint(w, `<a href="/bad">x</a>`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer site.Close()
	expander := strings.NewReplacer("$BASE", "-a base="+site.URL, "$URL", site.URL)
	for _, tt := range cases {
		t.Run(programName+" "+tt.args, func(t *testing.T) {
			t.Chdir(t.TempDir())
			p, stdout, stderr := newTestProgram(programName)
			exit := p.run(strings.Fields(expander.Replace(tt.args)))
			if exit != tt.expectedExit {
				t.Errorf("exit %d, expected %d\n%s", exit, tt.expectedExit, stderr)
			}
			assertContains(t, stdout.String(), expander.Replace(tt.expectedStdout))
			assertContains(t, stderr.String(), tt.expectedStderr)
			if tt.emptyStdout && stdout.String() != "" {
				t.Errorf("stdout is %q, expected nothing", stdout)
			}
			if tt.emptyStderr && stderr.String() != "" {
				t.Errorf("stderr is %q, expected nothing", stderr)
			}
			for path, expected := range tt.expectedFiles {
				assertContains(t, readFile(t, path), expected)
			}
		})
	}
}

func TestSingleSpiderFlags(t *testing.T) {
	runCommandLineCases(t, "good", []commandLineCase{
		{args: "$BASE", expectedStdout: goodItem, expectedStderr: "good: complete (exit 0): 1 page and 1 item"},
		{
			args: "$BASE -O a.csv -o b.jsonl --stats=x/s.json", emptyStdout: true,
			expectedFiles: map[string]string{"a.csv": "good", "b.jsonl": goodItem, "x/s.json": `"items": 1`},
		},
		{args: "$BASE --nolog", expectedStdout: goodItem, emptyStderr: true},
		{args: "$BASE -L WARNING", emptyStderr: true},
		{args: "$BASE -s LOG_LEVEL=debug", expectedStderr: "DEBUG fetched"},
		{args: "$BASE --logfile x/log", emptyStderr: true, expectedFiles: map[string]string{"x/log": "complete"}},
		{args: "$BASE --dry-run", expectedStdout: "GET $URL/good\n", emptyStderr: true},
		{args: "$BASE --job j", expectedFiles: map[string]string{"j/state": "spidergen job 2"}},
		{args: "--help", expectedStdout: "base  url, required  The site."},
	})
	runCommandLineCases(t, "partial", []commandLineCase{
		{args: "$BASE", expectedExit: 3, expectedStdout: partialItem, expectedStderr: "1 request given up (http_403: 1)"},
		{args: "$BASE --limit 1 -s concurrent_requests=1", expectedStdout: partialItem, expectedStderr: "--limit"},
	})
	runCommandLineCases(t, "bad", []commandLineCase{
		{args: "$BASE", expectedExit: 1, emptyStdout: true, expectedStderr: "no start request succeeded"},
		{args: "$BASE --nolog", expectedExit: 1, expectedStderr: "bad: no start request succeeded"},
	})
}

func TestSingleSpiderUsageErrors(t *testing.T) {
	var cases []commandLineCase
	for args, expectedStderr := range map[string]string{
		"":                       "base",
		"$BASE -a bse=1":         "bse",
		"$BASE -a secret-value":  "good: -a: expected name=value (",
		"$BASE extra":            "only flags",
		"$BASE --jbo j":          "--jbo",
		"$BASE -L loud":          "log_level",
		"$BASE --limit 0":        "at least 1",
		"$BASE --retry-failed":   "--job",
		"$BASE --crawl 7":        "--redis",
		"$BASE -o out.doc":       "out.doc",
		"$BASE --metrics=x":      "HOST:PORT",
		"$BASE --report=.":       "is a directory",
		"$BASE --log-format=xml": "text or json",
		// The test program has no backends, so it never connects.
		"$BASE --redis redis://127.0.0.1:1": "--with redis",
	} {
		cases = append(cases, commandLineCase{
			args: args, expectedExit: stats.ExitUsage, emptyStdout: true, expectedStderr: expectedStderr,
		})
	}
	runCommandLineCases(t, "good", cases)
}

func TestMultiSpiderCommandLine(t *testing.T) {
	runCommandLineCases(t, multiSpider, []commandLineCase{
		{args: "", expectedStdout: "good     The good spider.\npartial  The"},
		{args: "list", expectedStdout: "bad      The bad spider.\n"},
		{
			args: "good $BASE --job j", expectedStdout: goodItem,
			expectedFiles: map[string]string{"j/good/state": "spidergen job 2"},
		},
		{
			args: "run good partial $BASE", expectedExit: 3,
			expectedStdout: partialItem, expectedStderr: "good     complete (exit 0)",
		},
		{
			args: "run --all $BASE -O %(name)s.jsonl --stats s.json", expectedExit: 1,
			expectedFiles: map[string]string{
				"good.jsonl": goodItem, "partial.jsonl": partialItem, "s.json": `"spider": "bad"`,
			},
		},
		{args: "all $BASE -O one.jsonl", expectedExit: 2, expectedStderr: "%(name)s"},
		{args: "all $BASE -O file://one.jsonl", expectedExit: 2, expectedStderr: "%(name)s"},
		{args: "all $BASE -O -:json", expectedExit: 2, expectedStderr: "JSON Lines"},
		{args: "all $BASE -O redis:", expectedExit: 2, expectedStderr: "--redis"},
		{args: "run --all $BASE -a x=1", expectedExit: 2, expectedStderr: `a param "x"`},
		{args: "run good --all", expectedExit: 2, expectedStderr: "cannot be combined"},
		{args: "run god", expectedExit: 2, expectedStderr: "did you mean good?"},
		{args: "run", expectedExit: 2, expectedStderr: "--all"},
	})
}

// The second page is in flight at the first interrupt. It is written, unless a second interrupt follows.
func TestInterrupts(t *testing.T) {
	for interruptCount, expectedItemCount := range map[int]int{1: 2, 2: 1} {
		t.Chdir(t.TempDir())
		p, _, stderr := newTestProgram("good")
		interrupts := make(chan os.Signal)
		p.interrupts = interrupts
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/good/" {
				interrupts <- os.Interrupt
				stderr.waitForText(t, "interrupt again", 1)
				if interruptCount == 2 {
					interrupts <- os.Interrupt
					<-r.Context().Done()
				}
			}
			_, _ = fmt.Fprintf(w, `<a href="%s/">x</a>`, r.URL.Path)
		}))
		exit := p.run([]string{"-a", "base=" + site.URL, "-o", "out.json", "-s", "concurrent_requests=1"})
		site.Close()

		var items []visit
		requireNoError(t, json.Unmarshal([]byte(readFile(t, "out.json")), &items))
		if len(items) != expectedItemCount || exit != stats.ExitInterrupted {
			t.Errorf("after %d interrupts: exit %d with %d items, expected 130 with %d\n%s",
				interruptCount, exit, len(items), expectedItemCount, stderr)
		}
	}
}

func TestLineWritersDoNotInterleave(t *testing.T) {
	var out bytes.Buffer
	var mu sync.Mutex
	writers := []*lineWriter{{mu: &mu, out: &out}, {mu: &mu, out: &out}}
	for i, part := range []string{"a1\na", "b", "2\n", "1\nb2\n"} {
		_, _ = writers[i%2].Write([]byte(part))
	}
	if expected := "a1\na2\nb1\nb2\n"; out.String() != expected {
		t.Errorf("got %q, expected %q", &out, expected)
	}
}
