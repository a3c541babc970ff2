package main

import (
	"encoding/json"
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/gocolly/colly/v2"
)

// onProducts calls handle for each record of the API's pages, and requests all pages after the first.
func onProducts[T any](c *crawler, handle func(record T)) {
	c.OnResponse(func(r *colly.Response) {
		var page struct {
			Pages    int
			Products []T
		}
		exitOnError(json.Unmarshal(r.Body, &page))
		for _, record := range page.Products {
			handle(record)
		}
		if r.Request.URL.String() == c.startURL {
			for n := 2; n <= page.Pages; n++ {
				c.visitOnce(r.Request.AbsoluteURL(strconv.Itoa(n)))
			}
		}
	})
}

func registerAPI(c *crawler) {
	type product struct {
		ID    int64       `json:"id"`
		Name  string      `json:"name"`
		Price json.Number `json:"price"`
		Tags  []string    `json:"tags"`
	}
	type record struct {
		product
		Stock struct{ Count int }
	}
	onProducts(c, func(r record) {
		c.writeItem(struct {
			product
			Stock int `json:"stock"`
		}{r.product, r.Stock.Count})
	})
}

func registerWideAPI(c *crawler) {
	type product struct {
		ID        int64       `json:"id"`
		Name      string      `json:"name"`
		Price     json.Number `json:"price"`
		Available bool        `json:"available"`
	}
	type record struct {
		product
		Brand    struct{ Name string }
		Variants []struct{ Size string }
	}
	onProducts(c, func(r record) {
		sizes := make([]string, len(r.Variants))
		for i, variant := range r.Variants {
			sizes[i] = variant.Size
		}
		c.writeItem(struct {
			product
			Brand string   `json:"brand"`
			Sizes []string `json:"sizes"`
		}{r.product, r.Brand.Name, sizes})
	})
}

func registerProductFeed(c *crawler) {
	type product struct {
		ID    int64       `xml:"http://base.google.com/ns/1.0 id" json:"id"`
		Title string      `xml:"title" json:"title"`
		Link  string      `xml:"link" json:"link"`
		Price json.Number `xml:"http://base.google.com/ns/1.0 price" json:"price"`
	}
	c.OnResponse(func(r *colly.Response) {
		var rss struct {
			Products []product `xml:"channel>item"`
		}
		exitOnError(xml.Unmarshal(r.Body, &rss))
		for _, p := range rss.Products {
			p.Price = json.Number(strings.TrimSuffix(string(p.Price), " EUR"))
			c.writeItem(p)
		}
	})
}
