package demosite

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// serveAPI paginates with an opaque cursor that identifies the last book returned.
func (s *shop) serveAPI(w http.ResponseWriter, r *http.Request) {
	encodeCursor := func(b book) string { return base64.RawURLEncoding.EncodeToString([]byte(b.UPC)) }
	rest := s.books
	if after := r.FormValue("after"); after != "" {
		i := slices.IndexFunc(rest, func(b book) bool { return encodeCursor(b) == after })
		if i < 0 {
			http.Error(w, "unknown cursor", http.StatusBadRequest)
			return
		}
		rest = rest[i+1:]
	}
	response := struct {
		Books  []book  `json:"books"`
		Cursor *string `json:"cursor"`
	}{Books: rest}
	if len(rest) > booksPerPage {
		response.Books, response.Cursor = rest[:booksPerPage], new(encodeCursor(rest[booksPerPage-1]))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(response)
}

// writeXML sends a document that consists of head, each element of list, and tail.
func writeXML[T any](w http.ResponseWriter, head, tail string, list []T, formatElement func(T) string) {
	w.Header().Set("Content-Type", "application/xml")
	_, _ = fmt.Fprintf(w, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s\n", head)
	for _, element := range list {
		_, _ = fmt.Fprintln(w, formatElement(element))
	}
	_, _ = fmt.Fprintln(w, tail)
}

func (s *shop) serveFeed(w http.ResponseWriter, r *http.Request) {
	base := html.EscapeString(getOrigin(r))
	newest := slices.Clone(s.books[len(s.books)-2*booksPerPage:])
	slices.Reverse(newest)
	head := `<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel><title>New books</title>`
	writeXML(w, head, "</channel></rss>", newest, func(b book) string {
		return fmt.Sprintf(`<item><guid isPermaLink="false">%s</guid><title>%s</title><link>%s</link><pubDate>%s</pubDate>`+
			`<category>%s</category><media:thumbnail url="%s/covers/%s.png"/></item>`,
			b.UPC, html.EscapeString(b.Title), base+b.Path, b.Added.Format(time.RFC1123Z), b.Tags[0], base, b.UPC)
	})
}

const sitemapNamespace = ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`

func serveSitemapIndex(w http.ResponseWriter, r *http.Request) {
	writeXML(w, "<sitemapindex"+sitemapNamespace, "</sitemapindex>", subjects, func(subject string) string {
		return fmt.Sprintf("<sitemap><loc>%s/sitemaps/%s.xml</loc></sitemap>", html.EscapeString(getOrigin(r)), subject)
	})
}

func (s *shop) serveSitemap(w http.ResponseWriter, r *http.Request) {
	books := s.filterByTag(strings.TrimSuffix(r.PathValue("subject"), ".xml"))
	writeXML(w, "<urlset"+sitemapNamespace, "</urlset>", books, func(b book) string {
		return fmt.Sprintf("<url><loc>%s</loc><lastmod>%s</lastmod></url>",
			html.EscapeString(getOrigin(r))+b.Path, b.Added.Format(time.DateOnly))
	})
}

// serveStock serves a CSV file with semicolons, decimal commas and CRLF line endings.
func (s *shop) serveStock(w http.ResponseWriter, _ *http.Request) {
	rows := [][]string{{"UPC", "Title", "Price", "In stock"}}
	for _, b := range s.books {
		rows = append(rows, []string{b.UPC, b.Title, b.Price.FormatDecimalComma(), strconv.Itoa(b.InStock)})
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	out := csv.NewWriter(w)
	out.Comma, out.UseCRLF = ';', true
	_ = out.WriteAll(rows)
}

func (s *shop) serveCover(w http.ResponseWriter, r *http.Request) {
	n := slices.IndexFunc(s.books, func(b book) bool { return b.UPC+".png" == r.PathValue("file") })
	if n < 0 {
		http.NotFound(w, r)
		return
	}
	cover := image.NewRGBA(image.Rect(0, 0, 160, 240))
	fillRectangle(cover, cover.Bounds(), color.RGBA{uint8(40 + n*37%160), uint8(40 + n*59%160), uint8(40 + n*83%160), 255})
	fillRectangle(cover, image.Rect(20, 50, 140, 90), color.White)
	writePNG(w, cover)
}

func fillRectangle(target draw.Image, area image.Rectangle, c color.Color) {
	draw.Draw(target, area, image.NewUniform(c), image.Point{}, draw.Src)
}

func writePNG(w http.ResponseWriter, img image.Image) {
	w.Header().Set("Content-Type", "image/png")
	_ = png.Encode(w, img)
}
