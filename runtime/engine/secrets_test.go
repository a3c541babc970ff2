package engine_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

const apiKey = "sk/live+7f3a9c1e"

func withKeyParam(definition *spider.Definition) *spider.Definition {
	definition.Params = []spider.Param{{Name: "key", Type: "string", Secret: true, Required: true}}
	return definition
}

func readAllFiles(t *testing.T, directory string) (text string) {
	err := filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text += string(assert.RequireValue(os.ReadFile(path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSecretDefaultHeaderStaysWithItsOrigin(t *testing.T) {
	site := startSite(t, routes{
		"/": replyRedirect(http.StatusFound, otherOrigin+"/other"), "/other": replyPage("Other"),
	})
	options := newOptions(settingValues{
		"default_request_headers": fmt.Sprintf(`{"X-Api-Key": "Key %s", "X-Client": "test"}`, apiKey),
	})
	options.Params = map[string]string{"key": apiKey}
	runCrawl(t, withKeyParam(spidertest.NewDefinition(site.URL)), options).assert(t, expectTitles("Other"))
	for _, path := range []string{"/", "/other", "/robots.txt"} {
		for _, r := range site.getRequests(path) {
			assert.Equal(t, r.Header.Get("X-Api-Key") != "", r.Host == site.Listener.Addr().String(), r.Host+path)
			assert.Equal(t, r.Header.Get("X-Client"), "test", r.Host+path)
		}
	}
}

func TestEchoedSecretIsNotStored(t *testing.T) {
	escapedTwice := url.QueryEscape(url.QueryEscape(apiKey))
	site := startSite(t, routes{
		"/": {{http.StatusOK, http.Header{"Set-Cookie": {"k=" + url.QueryEscape(apiKey)}},
			formatPage(apiKey, "/next?to="+escapedTwice)}},
		"/next": inSequence(replyStatus(http.StatusForbidden), replyBody("")),
	})
	var carried string
	definition := withKeyParam(spidertest.NewDefinition(site.URL, withHandler(func(page *spider.Page) {
		if carried = page.Carried[string](); carried != "" {
			page.Emit(&spidertest.Title{Text: new(site.URL + "/?key=" + url.QueryEscape(carried))})
		}
		text := strings.Join(spidertest.HeadingSelector.Texts(page.Root()), "")
		page.FollowAll(page.Root(), spider.Links{}, spider.Request{
			With: spider.Carry(text), Body: spider.TextBody(text),
			Headers: []spider.Pair{{Name: "X-Echo", Values: []string{text}}},
		})
	})))
	options := newJobOptions(t, nil)
	options.Params = map[string]string{"key": apiKey}
	first := runCrawl(t, definition, options)
	options.RetryFailed = true
	retry := runCrawl(t, definition, options)

	retry.assert(t, expectTitles(site.URL+"/?key=spidergen.secret.url.key."))
	if text := readAllFiles(t, options.Settings["jobdir"]) + first.log + retry.log; strings.Contains(text, "7f3a9c1e") {
		t.Errorf("the job or the log has the secret: %q", text)
	}
	sent := site.getRequests("/next")[1]
	assert.Equal(t, []string{carried, sent.URL.RawQuery, sent.Header.Get("X-Echo"), sent.Header.Get("Cookie")},
		[]string{apiKey, "to=" + escapedTwice, apiKey, "k=" + url.QueryEscape(apiKey)}, "restored values")
}

func TestPasswordInParamIsNotStored(t *testing.T) {
	site := startSite(t, routes{"/": replyPage("Home", "/next"), "/next": replyPage("Next")})
	base := strings.Replace(site.URL, "://", "://user:plum-tree@", 1)
	definition := spidertest.NewDefinition(base)
	definition.Params = []spider.Param{{Name: "base", Type: "url", Required: true}}
	options := newJobOptions(t, settingValues{"closespider_pagecount": "1"})
	options.Params = map[string]string{"base": base}
	var text strings.Builder
	if err := newCrawler(t, definition, options).DryRun(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	text.WriteString(runCrawl(t, definition, options).log + readAllFiles(t, options.Settings["jobdir"]))

	options.Params = map[string]string{"base": base + "/other"}
	mismatch := runCrawl(t, definition, options)
	mismatch.assert(t, expected{exit: 2, log: "user:xxxxx@"})
	if text.WriteString(mismatch.log); strings.Contains(text.String(), "plum-tree") {
		t.Errorf("the job or a message has the password: %q", text.String())
	}
	options.Params = map[string]string{"base": base}
	runCrawl(t, definition, options).assert(t, expectTitles("Next"))
	_, password, _ := site.getRequests("/next")[0].BasicAuth()
	assert.Equal(t, password, "plum-tree", "password of the resumed request")
}

func TestEchoedSecretInStagedRowIsNotStored(t *testing.T) {
	text := "Your key is " + apiKey + ", not spidergen.echo.0.key."
	site := startSite(t, routes{
		"/": replyPage(text, "/next"), "/next": inSequence(replyStatus(http.StatusForbidden), replyPage("Next")),
	})
	options := newJobOptions(t, nil)
	options.Params = map[string]string{"key": apiKey}
	path := filepath.Join(t.TempDir(), "out.jsonl")
	options.Outputs = []output.Spec{output.FromFlag(path, false)}
	definition := withKeyParam(spidertest.NewDefinition(site.URL, withExpect(expectNoFailure)))
	runCrawl(t, definition, options).assert(t, expected{exit: 1})
	if stored := readAllFiles(t, options.Settings["jobdir"]); strings.Contains(stored, "7f3a9c1e") {
		t.Errorf("the job has the secret: %q", stored)
	}
	options.RetryFailed = true
	runCrawl(t, definition, options).assert(t, expected{})
	assert.Equal(t, parseTitles(t, assert.RequireValue(os.ReadFile(path))), []string{text, "Next"}, "published titles")
}

func TestEchoedSecretInTrackedItemIsNotStored(t *testing.T) {
	site := startSite(t, routes{"/": inSequence(replyPage("A "+apiKey), replyPage("A 2"))})
	tracking := spider.Tracking[*product]{Decode: decodeProduct}
	var message string
	definition := withKeyParam(spidertest.NewDefinition(site.URL, withHandler(emitProducts),
		withPipeline(spider.TrackChanges("s.yaml:8", tracking), describeChange), func(s *spider.Spider) {
			s.Notify = []spider.Notification{{
				To: site.URL,
				DescribeItem: func(_ *spider.Page, _ string, it item.Item) []byte {
					return fmt.Appendf(nil, `{"text":%q}`, *it.(*product).price)
				},
				Send: func(_ context.Context, _, _ string, body []byte) error {
					message = string(body)
					return nil
				},
			}}
		}))
	definition.Items = []*item.Type{productType}
	options := newJobOptions(t, nil)
	options.Params = map[string]string{"key": apiKey}
	runCrawl(t, definition, options).assert(t, expectTitles("new A "+apiKey))
	if text := readAllFiles(t, options.Settings["jobdir"]) + message; strings.Contains(text, "7f3a9c1e") {
		t.Errorf("the job or the notification has the secret: %q", text)
	}
	runCrawl(t, definition, options).assert(t, expectTitles("changed A 2 was "+apiKey))
}
