package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

func TestRequestOrder(t *testing.T) {
	site := startSite(t, routes{
		"/": replyPage("A", "/b", "/c"), "/b": replyPage("B", "/d"), "/c": replyPage("C", "/e"),
		"/d": replyPage("D"), "/e": replyPage("E"),
	})
	for expectedOrder, values := range map[string]settingValues{
		"ABCDE": {}, "ACEBD": {"scheduler_order": "lifo"}, "ABDCE": {"depth_priority": "-1"},
	} {
		values["concurrent_requests"] = "1"
		result := runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(values))
		if order := strings.Join(result.titles, ""); order != expectedOrder {
			t.Errorf("with %v the order is %s, expected %s", values, order, expectedOrder)
		}
	}
}

func TestCredentialsGoOnlyToTheirOrigin(t *testing.T) {
	site := startSite(
		t, routes{"/": replyPage("A", "/b"), "/b": replyRedirect(302, otherOrigin+"/c"), "/c": replyPage("C")},
	)
	definition := spidertest.NewDefinition(site.URL, func(s *spider.Spider) {
		s.AllowedDomains = []string{"*"}
		s.Pages[0].Handle = spidertest.NewFollowHandler(spider.Request{
			Headers: []spider.Pair{
				{Name: "Authorization", Values: []string{"key"}},
				{Name: "X-Plain", Values: []string{"plain"}},
			},
			Cookies: []spider.Pair{{Name: "c", Values: []string{"1"}}},
		})
	})
	type headers struct{ authorization, cookie, plain, referer string }
	assertLastHeaders := func(path string, expected headers) {
		t.Helper()
		requests := site.getRequests(path)
		header := requests[len(requests)-1].Header
		actual := headers{
			header.Get("Authorization"),
			header.Get("Cookie"),
			header.Get("X-Plain"),
			header.Get("Referer"),
		}
		if actual != expected {
			t.Errorf("%s received %+v, expected %+v", path, actual, expected)
		}
	}
	runCrawl(t, definition, newOptions(settingValues{"http_user": "u", "http_pass": "p"})).
		assert(t, expectTitles("A", "C"))
	assertLastHeaders("/", headers{authorization: "Basic dTpw"})
	assertLastHeaders("/b", headers{"key", "c=1", "plain", site.URL + "/"})
	assertLastHeaders("/c", headers{plain: "plain", referer: site.URL + "/"})

	runCrawl(t, definition, newOptions(settingValues{"referer_enabled": "false"}))
	assertLastHeaders("/b", headers{"key", "c=1", "plain", ""})
}

func TestAddressGuard(t *testing.T) {
	site := startSite(t, routes{
		"/": replyPage("A", "http://private.shop.test/b", "/c"), "/b": replyPage("B"),
		"/c": replyRedirect(302, "http://private.shop.test/d"), "/d": replyPage("D"),
	})
	definition, network := spidertest.NewDefinition("http://shop.test/"), &fakeNetwork{site: site}
	runCrawl(t, definition, network.newOptions(nil)).
		assert(t, expected{titles: []string{"A"}, log: "private_address: 2"})
	runCrawl(t, definition, network.newOptions(settingValues{"allow_private_addresses": "true"})).
		assert(t, expectTitles("A", "B", "D"))
}

func TestRedirectedStartAddsItsHostToTheScope(t *testing.T) {
	network := &fakeNetwork{site: startSite(t, routes{
		"/": replyRedirect(302, "http://eu.shop.test/b"), "/b": replyPage("B", "/c", "http://us.shop.test/d"),
		"/c": replyPage("C"), "/d": replyPage("D"),
	})}
	runCrawl(t, spidertest.NewDefinition("http://go.shop.test/"), network.newOptions(nil)).
		assert(t, expectTitles("B", "C"))
}

func TestScopeHasTheHostsOfSeedsNotYetQueued(t *testing.T) {
	definition := spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Start[0].Run = func(page *spider.Page) {
			page.Visit(new("http://first.test/"), spider.Request{Priority: 1})
			for index := range 60_000 {
				page.Visit(new(fmt.Sprint("http://first.test/", index)), spider.Request{})
			}
			page.Visit(new("http://last.test/"), spider.Request{})
		}
		s.Pages[0].Handle = spidertest.NewFollowHandler(spider.Request{Priority: 1})
	})
	options := newOptions(
		settingValues{"robotstxt_obey": "false", "concurrent_requests": "1", "closespider_pagecount": "2"},
	)
	options.Fetch = func(_ context.Context, req *crawl.Outgoing, _ crawl.Next) (*crawl.Response, error) {
		body := formatPage(req.URL.Host(), "http://other.test/", "http://last.test/deep")
		return &crawl.Response{Status: http.StatusOK, Body: []byte(body)}, nil
	}
	runCrawl(t, definition, options).assert(t, expected{titles: []string{"first.test", "last.test"}, log: "other.test"})
}

func TestEndlessSeedsAreGeneratedLazily(t *testing.T) {
	site, seedCount := startSite(t, routes{"/": replyPage("A")}), 0
	definition := spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Start[0].Run = func(page *spider.Page) {
			for ; ; seedCount++ {
				page.Visit(new(fmt.Sprint(site.URL, "/?n=", seedCount)), spider.Request{})
			}
		}
	})
	options := newOptions(nil)
	options.Limit = 3
	runCrawl(t, definition, options).assert(t, expectTitles("A", "A", "A"))
	if seedCount > 60_000 {
		t.Errorf("%d seeds were generated, expected at most 60000", seedCount)
	}
}
