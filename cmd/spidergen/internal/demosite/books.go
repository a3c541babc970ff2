package demosite

import (
	"fmt"
	"strings"
	"time"
)

// book is one fictional product, with the JSON encoding of the API.
type book struct {
	UPC     string   `json:"upc"`
	Title   string   `json:"title"`
	Price   money    `json:"price"`
	InStock int      `json:"in_stock"`
	Tags    []string `json:"tags"`
	Path    string   `json:"path"`

	Added   time.Time `json:"added"`
	Pages   int       `json:"-"`
	Updated time.Time `json:"-"`
}

// money is a number of cents.
type money int

func (m money) String() string { return fmt.Sprintf("%d.%02d", m/100, m%100) }

// FormatDecimalComma formats the amount as in 51,70.
func (m money) FormatDecimalComma() string { return strings.Replace(m.String(), ".", ",", 1) }

func (m money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

var (
	firstWords  = []string{"Salt", "Iron", "Rain", "Paper", "Amber", "Moss", "Glass", "Thread", "Cinder", "Frost"}
	secondWords = []string{"Smoke", "Tides", "Lanterns", "Orchards", "Maps", "Clocks"}
	subjects    = []string{"cooking", "travel", "poetry", "history", "science"}
	bindings    = []string{"hardback", "paperback", "pocket"}
)

// generateBooks pairs every first word with every second, oldest book first.
// The other fields step through their ranges, so the data is the same in every run.
func generateBooks() []book {
	var books []book
	for _, second := range secondWords {
		for _, first := range firstWords {
			n := len(books)
			books = append(books, book{
				UPC:     fmt.Sprintf("%012d", 4200000001+n*7919),
				Title:   first + " & " + second,
				Price:   money(500 + (4670+n*1730)%5500),
				InStock: (n*5 + 7) % 12,
				Tags:    []string{subjects[n%len(subjects)], bindings[n%len(bindings)]},
				Path:    strings.ToLower("/books/" + first + "-and-" + second),
				Added:   time.Date(2024, time.March, 9+3*n, 8, 30, 0, 0, time.UTC),
				Pages:   96 + n*37%400,
			})
			books[n].Updated = books[n].Added
		}
	}
	return books
}
