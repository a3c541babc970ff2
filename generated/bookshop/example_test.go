package bookshop_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/generated/bookshop"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/output"
)

// startBookshop serves a catalogue of 60 books on the loopback interface.
func startBookshop() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/catalogue/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for id := range 60 {
			_, _ = fmt.Fprintf(w, `<article><h3><a href="/books/%d">Book</a></h3></article>`, id)
		}
	})
	mux.HandleFunc("/books/{id}", func(w http.ResponseWriter, r *http.Request) {
		const page = `<h1>Book %s</h1><p class="price">£12.50</p><table><tr><th>UPC<td>upc-%[1]s</table>`
		_, _ = fmt.Fprintf(w, page, r.PathValue("id"))
	})
	return httptest.NewServer(mux)
}

func ExampleEachBook() {
	server := startBookshop()
	defer server.Close()

	options := engine.Options{Params: bookshop.Params{Base: &server.URL}.Map()}
	var total decimal.Decimal
	for book, err := range bookshop.EachBook(context.Background(), options) {
		if err != nil {
			log.Fatal(err)
		}
		if book.Price != nil {
			total = total.Add(*book.Price)
		}
	}
	fmt.Println("total price:", total)
	// Output: total price: 750
}

func ExampleRun() {
	server := startBookshop()
	defer server.Close()
	directory, err := os.MkdirTemp("", "bookshop")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()

	file := filepath.Join(directory, "books.csv")
	summary, err := bookshop.Run(context.Background(), engine.Options{
		Params:  bookshop.Params{Base: &server.URL}.Map(),
		Outputs: []output.Spec{output.FromFlag(file, true)},
	})
	if err != nil {
		log.Fatal(err)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		log.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	fmt.Println("exit status:", summary.Exit)
	fmt.Println("columns:", strings.TrimSpace(lines[0]))
	fmt.Println("rows:", len(lines)-1)
	// Output:
	// exit status: 0
	// columns: upc,title,price,in_stock,tags,cover,url
	// rows: 60
}

func ExampleParams() {
	fmt.Println(bookshop.Params{Base: new("https://books.example")}.Map())
	fmt.Println(bookshop.Params{}.Map()) // base keeps its default
	// Output:
	// map[base:https://books.example]
	// map[]
}
