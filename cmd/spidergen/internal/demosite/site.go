// Package demosite serves a small fictional bookshop for the examples to crawl.
// It publishes its data in each of the formats that real sites use.
package demosite

import (
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const booksPerPage = 10

//go:embed app.html help.html pages.html redesign.html
var templateFiles embed.FS

type shop struct {
	books      []book
	templates  *template.Template
	signingKey string // for the login's cookies and tokens
}

// New returns the site's handler.
func New() http.Handler { return newHandler("pages.html") }

// NewRedesigned returns the handler of the same site, with other markup in its catalogue and its book pages.
func NewRedesigned() http.Handler { return newHandler("pages.html", "redesign.html") }

func newHandler(templateNames ...string) http.Handler {
	s := &shop{
		books:      generateBooks(),
		templates:  template.Must(template.ParseFS(templateFiles, append(templateNames, "app.html", "help.html")...)),
		signingKey: rand.Text(),
	}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /{$}":                s.newStaticHandler("home"),
		"GET /robots.txt":         serveRobots,
		"GET /catalogue/{$}":      s.serveCatalogue,
		"GET /books/{slug}":       s.serveBook,
		"GET /covers/{file}":      s.serveCover,
		"GET /search":             s.newStaticHandler("search"),
		"POST /search":            s.serveSearch,
		"GET /offers":             s.serveOffers,
		"GET /branches/{name}":    s.serveBranch,
		"GET /live":               s.newStaticHandler("live"),
		"GET /app":                s.newStaticHandler("app"),
		"GET /api/app/books":      s.serveAppBooks,
		"GET /api/books":          s.serveAPI,
		"GET /feed.xml":           s.serveFeed,
		"GET /stock.csv":          s.serveStock,
		"GET /prices.pdf":         s.servePriceList,
		"GET /inventory.xlsx":     s.serveInventory,
		"GET /events.ics":         serveCalendar,
		"GET /help/ordering":      s.newStaticHandler("ordering"),
		"GET /help/returns":       s.newStaticHandler("returns"),
		"GET /sitemap.xml":        serveSitemapIndex,
		"GET /sitemaps/{subject}": s.serveSitemap,
		"GET /login":              s.serveLoginForm,
		"POST /login":             s.servePasswordForm,
		"GET /login/code.png":     s.serveCodeImage,
		"POST /login/confirm":     s.serveConfirm,
		"GET /trade":              s.serveTrade,
	} {
		mux.HandleFunc(pattern, handler)
	}
	return s.addDays(mux)
}

// render, like every handler here, ignores a write error, which means that the client disconnected.
func (s *shop) render(w http.ResponseWriter, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = s.templates.ExecuteTemplate(w, page, data)
}

func (s *shop) newStaticHandler(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { s.render(w, page, nil) }
}

func (s *shop) filterBooks(matches func(book) bool) []book {
	return slices.DeleteFunc(slices.Clone(s.books), func(b book) bool { return !matches(b) })
}

func (s *shop) filterByTag(tag string) []book {
	return s.filterBooks(func(b book) bool { return tag == "" || slices.Contains(b.Tags, tag) })
}

func getOrigin(r *http.Request) string { return "http://" + r.Host }

func serveRobots(w http.ResponseWriter, r *http.Request) {
	_, _ = fmt.Fprintf(w, "User-agent: *\nDisallow: /basket\n\nSitemap: %s/sitemap.xml\n", getOrigin(r))
}

// listing is one page of a list of books. Next is 0 on the last page.
type listing struct {
	Books       []book
	Tag         string
	Number      int
	Next, Total int
}

// selectPage returns the requested page of books, or responds with 404.
func selectPage(w http.ResponseWriter, r *http.Request, books []book) (listing, bool) {
	pages := slices.Collect(slices.Chunk(books, booksPerPage))
	number := 1
	if text := r.FormValue("page"); text != "" {
		number, _ = strconv.Atoi(text)
	}
	if number < 1 || number > len(pages) {
		http.NotFound(w, r)
		return listing{}, false
	}
	next := (number + 1) % (len(pages) + 1)
	return listing{Books: pages[number-1], Tag: r.FormValue("tag"), Number: number, Next: next, Total: len(pages)}, true
}

func (s *shop) serveCatalogue(w http.ResponseWriter, r *http.Request) {
	if page, ok := selectPage(w, r, s.filterByTag(r.FormValue("tag"))); ok {
		s.render(w, "catalogue", page)
	}
}

func (s *shop) serveBook(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.books, func(b book) bool { return b.Path == r.URL.Path })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	s.render(w, "book", s.books[i])
}

// serveSearch requires the form's hidden field, like a form with a CSRF token.
func (s *shop) serveSearch(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("edition") != "current" {
		http.Error(w, "send the search form with its hidden field", http.StatusBadRequest)
		return
	}
	words, onlyInStock := strings.ToLower(r.PostFormValue("q")), r.PostFormValue("in_stock") != ""
	s.render(w, "search", s.filterBooks(func(b book) bool {
		return strings.Contains(strings.ToLower(b.Title), words) && (b.InStock > 0 || !onlyInStock)
	}))
}

func (s *shop) serveOffers(w http.ResponseWriter, _ *http.Request) {
	s.render(w, "offers", s.filterBooks(func(b book) bool { return b.Price < 1500 }))
}

// serveBranch serves two shops on one platform, which differ in a few details.
func (s *shop) serveBranch(w http.ResponseWriter, r *http.Request) {
	switch r.PathValue("name") {
	case "harbour":
		s.render(w, "harbour", s.filterByTag("travel"))
	case "altstadt":
		s.render(w, "altstadt", s.filterByTag("history"))
	default:
		http.NotFound(w, r)
	}
}
