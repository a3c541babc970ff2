package specdiff

import (
	"strings"
	"testing"
)

const jobSpec = `params:
  directory: out
  shop: {type: string}
  town: Oslo
  token: {secret: true}
let: {file_name: {const: books}}
start: {url: "http://shop.test/", with: {a: 1, b: x}}
items:
  Book: {title: h1, author: h2}
pages:
  book: {emit: Book, assert: a > 0 && b != ""}
outputs:
  - {to: "${directory}/${file_name}.csv"}
  - {to: all.jsonl}
  - {to: "postgres://db.test/shop"}
`

func TestResumptionMatchesTheCrawlersChecks(t *testing.T) {
	const resumes, layoutChanges = "resumes\n", "does not resume, because the format, columns or batch size"
	for _, test := range []struct{ old, new, expected string }{
		{"  town:", "  limit: {type: int}\n  town:", "does not resume, because the required param limit is new"},
		{"  town:", "  limit: 5\n  town:", "only if no value is given for limit"},
		{"  town:", "  key: {secret: true}\n  town:", resumes},
		{"  town: Oslo\n", "", "only if the job began without a value for town"},
		{"  shop: {type: string}\n", "", "does not resume, because the required param shop is removed"},
		{"shop: {type: string}", "shop: {default: a}", resumes},
		{"{secret: true}", "{type: string}", "does not resume, because the param token is secret in only one"},
		{"directory: out", "directory: data", "only if -a gives directory its previous value"},
		{"const: books", "const: titles", "does not resume, because the output files change"},
		{"to: all.jsonl", "to: ./all.jsonl", resumes},
		{"db.test", "other.test", resumes},
		{"all.jsonl", "all.jsonl, fields: title", resumes},
		{"all.jsonl", "all.jsonl, format: json", layoutChanges},
		{`.csv"`, `.csv", fields: title`, layoutChanges},
		{"{a: 1, b: x}", "{b: x, a: 1}", resumes},
	} {
		report, err := Compare(loadSpec(t, jobSpec),
			loadSpec(t, strings.Replace(jobSpec, test.old, test.new, 1)+"description: Edited.\n"))
		if err != nil {
			t.Fatal(err)
		}
		if text := FormatText([]*Report{report}); !strings.Contains(text, test.expected) {
			t.Errorf("expected %q in\n%s", test.expected, text)
		}
	}
}
