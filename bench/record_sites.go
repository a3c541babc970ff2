package main

import (
	"fmt"
	"strings"
)

// wideRecordFormat has about 1 KB, of which specs/wide.yaml reads six fields.
const wideRecordFormat = `,{"id":%[1]d,"sku":"SKU-%[1]d","name":"Product %[1]d","slug":"product-%[1]d",` +
	`"description":"A plain thing for the home, number %[1]d. It is made of \"solid\" oak, oiled by hand, and ` +
	`delivered in recycled cardboard.\nWipe it with a damp cloth, and keep it out of direct sunlight.",` +
	`"price":%[1]d.25,"list_price":%[1]d.75,"currency":"EUR","available":true,"discontinued":null,` +
	`"brand":{"id":17,"name":"Brand %[1]d","url":"https://shop.example/brands/17"},` +
	`"categories":["home","furniture","tables"],"rating":{"average":4.5,"count":128,"histogram":[2,3,11,40,72]},` +
	`"dimensions":{"width":420,"height":510,"depth":380,"unit":"mm"},` +
	`"images":[{"url":"https://cdn.shop.example/images/%[1]d/front.jpg","width":1200,"height":800},` +
	`{"url":"https://cdn.shop.example/images/%[1]d/side.jpg","width":1200,"height":800}],` +
	`"variants":[{"sku":"SKU-%[1]d-S","size":"S","stock":3},{"sku":"SKU-%[1]d-M","size":"M","stock":0},` +
	`{"sku":"SKU-%[1]d-L","size":"L","stock":12}],` +
	`"created_at":"2024-01-02T10:00:00Z","updated_at":"2024-03-09T16:30:00Z"}`

// productEntryFormat has twelve elements, of which specs/products.yaml reads four.
var productEntryFormat = strings.Join([]string{
	"<item>",
	"<g:id>%[1]d</g:id>",
	"<title>Product %[1]d &amp; stand</title>",
	"<description>A plain thing for the home, number %[1]d. It is made of solid oak and oiled by hand.</description>",
	"<link>https://shop.example/products/%[1]d</link>",
	"<g:image_link>https://cdn.shop.example/images/%[1]d/front.jpg</g:image_link>",
	"<g:price>%[1]d.25 EUR</g:price>",
	"<g:availability>in_stock</g:availability>",
	"<g:condition>new</g:condition>",
	"<g:brand>Brand %[1]d</g:brand>",
	"<g:product_type>Home &gt; Furniture &gt; Tables</g:product_type>",
	"<g:shipping><g:country>DE</g:country><g:price>4.95 EUR</g:price></g:shipping>",
	"<g:mpn>MPN-%[1]d</g:mpn>",
}, "\n  ") + "\n</item>\n"

func (h *harness) serveProductFeed(entryCount int) string {
	const feed = `<?xml version="1.0" encoding="UTF-8"?>` +
		`<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel>%s</channel></rss>`
	return h.serveDocument(xmlType, fmt.Appendf(nil, feed, formatRange(productEntryFormat, 0, entryCount)))
}
