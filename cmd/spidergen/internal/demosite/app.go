package demosite

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// serveAppBooks is the API of the single-page app in app.html.
func (s *shop) serveAppBooks(w http.ResponseWriter, r *http.Request) {
	title := strings.ToLower(r.FormValue("title"))
	matches := s.filterBooks(func(b book) bool { return strings.Contains(strings.ToLower(b.Title), title) })
	offset, _ := strconv.Atoi(r.FormValue("offset")) // zero by default
	books := matches[min(max(offset, 0), len(matches)):]
	if limit, err := strconv.Atoi(r.FormValue("limit")); err == nil {
		books = books[:min(max(limit, 0), len(books))]
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Books []book `json:"books"`
		Total int    `json:"total"`
	}{books, len(matches)})
}
