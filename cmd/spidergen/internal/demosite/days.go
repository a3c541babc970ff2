package demosite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// The credentials of the API at /api/v2.
const (
	clientID     = "demo"
	clientSecret = "practice"
)

// firstDay follows the date of the last book that generateBooks returns.
var firstDay = time.Date(2024, time.September, 9, 6, 0, 0, 0, time.UTC)

// addDays returns a handler that also serves the routes through which the shop changes.
func (s *shop) addDays(mux *http.ServeMux) http.Handler {
	mux.HandleFunc("POST /oauth/token", s.serveToken)
	mux.HandleFunc("GET /api/v2/books", s.serveUpdates)
	var mu sync.RWMutex // guards s.books and day
	day := 0
	outer := http.NewServeMux()
	outer.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		mu.RLock()
		defer mu.RUnlock()
		mux.ServeHTTP(w, r)
	})
	outer.HandleFunc("POST /next-day", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		day++
		for _, line := range s.advanceTo(day) {
			_, _ = fmt.Fprintln(w, line)
		}
	})
	return outer
}

// advanceTo replaces one book, lowers one price by a fifth and raises another. It returns a line for each change.
func (s *shop) advanceTo(day int) []string {
	now, count := firstDay.AddDate(0, 0, day), len(s.books)
	removedIndex := day * 7 % count
	lines := []string{fmt.Sprint("day ", day), "removed " + s.books[removedIndex].Title}
	s.books = slices.Delete(s.books, removedIndex, removedIndex+1)
	for i, percent := range []money{80, 130} {
		b := &s.books[(day*11+i*13)%(count-1)]
		oldPrice := b.Price
		b.Price, b.Updated = max(oldPrice*percent/100, 100), now
		lines = append(lines, fmt.Sprintf("changed %s from %s to %s", b.Title, oldPrice, b.Price))
	}
	added := book{
		UPC: fmt.Sprintf("%012d", 4300000000+day), Title: fmt.Sprint("Almanac ", day), Price: money(900 + day*310%2000),
		InStock: 5, Tags: []string{subjects[day%len(subjects)], bindings[0]}, Path: fmt.Sprint("/books/almanac-", day),
		Added: now, Updated: now, Pages: 120,
	}
	s.books = append(s.books, added)
	return append(lines, "new "+added.Title)
}

// serveToken implements OAuth's client credentials grant, with the credentials in the form or in Basic
// authentication.
func (s *shop) serveToken(w http.ResponseWriter, r *http.Request) {
	id, secret, isBasic := r.BasicAuth()
	if !isBasic {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	w.Header().Set("Content-Type", "application/json")
	if r.PostFormValue("grant_type") != "client_credentials" || id != clientID || secret != clientSecret {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintln(w, `{"error": "invalid_client"}`)
		return
	}
	_, _ = fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer"}`+"\n", s.computeAccessToken())
}

func (s *shop) computeAccessToken() string { return s.computeToken(&http.Request{}, "api") }

// serveUpdates lists the books that were updated at or after updated_since.
func (s *shop) serveUpdates(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+s.computeAccessToken() {
		http.Error(w, "get a token from /oauth/token", http.StatusUnauthorized)
		return
	}
	since, err := time.Parse(time.RFC3339, r.FormValue("updated_since"))
	if err != nil {
		http.Error(w, "updated_since must be a time such as 2024-01-01T00:00:00Z", http.StatusBadRequest)
		return
	}
	type updatedBook struct {
		book
		Updated time.Time `json:"updated"`
	}
	response := struct {
		Books    []updatedBook `json:"books"`
		NextPage int           `json:"next_page,omitempty"`
	}{Books: []updatedBook{}}
	if books := s.filterBooks(func(b book) bool { return !b.Updated.Before(since) }); len(books) > 0 {
		page, ok := selectPage(w, r, books)
		if !ok {
			return
		}
		response.NextPage = page.Next
		for _, b := range page.Books {
			response.Books = append(response.Books, updatedBook{b, b.Updated})
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(response)
}
