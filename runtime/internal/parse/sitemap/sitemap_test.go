package sitemap

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestLastModified(t *testing.T) {
	for text, expected := range map[string]string{
		"2024-03-09":                    "2024-03-09T00:00:00Z",
		"2024-03":                       "2024-03-01T00:00:00Z",
		"2024-03-09T08:30+01:00":        "2024-03-09T07:30:00Z",
		"2024-03-09 08:30:01.5":         "2024-03-09T08:30:01Z",
		"Tue, 02 Jan 2024 10:00:00 GMT": "2024-01-02T10:00:00Z",
		"yesterday":                     "",
	} {
		got := ""
		if modified := (Entry{modified: text}).LastModified(); modified != nil {
			got = modified.UTC().Format(time.RFC3339)
		}
		if got != expected {
			t.Errorf("%s gave %q, expected %q", text, got, expected)
		}
	}
}

func TestReadEntriesOfMalformedSitemaps(t *testing.T) {
	const page, index = "<url><loc>/a</loc></url>", "<sitemap><loc>/s</loc></sitemap>"
	for body, expected := range map[string]string{
		"<br />\n<b>Warning</b>: x<br />\n<?xml version='1.0'?><urlset>" + page + "</urlset>": "page /a;",
		"Notice: x\n<urlset>" + page + "</urlset>":                                            "page /a;",
		"\n\uFEFF<sitemapindex>" + index + "</sitemapindex>":                                  "sitemap /s;",
		"<urlset>" + page + index + "</urlset>":                                               "page /a;sitemap /s;",
		"<sitemapindex>" + page + "</sitemapindex>":                                           "sitemap /a;",
		"<urlset><url><loc>\n /a  b\u00a0c\n</loc></url><url/></urlset>":                      "page /a  b\u00a0c;",
		"<html><p>Not found": "not a sitemap: it starts with <html>",
	} {
		got := ""
		for entry, err := range ReadEntries(io.NewSectionReader(strings.NewReader(body), 0, int64(len(body))), "",
			false) {
			switch {
			case err != nil:
				got += err.Error()
			case entry.IsSitemap:
				got += "sitemap " + entry.Location + ";"
			default:
				got += "page " + entry.Location + ";"
			}
		}
		if got != expected {
			t.Errorf("%q gave %q, expected %q", body, got, expected)
		}
	}
}

func FuzzEntries(f *testing.F) {
	for _, seed := range []string{"Sitemap: /a", "http://a.test/", "<urlset><url><loc>/a</loc></url></urlset>",
		"<a.b-c:feed><a.b-c:entry/></a.b-c:feed>", "<xmlns:rss>"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, body string, isRobotsTxt bool) {
		for entry, err := range ReadEntries(io.NewSectionReader(strings.NewReader(body), 0, int64(len(body))), "",
			isRobotsTxt) {
			if err == nil && entry.Location == "" {
				t.Error("an entry has no location")
			}
		}
	})
}
