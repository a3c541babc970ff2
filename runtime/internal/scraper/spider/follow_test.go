package spider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

func TestFollowAll(t *testing.T) {
	script := func(href string) *string {
		if rest, ok := strings.CutPrefix(href, "javascript:"); ok {
			return &rest
		}
		return nil
	}
	for name, test := range map[string]struct {
		links          spider.Links
		body, expected string
	}{
		"relative, once each": {
			body:     `<a href="b#1"></a><a href=" b#2 "></a><a href="../c"></a><a href="?p=2"></a><a href=""></a>`,
			expected: "p /d/b; p /c; p /d/a?p=2",
		},
		"base": {body: `<base href="/shop/"><a href="lamp"></a>`, expected: "p /shop/lamp"},
		"charset": {
			body: "<meta charset=windows-1252><a href='/caf\xe9?q=th\xe9'></a>", expected: "p /caf%C3%A9?q=th%E9",
		},
		"not pages": {
			body:     `<a href="mailto:a@b.test"></a><a href="http://[bad"></a><a href="f.MP4"></a><a href="ok"></a>`,
			expected: "p /d/ok",
		},
		"allow sees fragments": {
			spider.Links{Allow: compilePatterns(`#x\Z`)}, `<a href="b#y"></a><a href="c#y"></a><a href="b#x"></a>`,
			"p /d/b",
		},
		"deny wins": {
			spider.Links{Allow: compilePatterns("html"), Deny: compilePatterns("draft")},
			`<a href="a.html"></a><a href="draft.html"></a>`, "p /d/a.html",
		},
		"domains": {
			spider.Links{AllowDomains: []string{"B.test"}, DenyDomains: []string{"x.b.test"}},
			`<a href="//w.b.test"></a><a href="//x.b.test"></a><a href="//ab.test"></a>`, "p http://w.b.test/",
		},
		"explicit extensions": {
			spider.Links{DenyExtensions: []string{".txt"}}, `<a href="a.TXT"></a><a href="b.pdf"></a>`, "p /d/b.pdf",
		},
		"text": {
			spider.Links{RestrictText: compilePatterns("^More")}, `<a href="b">Less</a><a href="c"><b>More</b></a>`,
			"p /d/c",
		},
		"tags": {
			spider.Links{Tags: []string{"img"}, Attrs: []string{"src"}}, `<img src="i.png"><a href="b"></a>`,
			"p /d/i.png",
		},
		"process": {
			spider.Links{Process: script}, `<a href="javascript:b"></a><a href="c"></a>`, "p /d/b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPageRunner(t, func(p *spider.Page) { p.FollowAll(p.Root(), test.links, spider.Request{}) })
			assertEqual(t, "requests", formatRequests(r.handleOrFail(newRequest("/d/a"), test.body)), test.expected)
			assertEqual(t, "from the cache", formatRequests(r.handleOrFail(newRequest("/d/a"), test.body)),
				test.expected)
		})
	}
}

func TestFirstEntryOwnsLink(t *testing.T) {
	testSpider := newSpider(spider.Handler{Handle: func(p *spider.Page) {
		p.FollowIn(selectAll(p, ".x"), spider.Links{}, spider.Request{At: "s.yaml:2", Page: "q"})
	}})
	testSpider.Rules = func(p *spider.Page) {
		p.FollowAll(p.Root(), spider.Links{Allow: compilePatterns("/b")}, spider.Request{At: "s.yaml:3", Page: "q"})
		p.FollowAll(p.Root(), spider.Links{}, spider.Request{At: "s.yaml:4"})
	}
	r := newTestRunner(t, testSpider)
	assertEqual(t, "requests", formatRequests(r.handleOrFail(newRequest("/"),
		`<a href=c></a><a href=b></a><a class=x href=a.pdf></a><a class=x href=a></a>`)), "q /a.pdf; q /a; q /b; p /c")
	assertEqual(t, "on XML", formatRequests(r.handleOrFail(newRequest("/"), `<rss><a href="c"/></rss>`)), "")
}

func TestDuplicateLinksDoNotAllocate(t *testing.T) {
	var allocs float64
	r := newPageRunner(t, func(p *spider.Page) {
		urls, links := make([]string, 500), spider.Links{Allow: compilePatterns("html")}
		for i := range urls {
			urls[i] = fmt.Sprintf("../%d.html#%d", i%20, i)
		}
		allocs = testing.AllocsPerRun(5, func() { p.FollowURLs(urls, links, spider.Request{}) })
	})
	r.rejectsRequests = true
	r.handleOrFail(newRequest("/a/b"), "")
	if allocs > 100 { // two of the 20 URLs may share a slot of the cache
		t.Errorf("%v allocations for 500 links", allocs)
	}
}

func TestVisit(t *testing.T) {
	for name, test := range map[string]struct {
		url      *string
		r        spider.Request
		expected string
		event    spider.Event
	}{
		"query merges": {
			url: new("x?a=1&all&b=2#f"), r: spider.Request{Query: []spider.Pair{newPair("a", "&", "é"), newPair("b"),
				newPair("c", "3")}}, expected: "p /x?a=%26&a=%C3%A9&all&b=2&c=3",
		},
		"json": {
			url: new("x"), r: spider.Request{Body: spider.JSONBody(parseJSON(`{"n":1}`))},
			expected: `p POST /x {"n":1}`,
		},
		"form": {
			url: new("x"), r: spider.Request{Method: "put",
				Body: spider.FormBody(newPair("a", "b c"), newPair("gone"))}, expected: "p PUT /x a=b+c",
		},
		"missing": {event: spider.EventMissingURL},
		"blank":   {url: new(" "), event: spider.EventMissingURL},
		"scheme":  {url: new("tel:1"), event: spider.EventNonHTTPLink},
		"invalid": {url: new("http://["), event: spider.EventFieldError},
		"header lines": {
			url: new("x"), r: spider.Request{Headers: []spider.Pair{newPair("X", "a\r\nB: c")}},
			event: spider.EventFieldError,
		},
		"two cookies": {
			url: new("x"), r: spider.Request{Cookies: []spider.Pair{newPair("a", "1; b=2")}},
			event: spider.EventFieldError,
		},
		"no such page": {url: new("x"), r: spider.Request{Page: "z"}, event: spider.EventFieldError},
	} {
		t.Run(name, func(t *testing.T) {
			result := newPageRunner(t, func(p *spider.Page) {
				p.Visit(test.url,
					test.r)
			}).handleOrFail(newRequest("/"), "")
			assertEqual(t, "requests", formatRequests(result), test.expected)
			assertEqual(t, "counted", countEvents(result, test.event) == 1, test.event != "")
		})
	}
}

func TestChildRequestFields(t *testing.T) {
	type carried struct{ N int64 }
	testSpider := newSpider(spider.Handler{Handle: func(p *spider.Page) {
		p.Visit(new("/a"), spider.Request{With: spider.Carry(carried{p.Carried[carried]().N + 1})})
		p.Visit(new("http://cdn.shop.test/"), spider.Request{Session: "other"})
		p.Visit(new("http://api.test/"), spider.Request{Session: "new"})
		p.Visit(new("http://api.test/"), spider.Request{Session: "new"})
		p.Visit(new("http://api.test/"), spider.Request{Session: "new", With: []byte("{}")})
	}})
	testSpider.SpecURLs = []string{"http://api.test/v1/", "/relative"}
	parent := newRequest("/")
	parent.Depth, parent.Priority, parent.Session, parent.SessionMember, parent.Task, parent.With = 2, 5, "member", 3, "7", []byte(`{"N":1}`)
	actual := newTestRunner(t, testSpider).handleOrFail(parent, "").Requests

	describe := func(r *request.Request) string {
		return fmt.Sprintln(r.Depth, r.Priority, r.Session, r.SessionMember, r.Task, string(r.With), r.Origin,
			r.Referer)
	}
	assertEqual(t, "same session", describe(actual[0]), "3 0 member 3 7 {\"N\":2} http://shop.test http://shop.test/\n")
	assertEqual(t, "scraped origin", describe(actual[1]), "3 0 other 0 7  http://shop.test http://shop.test/\n")
	assertEqual(t, "origin in the spec", describe(actual[2]), "3 0  0 7  http://api.test http://shop.test/\n")
	if actual[2].JarName == "" || actual[2].JarName != actual[3].JarName || actual[2].JarName == actual[4].JarName {
		t.Errorf("jars: %q %q %q", actual[2].JarName, actual[3].JarName, actual[4].JarName)
	}
}

func TestSubmit(t *testing.T) {
	const fields = `<input name=t value=k><input name=q><input type=submit name=go value=A><input type=submit name=go value=B id=b></form>`
	for name, test := range map[string]struct{ form, click, expected string }{
		"post":    {`<form method=post action=/in>`, "", "p POST /in t=k&q=th%C3%A9&go=A&new=1"},
		"click":   {`<form method=post>`, "#b", "p POST /l?page=1 t=k&q=th%C3%A9&go=B&new=1"},
		"get":     {`<form>`, "", "p /l?t=k&q=th%C3%A9&go=A&new=1"},
		"charset": {`<form accept-charset=latin1>`, "", "p /l?t=k&q=th%E9&go=A&new=1"},
		"text": {
			`<form method=post enctype=text/plain action=/in>`, "", "p POST /in t=k\r\nq=thé\r\ngo=A\r\nnew=1\r\n",
		},
		"none":   {"", "", ""},
		"script": {`<form action="javascript:go()">`, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPageRunner(t, func(p *spider.Page) {
				var click *dom.Selector
				if test.click != "" {
					click = dom.MustCSS(test.click)
				}
				p.Submit(dom.MustCSS("form").First(p.Root()), click,
					spider.Request{Body: spider.FormBody(newPair("q", "thé"), newPair("t"), newPair("new", "1"))})
			})
			assertEqual(t, "requests", formatRequests(r.handleOrFail(newRequest("/l?page=1"), test.form+fields,
				"Content-Type", "text/html; charset=utf-8")), test.expected)
		})
	}
}

func TestFollowSitemap(t *testing.T) {
	r := newTestRunner(t, newSpider(spider.Handler{Parse: spider.Bytes, AcceptsAnyContent: true, Streams: true,
		Handle: func(p *spider.Page) {
			p.FollowSitemap("q", spider.Links{Allow: compilePatterns("/p/")}, func(_ string, lastmod *time.Time) bool {
				return lastmod == nil || lastmod.Year() > 2020
			})
		}}))
	for _, test := range []struct{ path, body, expected string }{
		{"/robots.txt", "\uFEFFUser-agent: *\r\nSITEMAP: /i.xml # all\r\n", "p /i.xml"},
		{"/robots.txt", "User-agent: *", ""},
		{
			"/i.xml", "\n<?xml version='1.0'?><!-- <x> --><sitemapindex xmlns='urn:s'><sitemap><loc>/m?a=1&amp;b=2</loc><lastmod>2001</lastmod></sitemap></sitemapindex>", "p /m?a=1&b=2",
		},
		{
			"/m.gz", gzipText(gzipText("<urlset><url><loc>\n /p/1\n</loc><image:image><image:loc>/p/i</image:loc></image:image></url><url><loc>/about</loc></url></urlset>")), "q /p/1",
		},
		{
			"/m", "<s:urlset xmlns:s='urn:s'><s:url><s:loc>/p/1</s:loc><s:lastmod>2019-01-01</s:lastmod></s:url><s:url><s:loc><![CDATA[/p/2]]></s:loc></s:url></s:urlset>", "q /p/2",
		},
		{"/m", origin + "/p/3\r\n\r\n" + origin + "/x", "q /p/3"},
		{"/m", "<rss><channel><link>/p/0</link><item><link>/p/4</link></item></channel></rss>", "q /p/4"},
		{"/m", `<feed><entry><link rel="edit" href="/p/e"/><link href="/p/5"/></entry></feed>`, "q /p/5"},
	} {
		parent := newRequest(test.path)
		parent.With, parent.Headers = []byte("{}"), []request.Pair{{Name: "X", Value: "1"}}
		result := r.handleOrFail(parent, test.body)
		assertEqual(t, test.body, formatRequests(result), test.expected)
		for _, req := range result.Requests {
			assertEqual(t, "inherited", fmt.Sprint(string(req.With), req.Headers, req.Depth == 1),
				fmt.Sprint("{}", parent.Headers, req.Page == "q"))
		}
	}
	assertContains(t, r.handle(newRequest("/m"), "<!DOCTYPE html><html>Not found").Err, "not a sitemap")
	assertContains(t, r.handle(newRequest("/m"), "Not found").Err, "not a sitemap")
}

func TestSitemapEntriesInheritOptions(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) { p.FollowSitemap("q", spider.Links{}, nil) })
	r.settings.DepthPriority = 10
	parent := newRequest("/sitemap.xml")
	parent.Depth = 1
	parent.Options = request.Options{Priority: 5 - 10, Timeout: time.Second, OnError: "q"}

	nested := r.handleOrFail(parent, "<sitemapindex><sitemap><loc>/m</loc></sitemap></sitemapindex>").Requests[0]
	assertEqual(t, "priority of a nested sitemap", nested.Priority, 5-10)
	page := r.handleOrFail(nested, "<urlset><url><loc>/a</loc></url></urlset>").Requests[0]
	assertEqual(t, "priority of a page", page.Priority, 5-20)
	assertEqual(t, "timeout", page.Timeout, time.Second)
	assertEqual(t, "on_error", page.OnError, "q")
}

func TestDepthPriorityAppliesToEarlyRequests(t *testing.T) {
	r := newPageRunner(t, func(p *spider.Page) {
		for i := range 10_001 {
			p.Visit(new(fmt.Sprint(origin, "/", i)), spider.Request{})
		}
	})
	r.settings.DepthPriority = 10
	result := r.handleOrFail(newRequest("/"), "")
	assertEqual(t, "partial results", len(r.parts), 1)
	assertEqual(t, "priority in the partial result", r.parts[0].Requests[9999].Priority, -10)
	assertEqual(t, "priority in the final result", result.Requests[0].Priority, -10)
}
