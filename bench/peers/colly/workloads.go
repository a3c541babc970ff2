package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gocolly/colly/v2"
)

// workloads register the callbacks that write the same items as specs/NAME.yaml. JSON and XML are
// decoded into structs, which is faster than Colly's OnXML.
var workloads = map[string]func(*crawler){
	"docs": registerDocs, "shop": registerShop, "api": registerAPI, "feed": registerFeed,
	"sitemaps": registerSitemaps, "tiny": registerTiny, "modern": registerModern,
	"wide": registerWideAPI, "products": registerProductFeed,
}

func getFirstText(e *colly.HTMLElement, selector string) string {
	return strings.TrimSpace(e.DOM.Find(selector).First().Text())
}

func registerDocs(c *crawler) {
	type page struct {
		URL      string   `json:"url"`
		Title    string   `json:"title"`
		H1       string   `json:"h1"`
		Sections []string `json:"sections"`
		Code     string   `json:"code"`
	}
	start, err := url.Parse(c.startURL)
	exitOnError(err)
	origin := "http://" + start.Host + "/"
	c.OnHTML("html", func(e *colly.HTMLElement) {
		c.writeItem(page{
			e.Request.URL.String(), getFirstText(e, "title"), getFirstText(e, "h1"),
			e.ChildTexts("h2, h3"), getFirstText(e, "div pre"),
		})
	})
	c.OnHTML("a[href], area[href]", func(e *colly.HTMLElement) {
		// Drop fragments and non-HTML links first, because resolving a URL is expensive.
		if href, _, _ := strings.Cut(e.Attr("href"), "#"); strings.HasSuffix(href, ".html") {
			if link := e.Request.AbsoluteURL(href); strings.HasPrefix(link, origin) {
				c.visitOnce(link)
			}
		}
	})
}

var numberFields = []string{
	"stock", "reviews", "width", "height", "depth", "warranty", "price", "list_price", "shipping", "rating", "weight",
}

var numberPattern = regexp.MustCompile(`\d+(\.\d+)?`)

func registerShop(c *crawler) {
	c.OnHTML("a.product", func(e *colly.HTMLElement) { c.visitOnce(e.Request.AbsoluteURL(e.Attr("href"))) })
	c.OnHTML("main", func(e *colly.HTMLElement) {
		product := map[string]any{
			"url": e.Request.URL.String(), "name": getFirstText(e, "h1"), "tags": e.ChildTexts(".tags li"),
			"photo": e.Request.AbsoluteURL(e.ChildAttr("img.photo", "src")),
		}
		for _, name := range []string{"brand", "sku", "colour", "material", "origin", "summary"} {
			product[name] = getFirstText(e, "."+name)
		}
		for _, name := range numberFields {
			product[name] = json.Number(numberPattern.FindString(getFirstText(e, "."+name)))
		}
		for _, name := range []string{"added", "ships"} {
			day, err := time.Parse(time.DateOnly, getFirstText(e, "."+name))
			exitOnError(err)
			product[name] = day.Format(time.DateOnly)
		}
		for _, name := range []string{"boxed", "returns"} {
			product[name] = getFirstText(e, "."+name) == "true"
		}
		c.writeItem(product)
	})
}

func registerFeed(c *crawler) {
	type entry struct {
		ID        int64  `xml:"guid" json:"id"`
		Title     string `xml:"title" json:"title"`
		Link      string `xml:"link" json:"link"`
		Published string `xml:"pubDate" json:"published"`
		Summary   string `xml:"description" json:"summary"`
	}
	c.OnResponse(func(r *colly.Response) {
		var rss struct {
			Entries []entry `xml:"channel>item"`
		}
		exitOnError(xml.Unmarshal(r.Body, &rss))
		for _, e := range rss.Entries {
			published, err := time.Parse(time.RFC1123, e.Published)
			exitOnError(err)
			e.Published = published.UTC().Format(time.RFC3339)
			c.writeItem(e)
		}
	})
}

func registerTitleWriter(c *crawler) {
	type page struct {
		URL   string `json:"url"`
		Title string `json:"title"`
	}
	c.OnHTML("title", func(e *colly.HTMLElement) { c.writeItem(page{e.Request.URL.String(), e.Text}) })
}

func registerSitemaps(c *crawler) {
	registerTitleWriter(c)
	c.OnResponse(func(r *colly.Response) {
		if bytes.HasPrefix(r.Body, []byte("<!doctype html")) {
			return
		}
		var sitemap struct {
			Sitemaps []string `xml:"sitemap>loc"`
			Pages    []string `xml:"url>loc"`
		}
		exitOnError(xml.Unmarshal(r.Body, &sitemap))
		for _, link := range append(sitemap.Sitemaps, sitemap.Pages...) {
			c.visitOnce(link)
		}
	})
}

func registerTiny(c *crawler) {
	registerTitleWriter(c)
	c.OnHTML("a[href]", func(e *colly.HTMLElement) { c.visitOnce(e.Request.AbsoluteURL(e.Attr("href"))) })
}
