package engine_test

import (
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// newDownloadStep downloads each title as a URL, to the file of that name in directory.
func newDownloadStep(directory string) spider.Step {
	return spider.Download("s.yaml:9", spider.DownloadOptions[*spidertest.Title]{
		Dir:  directory,
		URLs: func(title *spidertest.Title) []string { return []string{*title.Text} },
		Path: func(_ *spider.Page, title *spidertest.Title, _ string) *string { return new(path.Base(*title.Text)) },
	})
}

func TestOnlyNew(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{"/": inSequence(replyPage("A"), replyPage("A", "/b")), "/b": replyPage("B")})
		definition := spidertest.NewDefinition(site.URL, withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9")))
		runCrawl(t, definition, options).assert(t, expectTitles("A"))
		runCrawl(t, definition, options).assert(t, expectTitles("B"))
		runCrawl(t, definition, options).assert(t, expectTitles())
	})
}

func TestDownloadsAreRetriedAndObeyRobots(t *testing.T) {
	site := startSite(t, routes{
		"/robots.txt": replyBody("User-agent: *\nDisallow: /b"),
		"/":           replyBody("<h1>/a</h1><h1>/b</h1>"),
		"/a":          inSequence(replyStatus(503), replyRedirect(302, "/moved")),
		"/moved":      replyBody("<file>"),
	})
	directory := t.TempDir()
	definition := spidertest.NewDefinition(site.URL, withPipeline(newDownloadStep(directory)))
	result := runCrawl(t, definition, newOptions(settingValues{"concurrent_requests": "1"}))
	result.assert(t, expected{exit: 3, titles: []string{"/a", "/b"}, log: "robots.txt forbids /b"})
	if data, err := os.ReadFile(filepath.Join(directory, "a")); string(data) != "<file>" {
		t.Errorf("the file has %q (error %v), expected <file>", data, err)
	}
}

func TestItemStaysNewAfterATransientDownloadFailure(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{
			"/": replyPage("/a", "/same", "/other", "/dead"), "/same": replyPage("/a"), "/other": replyPage("/b"),
			"/dead": replyPage("/404"), "/a": replyStatus(503), "/b": replyBody("<file>"),
		})
		options.Settings["concurrent_requests"] = "1"
		definition := spidertest.NewDefinition(
			site.URL, withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:8"), newDownloadStep(t.TempDir())),
		)
		runCrawl(t, definition, options).assert(t, expected{exit: 3, titles: []string{"/a", "/b", "/404"}})
		site.setRoute("/a", replyBody("<file>"))
		runCrawl(t, definition, options).assert(t, expectTitles("/a"))
		runCrawl(t, definition, options).assert(t, expectTitles())
	})
}

func TestFilesExpire(t *testing.T) {
	site := startSite(t, routes{"/": replyPage("/file"), "/file": replyBody("<file>")})
	definition := spidertest.NewDefinition(site.URL, withPipeline(newDownloadStep(t.TempDir())))
	for _, run := range []struct {
		settings         settingValues
		expectedRequests int
	}{{nil, 1}, {nil, 1}, {settingValues{"files_expires": "0"}, 2}} {
		runCrawl(t, definition, newOptions(run.settings)).assert(t, expectTitles("/file"))
		site.assertRequestCount(t, "/file", run.expectedRequests)
	}
}
