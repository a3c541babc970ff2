package specdiff

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec"
)

const shopSpec = `params:
  base: http://shop.test
  token: {env: TOKEN, secret: true}
start: {url: "${base}/books", headers: {X-Key: "${token}"}}
items:
  Book:
    id: {css: .id, key: true}
    price: {css: .price, type: int}
    offers: {each: .offer, fields: {shop: .name}}
pages:
  listing: {follow: {links: a, page: book}}
  book: {emit: Book}
outputs: {to: "postgres://db.test/shop", table: books}
`

func loadSpec(t *testing.T, text string) *spec.Spider {
	file := filepath.Join(t.TempDir(), "shop.yaml")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	spiders, err := spec.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return spiders[0]
}

func TestCompare(t *testing.T) {
	const resumes = "an unfinished job resumes\n"
	for _, test := range []struct {
		old, new      string
		breakingCount int
		expected      []string
	}{
		{"css: .price", "css: .cost", 0, []string{"items.Book.price.css: was .price, now .cost", resumes}},
		{"    price:", "    title: h1\n    price:", 0, []string{
			"Book.title is new: string", `ALTER TABLE "books" ADD COLUMN "title" text;`, "does not resume",
		}},
		{"type: int", "type: decimal", 2, []string{
			"Book.price changes type from int to decimal", `ALTER COLUMN "price" TYPE numeric`,
		}},
		{"    price:", "    cost:", 1, []string{"BREAKING: Book.price is removed"}},
		{"{shop: .name}", "{shop: .name, town: .town}", 0, []string{"Book.offers.town is new"}},
		{"type: int", "type: int, key: true", 2, []string{"from id to id and price", `RENAME TO "books_old"`}},
		{"table: books", "table: titles", 1, []string{"books is no longer written", "creates the postgres table titles"}},
		{"base: http://shop.test", "base: http://other.test", 1, []string{
			"other.test is now reachable", "token (from TOKEN) now goes to http://other.test, in a request's headers.X-Key",
			"only if -a gives base its previous value",
		}},
		{"/books", "/books?key=${token}", 1, []string{"now goes to http://shop.test, in the URL"}},
		{"env: TOKEN", "env: ADMIN_TOKEN", 1, []string{"token (from ADMIN_TOKEN) now goes to"}},
		{", secret: true", "", 1, []string{"token is no longer secret"}},
		{"items:", "allowed_domains: '*'\nitems:", 0, []string{"any host", resumes}},
		{"links: a,", "url: 'http://cdn.test/a',", 0, []string{"cdn.test is now reachable"}},
		{"page: book}}\n  book:", "page: item}}\n  item:", 0, []string{"only if no request waits for the page book"}},
		{"  token:", "  town: {type: string}\n  token:", 1, []string{"town is now required"}},
	} {
		report, err := Compare(loadSpec(t, shopSpec), loadSpec(t, strings.Replace(shopSpec, test.old, test.new, 1)))
		if err != nil {
			t.Fatal(err)
		}
		reports := []*Report{report}
		text := FormatText(reports)
		if CountBreaking(reports) != test.breakingCount {
			t.Errorf("expected %d breaking changes in\n%s", test.breakingCount, text)
		}
		for _, expected := range test.expected {
			if !strings.Contains(text, expected) {
				t.Errorf("expected %q in\n%s", expected, text)
			}
		}
	}
}

func TestLayoutIsNoChange(t *testing.T) {
	edited := "# A comment.\n" + strings.Replace(shopSpec, "{css: .id, key: true}", "\n      key: true\n      css: '.id'", 1)
	report, err := Compare(loadSpec(t, shopSpec), loadSpec(t, edited))
	if err != nil || len(report.Changes) > 0 {
		t.Errorf("got %v, %v, expected no change", report, err)
	}
}

func TestScrapedTextIsNotMarkdown(t *testing.T) {
	report := &Report{Spider: "shop", File: "shop.yaml"}
	report.Add(Recorded, "title: now %s", "`` <img src=x> @team\n# [a](b)")
	expected := "- ``` title: now `` <img src=x> @team # [a](b) ```\n"
	if actual := FormatMarkdown([]*Report{report}); !strings.Contains(actual, expected) {
		t.Errorf("expected %q in %q", expected, actual)
	}
}
