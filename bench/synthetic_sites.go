package main

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A syntheticSite returns the response to /NAME/N. A nil body is a 404. The server shares the CPU with
// the crawler, so expensive bodies are generated in advance.
type syntheticSite func(name string, n int) (contentType string, body []byte)

const htmlType, xmlType = "text/html; charset=utf-8", "application/xml"

func (site syntheticSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, last := path.Split(r.URL.Path)
	n, _ := strconv.Atoi(last)
	contentType, body := site(strings.Trim(name, "/"), n)
	if body == nil {
		http.NotFound(w, r)
		return
	}
	if bytes.HasPrefix(body, []byte("\x1f\x8b")) {
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
}

// serveSite serves site on the loopback address ip, and returns its origin.
func (h *harness) serveSite(ip string, site syntheticSite) string {
	listener, err := net.Listen("tcp", ip+":0")
	h.exitOnError(err)
	server := &http.Server{Handler: site}
	go func() { _ = server.Serve(listener) }()
	h.addCleanup(func() { _ = server.Close() })
	return "http://" + listener.Addr().String()
}

func (h *harness) compress(body []byte) []byte {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(body) // Close reports errors.
	h.exitOnError(w.Close())
	return compressed.Bytes()
}

// formatRange concatenates format applied to each integer in [first, end).
func formatRange(format string, first, end int) []byte {
	var text []byte
	for n := first; n < end; n++ {
		text = fmt.Appendf(text, format, n)
	}
	return text
}

func renderTinyPage(n int, links []byte) []byte {
	return fmt.Appendf(nil, "<!doctype html><title>Page %d</title>%s", n, links)
}

// serveTree serves tiny pages that each link to ten more, and returns the URL of the root.
func (h *harness) serveTree(pageCount int) string {
	return h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		if name != "page" {
			return "", nil
		}
		return htmlType, renderTinyPage(n, formatRange(`<a href="/page/%d">more</a>`, 10*n+1, min(10*n+11, pageCount)))
	}) + "/page/0"
}

const slowHostLatency = 100 * time.Millisecond

// serveSlowHosts serves pages on hostCount addresses, and returns the URL of an index that links to all.
func (h *harness) serveSlowHosts(hostCount, pagesPerHost int) string {
	var links []byte
	for i := range hostCount {
		origin := h.serveSite(fmt.Sprintf("127.0.1.%d", i+1), func(name string, n int) (string, []byte) {
			if name != "page" {
				return "", nil
			}
			time.Sleep(slowHostLatency)
			return htmlType, renderTinyPage(n, nil)
		})
		links = append(links, formatRange(`<a href="`+origin+`/page/%d">page</a>`, 0, pagesPerHost)...)
	}
	return h.serveDocument(htmlType, renderTinyPage(0, links))
}

// serveDocument serves one body, and returns its URL.
func (h *harness) serveDocument(contentType string, body []byte) string {
	return h.serveSite("127.0.0.1", func(name string, _ int) (string, []byte) {
		if name != "document" {
			return "", nil
		}
		return contentType, body
	}) + "/document/0"
}

func (h *harness) serveTable(rowCount int) string {
	row := "<tr><td>%[1]d</td><td class=name>Row %[1]d</td><td>%[1]d.50</td></tr>\n"
	return h.serveDocument(htmlType, renderTinyPage(0, fmt.Appendf(nil, "<table>%s</table>", formatRange(row, 0, rowCount))))
}

func (h *harness) serveFeed(entryCount int) string {
	entry := "<item><guid>%[1]d</guid><title>Entry %[1]d &amp; more</title>" +
		"<link>https://feed.example/%[1]d</link><pubDate>Tue, 02 Jan 2024 10:00:00 GMT</pubDate>" +
		"<description><![CDATA[What entry %[1]d says, in a sentence or so.]]></description></item>\n"
	const feed = `<?xml version="1.0"?><rss version="2.0"><channel>%s</channel></rss>`
	return h.serveDocument(xmlType, fmt.Appendf(nil, feed, formatRange(entry, 0, entryCount)))
}

const recordsPerPage = 100

const narrowRecordFormat = `,{"id":%[1]d,"name":"Product %[1]d","price":%[1]d.25,"tags":["new","sale"],` +
	`"stock":{"count":7,"depot":"north"},"note":"No spec reads this member. "}`

// serveAPI serves pages of JSON records. recordFormat starts with a comma.
func (h *harness) serveAPI(recordFormat string, pageCount int) string {
	bodies := make([][]byte, pageCount+1)
	for n := 1; n <= pageCount; n++ {
		records := formatRange(recordFormat, n*recordsPerPage, (n+1)*recordsPerPage)[1:] // without the first comma
		bodies[n] = fmt.Appendf(nil, `{"pages":%d,"products":[%s]}`, pageCount, records)
	}
	site := func(_ string, n int) (string, []byte) { return "application/json", bodies[n] }
	return h.serveSite("127.0.0.1", site) + "/api/1"
}

const sitemapCount = 10

func (h *harness) serveSitemaps(pagesPerSitemap int) string {
	const namespace = `xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"`
	pageOrigin := h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		if name != "page" {
			return "", nil
		}
		return htmlType, renderTinyPage(n, nil)
	})
	entry := "<url><loc>" + pageOrigin + "/page/%d</loc><lastmod>2024-01-02</lastmod></url>\n"
	sitemapOrigin := h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		if name != "sitemap" {
			return "", nil
		}
		entries := formatRange(entry, n*pagesPerSitemap, (n+1)*pagesPerSitemap)
		return xmlType, fmt.Appendf(nil, "<urlset %s>%s</urlset>", namespace, entries)
	})
	index := formatRange("<sitemap><loc>"+sitemapOrigin+"/sitemap/%d</loc></sitemap>", 0, sitemapCount)
	return h.serveDocument(xmlType, fmt.Appendf(nil, "<sitemapindex %s>%s</sitemapindex>", namespace, index))
}

// serveShop serves large product pages, gzipped and over TLS. It returns the URL of their list, and the
// environment variables that make a client trust the certificate.
func (h *harness) serveShop(productCount int) (startURL string, env []string) {
	bodies := make([][]byte, min(productCount, 100))
	for n := range bodies {
		bodies[n] = h.compress(renderProductPage(n))
	}
	list := renderTinyPage(0, formatRange(`<a class="product" href="/product/%d">product</a>`, 0, productCount))
	server := httptest.NewTLSServer(syntheticSite(func(name string, n int) (string, []byte) {
		return htmlType, map[string][]byte{"list": list, "product": bodies[n%len(bodies)]}[name]
	}))
	h.addCleanup(server.Close)
	certificate := filepath.Join(h.createTempDir(), "shop.pem")
	block := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	h.exitOnError(os.WriteFile(certificate, pem.EncodeToMemory(block), 0o666))
	return server.URL + "/list/0", []string{"SSL_CERT_FILE=" + certificate}
}

const productFields = `<main><h1>Product %[1]d</h1>
<p class=brand>Brand %[1]d<p class=sku>SKU-%[1]d<p class=colour>Green<p class=material>Oak<p class=origin>Workshop %[1]d<p class=summary>A plain thing, number %[1]d.
<p class=stock>%[1]d in stock<p class=reviews>1%[1]d reviews<p class=width>4%[1]d mm<p class=height>5%[1]d mm<p class=depth>6%[1]d mm<p class=warranty>24 months
<p class=price>$1%[1]d.99<p class=list_price>$2%[1]d.49<p class=shipping>$4.95<p class=rating>4.5 stars<p class=weight>1.25 kg
<p class=added>2024-03-09<p class=ships>2024-04-01<p class=boxed>true<p class=returns>false</p>
<img class=photo src="/photos/%[1]d.jpg"><ul class=tags><li>home<li>wood<li>tag %[1]d</ul></main>`

// renderProductPage returns about 300 KB: 260 KB of script around 40 KB of menus and fields.
func renderProductPage(n int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	generateScript := func() (code []byte) {
		for len(code) < 130_000 {
			code = fmt.Appendf(code, `function f%x(a,b){if(a<b&&b>%d)return "<div class='x'>"+a+"</div>";return {id:%d}};`,
				random.Uint32N(1<<16), random.IntN(100), random.IntN(1000))
		}
		return code
	}
	const menuItem = `<li class="menu-item"><a href="/category/%[1]d"><span class="label">Category %[1]d</span></a></li>`
	const page = `<!doctype html><html lang=en><head><title>Shop</title><script>%s</script></head>` +
		`<body><nav><ul>%s</ul></nav>%s<footer><ul>%s</ul></footer><script>%s</script></body></html>`
	menu := formatRange(menuItem, 0, 210)
	return fmt.Appendf(nil, page, generateScript(), menu, fmt.Sprintf(productFields, n), menu, generateScript())
}
