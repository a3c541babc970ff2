package browser_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/browser"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/scrape"
)

// site serves fixed bodies by path, and records when each path is requested.
type site struct {
	url string

	mu           sync.Mutex
	requestTimes map[string][]time.Time
}

func startSite(t *testing.T, bodies map[string]string) *site {
	s := &site{requestTimes: map[string][]time.Time{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requestTimes[r.URL.Path] = append(s.requestTimes[r.URL.Path], time.Now())
		s.mu.Unlock()
		body, exists := bodies[r.URL.Path]
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if !exists {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) getRequestTimes(path string) []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requestTimes[path]
}

type crawlResult struct {
	*engine.Summary
	titles, log string // the titles are sorted and joined
}

func runCrawl(t *testing.T, definition *spider.Definition, options engine.Options) crawlResult {
	t.Helper()
	settings := map[string]string{"browser_path": servers.FindProgram(t, "chromium"), "retry_backoff": "1ms"}
	maps.Copy(settings, options.Settings)
	var stdout, log bytes.Buffer
	options.Settings, options.Browser, options.Stdout = settings, browser.Backend, &stdout
	options.Log = slog.New(slog.NewTextHandler(&log, nil))
	summary, err := engine.Run(t.Context(), definition, options)
	if summary == nil {
		t.Fatal(err)
	}
	var titles []string
	for decoder := json.NewDecoder(&stdout); decoder.More(); {
		var title struct{ Text string }
		if err := decoder.Decode(&title); err != nil {
			t.Fatal(err)
		}
		titles = append(titles, title.Text)
	}
	slices.Sort(titles)
	return crawlResult{summary, strings.Join(titles, " "), log.String()}
}

func (r crawlResult) require(t *testing.T, expectedExit int, expectedTitles string) {
	t.Helper()
	if r.Exit != expectedExit || r.titles != expectedTitles {
		t.Fatalf("got exit %d with %q, expected %d with %q\n%s", r.Exit, r.titles, expectedExit, expectedTitles, r.log)
	}
}

func TestRoutesAndStepsMakeRequestsDistinct(t *testing.T) {
	s := startSite(t, map[string]string{"/": `<!DOCTYPE html><h1></h1><input oninput="show(this.value)">
		<a href="#/a">a</a> <a href="#!b">b</a> <a href="/#/a">a again</a> <a href="#top">top</a> <a href="#/">home</a>
		<script>show = text => document.querySelector('h1').textContent = text;
		show(location.hash || 'home')</script>`})
	rendered := spider.Request{Render: &scrape.Render{Wait: "h1"}}
	result := runCrawl(t, spidertest.NewDefinition(s.url, func(sp *spider.Spider) {
		sp.Pages[0].Handle = spidertest.NewFollowHandler(rendered)
		sp.Start = spidertest.NewStart(rendered, s.url)
		for _, text := range []string{"x", "y"} {
			steps := []scrape.RenderStep{{Action: scrape.ActionFill, Target: "input", Value: text}}
			typing := spider.Request{Render: &scrape.Render{Steps: steps}}
			sp.Start = append(sp.Start, spidertest.NewStart(typing, s.url)...)
		}
	}), engine.Options{Settings: map[string]string{"browser_tabs": "1", "jobdir": t.TempDir()}})
	result.require(t, 0, "#!b #/a home x y")
}

func TestOwnRequestsObeyRobotsAndTheDelay(t *testing.T) {
	other := startSite(t, map[string]string{"/robots.txt": "User-agent: *\nDisallow: /tracker", "/open": "open"})
	s := startSite(t, map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /private\nCrawl-delay: 0.3",
		"/": fmt.Sprintf(`<!DOCTYPE html><body><script>
			for (const url of ['/data', '/data?2', '/data?3', '/private', '%s/open', '%[1]s/tracker']) {
				fetch(url).then(r => r.text()).then(text => document.body.innerHTML += '<h1>' + text)
			}</script>`, other.url),
		"/data":    "data",
		"/blocked": `<!DOCTYPE html><h1>Loading</h1><script>fetch('/private')</script>`,
	})
	// With one slot, the page holds the one that the other host's robots.txt would wait for.
	result := runCrawl(t, spidertest.NewDefinition(s.url, func(sp *spider.Spider) {
		sp.Start = spidertest.NewStart(spider.Request{Render: &scrape.Render{}}, s.url, s.url+"/blocked")
	}), engine.Options{Settings: map[string]string{"concurrent_requests": "1", "retry_times": "1"}})
	result.require(t, 3, "data data data open")
	if len(s.getRequestTimes("/private"))+len(other.getRequestTimes("/tracker")) > 0 {
		t.Error("a forbidden URL was requested")
	}
	// The page's own request was sent first, so the delay has a lower bound whatever the load.
	if span := s.getRequestTimes("/data")[2].Sub(s.getRequestTimes("/robots.txt")[0]); span < 1100*time.Millisecond {
		t.Errorf("the page and its three data requests took %v, expected four delays of 0.3 s", span)
	}
	if len(s.getRequestTimes("/blocked")) != 2 || !strings.Contains(result.log, "all failed or were forbidden") {
		t.Errorf("expected /blocked to be retried and given up:\n%s", result.log)
	}
}

func TestCapturedResponsesRunTheirPage(t *testing.T) {
	s := startSite(t, map[string]string{
		"/": `<!DOCTYPE html><script>fetch('/api/a').then(() => fetch('/api/b', {method: 'POST'}));
			fetch('/api/user')</script>`,
		"/api/a": "<h1>a</h1><a href=/next>next</a>", "/api/b": "<h1>b</h1>", "/api/user": "<h1>user</h1>",
		"/next": "<h1>next</h1>",
	})
	result := runCrawl(t, spidertest.NewDefinition(s.url, func(sp *spider.Spider) {
		capture := scrape.Capture{Allow: []string{"/api/"}, Deny: []string{"user"}, Page: sp.Pages[0].Name}
		render := &scrape.Render{Captures: []scrape.Capture{capture}}
		sp.Start = spidertest.NewStart(spider.Request{Render: render}, s.url)
	}), engine.Options{})
	result.require(t, 0, "a b next")
	if count := len(s.getRequestTimes("/api/a")); count != 1 {
		t.Errorf("/api/a was requested %d times, expected once", count)
	}
}

func TestLoginByStepsKeepsItsStorageAndItsSecret(t *testing.T) {
	const password = "correct horse"
	s := startSite(t, map[string]string{
		"/login": `<!DOCTYPE html><input onchange="localStorage.password = this.value; document.cookie = 'id=7'">`,
		"/": `<!DOCTYPE html><h1></h1><script>
			document.querySelector('h1').textContent =
				[localStorage.password?.length, document.cookie, sessionStorage.length, localStorage.visited].join('/');
			sessionStorage.visited = 1;
			if (!localStorage.password) localStorage.visited = 1;
			</script>`,
	})
	definition := spidertest.NewDefinition(s.url)
	definition.Params = []scrape.Param{{Name: "password", Type: "string", Secret: true}}
	newSpider := definition.New
	definition.New = func(args *spider.Args) *spider.Spider {
		sp, render := newSpider(args), &scrape.Render{Wait: "h1"}
		steps := []scrape.RenderStep{
			{Action: scrape.ActionFill, Target: "input", Value: *args.GetParam("password").Text()},
			{Action: scrape.ActionPress, Target: "Tab"},
		}
		sp.Sessions = []spider.Session{{Name: "member", Login: func(p *spider.Page) {
			p.Visit(new(s.url+"/login"), spider.Request{Render: &scrape.Render{Steps: steps}})
		}}}
		sp.Start = slices.Concat(
			spidertest.NewStart(spider.Request{Render: render, Session: "member"}, s.url+"/?1", s.url+"/?2"),
			spidertest.NewStart(spider.Request{Render: render}, s.url+"/?3", s.url+"/?4"))
		return sp
	}
	jobDir := t.TempDir()
	result := runCrawl(t, definition, engine.Options{
		Params:   map[string]string{"password": password},
		Settings: map[string]string{"browser_tabs": "1", "concurrent_requests": "1", "jobdir": jobDir},
	})
	result.require(t, 0, "//0/ //0/ 13/id=7/0/ 13/id=7/0/")
	paths, _ := filepath.Glob(filepath.Join(jobDir, "*"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(password)) {
			t.Errorf("%s contains the secret", path)
		}
	}
}

func TestScreenshotsAndDiagnostics(t *testing.T) {
	directory := t.TempDir()
	s := startSite(t, map[string]string{"/": `<!DOCTYPE html><h1>home</h1><script>console.error('no stock')</script>`})
	result := runCrawl(t, spidertest.NewDefinition(s.url, func(sp *spider.Spider) {
		sp.Start = nil
		for _, step := range []scrape.RenderStep{
			{Action: scrape.ActionScreenshot, Directory: directory, FormatPath: func(url string) *string {
				return new(filepath.Join(directory, strings.TrimPrefix(url, s.url+"/")+"home.png"))
			}},
			{At: "s.yaml:9", Action: scrape.ActionEval, Target: "throw new Error('broken')"},
		} {
			render := &scrape.Render{Steps: []scrape.RenderStep{step}}
			sp.Start = append(sp.Start, spidertest.NewStart(spider.Request{Render: render}, s.url)...)
		}
	}), engine.Options{Settings: map[string]string{"browser_failure_dir": directory, "retry_times": "0"}})
	result.require(t, 3, "home")
	for _, expected := range []string{"s.yaml:9: eval", "first console error: no stock"} {
		if !strings.Contains(result.log, expected) {
			t.Errorf("expected %q in %s", expected, result.log)
		}
	}
	paths, _ := filepath.Glob(filepath.Join(directory, "*.png"))
	if len(paths) != 2 || !slices.Contains(paths, filepath.Join(directory, "home.png")) {
		t.Fatalf("got %v, expected home.png and the screenshot of the failure", paths)
	}
	for _, path := range paths {
		if data, _ := os.ReadFile(path); !bytes.HasPrefix(data, []byte("\x89PNG")) {
			t.Errorf("%s is not a PNG image", path)
		}
	}
}
