package spider_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

func (r *testRunner) runStart(ctx context.Context, seed []byte, send func(*spider.Page)) *spider.Result {
	return r.RunStartEntry(ctx, &spider.StartEntry{At: "s.yaml:2", Run: send}, &spider.Input{Callbacks: r, Seed: seed})
}

func TestInfiniteSeedsAreFlushedUntilCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newPageRunner(t, nil)
	result := r.runStart(ctx, nil, func(p *spider.Page) {
		for n := range p.Iterate(func(yield func(int) bool) {
			for n := 0; yield(n); n++ {
			}
		}) {
			p.Visit(new(fmt.Sprint(origin, "/", n)), spider.Request{})
			if n == 2500 {
				cancel()
			}
		}
	})
	assertEqual(t, "error", result.Err, context.Canceled)
	assertEqual(t, "parts", len(r.parts), 2)
	first := r.parts[0].Requests[0]
	assertEqual(t, "first", fmt.Sprint(first.Kind == request.KindStart, first.Depth, first.AllowPrivate), "true 0 true")
}

func TestQueuedSeeds(t *testing.T) {
	for seed, expected := range map[string]string{
		origin + "/a\n": "p /a",
		`{"url":"http://shop.test/a","meta":{"k":1},"q":"x"}`: "p /a?q=x",
		`{"url":"http://shop.test/a","method":"post","n":2}`:  "p POST /a n=2",
		`{"url":`: "", `{"meta":{}}`: "", "shop": "",
	} {
		result := newPageRunner(t, nil).runStart(t.Context(), []byte(seed),
			func(p *spider.Page) { p.VisitSeed(spider.Request{}) })
		assertEqual(t, seed, formatRequests(result), expected)
		assertEqual(t, "failed", result.Err != nil, expected == "")
	}
}

func TestSeedFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	read := func(content string, read func(*spider.Page)) error {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		return newPageRunner(t, nil).runStart(t.Context(), nil, read).Err
	}
	for _, content := range []string{"\uFEFFa \r\n\r\né", "a\ré\r", "\xff\xfea\x00\n\x00\xe9\x00", "a\n\xe9\n"} {
		assertEqual(t, "error", read(content, func(p *spider.Page) {
			assertEqual(t, content, strings.Join(slices.Collect(p.ReadLines(path)), "|"), "a|é")
		}), nil)
	}
	assertEqual(t, "error", read("\uFEFFn;t\r\n1;\"a;b\"\r\n\r\n", func(p *spider.Page) {
		assertEqual(t, "rows", jsonv.Array(slices.Collect(p.ReadCSV(path))...).String(), `[{"n":"1","t":"a;b"}]`)
	}), nil)
	assertContains(t, read("n,City\n1,Oslo", func(p *spider.Page) {
		_ = slices.Collect(p.ReadCSV(path, "n", "city", "town"))
	}), `no column "town"`, `"City"`)
	assertContains(t, read("", func(p *spider.Page) { _ = slices.Collect(p.ReadLines(path + "-gone")) }), "s.yaml:2",
		"f-gone")
}

func TestSecrets(t *testing.T) {
	const password = `p&ss "w/rd"`
	var token string
	def := &spider.Definition{Params: []spider.Param{{Name: "key", Type: "string", Secret: true}},
		New: func(a *spider.Args) *spider.Spider {
			token = *a.GetParam("key").Text()
			testSpider := newSpider(spider.Handler{Handle: func(p *spider.Page) {
				p.Emit(&book{ID: new(p.URL())})
				p.Visit(new(p.URL()+"&more"), spider.Request{})
				p.FollowAll(p.Root(), spider.Links{}, spider.Request{})
			}})
			testSpider.Outputs = []output.Spec{{To: "postgres://u:" + token + "@db.test/x"}}
			return testSpider
		}}
	params := map[string]string{"key": password}
	first := startTestRunner(t, def, params)
	stored := first.runStart(t.Context(), nil, func(p *spider.Page) {
		p.Visit(new(origin+"/?k="+token), spider.Request{Headers: []spider.Pair{newPair("X-Key", token),
			newPair("X", "1")}, Body: spider.JSONBody(jsonv.String(token))})
	}).Requests[0]
	assertEqual(t, "output", first.Spider.Outputs[0].To, "postgres://u:p%26ss%20%22w%2Frd%22@db.test/x")

	second := startTestRunner(t, def, params) // as in another process
	fill := second.Secrets.Fill
	assertEqual(t, "filled", fmt.Sprintln(fill(stored.URL), fill(stored.Headers[0].Value), fill(string(stored.Body))),
		origin+`/?k=p%26ss%20%22w%2Frd%22 p&ss "w/rd" "p\u0026ss \"w/rd\""`+"\n")

	_, placeholder, _ := strings.Cut(stored.URL, "=")
	result := second.handleOrFail(stored, `<a href="/forged?`+placeholder+`"></a><a href="/echo?k=p%26ss+%22w%2Frd%22"></a>`)
	var filledURLs []string
	for _, req := range result.Requests {
		filledURLs = append(filledURLs, strings.TrimPrefix(fill(req.URL), origin))
	}
	assertEqual(t, "requests", strings.Join(filledURLs, " "),
		"/?k=p%26ss%20%22w%2Frd%22&more /forged?"+placeholder+" /echo?k=p%26ss%20%22w%2Frd%22")
	persisted := fmt.Sprint(*stored, string(stored.Body), formatRequests(result), formatItemIDs(result),
		result.Requests[0].Referer)
	if strings.Contains(persisted, "rd%22") || strings.Contains(persisted, "w/rd") ||
		strings.Contains(persisted, token) {
		t.Errorf("the secret is in %s", persisted)
	}
}

func TestSessions(t *testing.T) {
	session := &spider.Session{
		Name:    "member",
		Login:   func(p *spider.Page) { p.Visit(new(origin+"/login/"+*p.Account().Text()), spider.Request{}) },
		Expired: func(p *spider.Page) bool { return *cmp.Or(p.JSON().Get("error").Text(), new("")) == "expired" },
		Headers: func(p *spider.Page) []spider.Pair {
			return []spider.Pair{newPair("X-Token", *p.Session().Get("t").Text())}
		},
	}
	r := newPageRunner(t, func(p *spider.Page) {
		p.Keep("t", jsonv.String(p.Body()))
		p.Assert("s.yaml:2", *p.Session().Get("t").Text() == "t1", "", true)
	})
	login := r.RunLogin(t.Context(), session, 2, &spider.Input{Callbacks: r, Account: jsonv.String("ann")})
	assertEqual(t, "login", formatRequests(login), "p /login/ann")
	req := login.Requests[0]
	assertEqual(t, "login's request", fmt.Sprintln(req.Session, req.SessionMember, req.IsLogin), "member 2 true\n")
	assertEqual(t, "a login is retried", r.handle(req, "wrong").Retry, false)

	headers, err := r.BuildSessionHeaders(t.Context(), session,
		&spider.Input{SessionData: jsonv.Object(r.handleOrFail(req, "t1").SessionUpdates...)})
	assertEqual(t, "headers", fmt.Sprint(headers, err), "[{X-Token t1}] <nil>")
	assertEqual(t, "expired", r.IsSessionExpired(t.Context(), session, r.newInput(req, `{"error":"expired"}`)), true)
	assertEqual(t, "not JSON", r.IsSessionExpired(t.Context(), session, r.newInput(req, "<p>")), false)
}

func TestOnErrorPageWithoutResponse(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) {
		emitItems(p)
		p.Emit(&book{ID: new(fmt.Sprint(p.URL(), " ", p.Status(), " ", *p.Failure(), p.Body(), p.JSON().IsNull()))})
		p.TaskFailed("gone")
	})
	result := r.HandleResponse(t.Context(), &spider.Input{Callbacks: r,
		Request: &request.Request{Page: "q", OnError: "p", URL: origin + "/x"}, Failure: "timeout "})
	assertEqual(t, "item", formatItemIDs(result), origin+"/x 0 timeout true")
	assertEqual(t, "task", result.TaskFailureReason, "gone")
}

func TestApplySettings(t *testing.T) {
	r := newTestRunner(t, &spider.Spider{Settings: []spider.Setting{
		{Name: "depth_limit", Value: "1"},
		{Name: "depth_priority", Value: "2"},
		{At: "s.yaml:4", Name: "retry_times", Value: "many"},
	}})
	err := r.ApplySettings(r.settings, map[string]string{"depth_limit": "3", "no_such_setting": "1"})
	assertContains(t, err, "s.yaml:4", "no_such_setting")
	assertEqual(t, "overridden setting", r.settings.DepthLimit, 3)
	assertEqual(t, "setting from the spec", r.settings.DepthPriority, 2)
}

func TestNewScope(t *testing.T) {
	scope := newTestRunner(t, &spider.Spider{SpecURLs: []string{"http://www.shop.test/a", "/relative"}}).NewScope()
	assertEqual(t, "subdomain", scope.Allows("cdn.shop.test"), true)
	assertEqual(t, "other domain", scope.Allows("other.test"), false)
}

func TestLifecycleHookFailures(t *testing.T) {
	r := newTestRunner(t, &spider.Spider{
		Open:  func(context.Context) error { return errors.New("no database") },
		Close: func(context.Context) error { panic("nil map") },
	})
	assertContains(t, r.RunOpenHook(t.Context()), "the hook Open: no database")
	assertContains(t, r.RunCloseHook(t.Context()), "the hook Close panicked: nil map")
}
