package repair

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/spec"
)

var update = flag.Bool("update", false, "rewrite the expected reports")

const specHeader = "start: http://shop.test/\n"

// newRecording returns samples of the page called page. Each requested all its links, and emitted item.
func newRecording(t *testing.T, item string, bodies ...string) *replay.Recording {
	recording := &replay.Recording{}
	for i, body := range bodies {
		url := fmt.Sprint("http://shop.test/p/", i+1)
		sample := &replay.Sample{
			Name: fmt.Sprint("page-", i+1), Request: replay.Request{Page: "page", URL: url},
			Response: &replay.Response{URL: url, Status: http.StatusOK, Body: []byte(body)},
		}
		parsedItem, err := jsonv.Parse(item)
		if err != nil {
			t.Fatal(err)
		}
		sample.Outcome.Items = []jsonv.Value{parsedItem}
		if p := parsePage(sample.Response); p.Tree != nil {
			for link := range p.Tree.Root.Links(nil, nil) {
				target, _ := p.Resolve(link.Value)
				sample.Outcome.Requests = append(sample.Outcome.Requests,
					replay.RequestSummary{Page: "page", URL: target})
			}
		}
		recording.Samples = append(recording.Samples, sample)
	}
	return recording
}

// newInput writes files, which include s.yaml, to a new working directory. Its outcomes show that something was lost,
// and its Replay confirms every proposal, so that the tests need no compiler. The command's script tests use one.
func newInput(t *testing.T, files map[string]string, oldBodies, newBodies []string) Input {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	spiders, err := spec.Load("s.yaml")
	if err != nil {
		t.Fatal(err)
	}
	in := Input{
		Spider:   spiders[0],
		Recorded: newRecording(t, `{"_type": "Undeclared", "lost": 1}`, oldBodies...),
		Live:     newRecording(t, `{"_type": "Undeclared"}`, newBodies...),
	}
	in.Replay = func(*spec.Spider, map[string][]string) (*replay.Recording, error) { return in.Recorded, nil }
	return in
}

func formatReport(t *testing.T, in Input) string {
	report, err := Propose(in)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, skipped := range report.Skipped {
		fmt.Fprintf(&text, "skipped %s: %s\n", skipped.Sample, skipped.Reason)
	}
	for _, change := range report.Changes {
		fmt.Fprintf(&text, "%s: %s gives %q\n", change.Name, change.Replacement, change.NewValue)
	}
	for _, unresolved := range report.Unresolved {
		fmt.Fprintf(&text, "unsure %s: %s\n", unresolved.Name, unresolved.Reason)
	}
	return text.String()
}

func TestRedesigns(t *testing.T) {
	const file = "testdata/redesigns.txtar"
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]string{}
	for i, f := range archive.Files {
		if path.Base(f.Name) != "report" {
			files[f.Name] = append(files[f.Name], string(f.Data))
			continue
		}
		name := path.Dir(f.Name)
		t.Run(name, func(t *testing.T) {
			specFiles := map[string]string{"s.yaml": specHeader + files[name+"/spec"][0]}
			actual := formatReport(t, newInput(t, specFiles, files[name+"/old"], files[name+"/new"]))
			archive.Files[i].Data = []byte(actual)
			if actual != string(f.Data) && !*update {
				t.Errorf("got:\n%s\nexpected:\n%s", actual, f.Data)
			}
		})
	}
	if *update {
		if err := os.WriteFile(file, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

const (
	priceSpec    = specHeader + "items: {Item: {price: .price}}\npages: {page: {emit: Item}}\n"
	oldPricePage = `<h1>Kettle</h1><p class=price>£19.90</p><table><tr><th>Maker<td>Acme Works</table>`
	newPricePage = `<h1>Kettle</h1><b id=cost>£19.90</b><dl><dt>Maker<dd>Acme Works<dt>Colour<dd>Blue</dl>`
)

func newPriceInput(t *testing.T, files map[string]string) Input {
	return newInput(t, files, []string{oldPricePage}, []string{newPricePage})
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	const pages = "pages: {page: {emit: Item}}\n"
	for name, tt := range map[string]struct{ before, expected string }{
		"comments and alignment": {
			"items:\n  Item:  # é\n    price:   .price   # .price\n",
			"items:\n  Item:  # é\n    price:   '#cost'   # .price\n",
		},
		"two selectors on a line": {
			`items: {Item: {prïce: {css: ".price"}, maker: {css: th + td, required: true}}}` + "\n",
			`items: {Item: {prïce: {css: '#cost'}, ` +
				`maker: {xpath: "//dt[.='Maker']/following-sibling::dd[1]", required: true}}}` + "\n",
		},
		"anchor": {"items: {Item: {price: &p .price, again: *p}}\n", "items: {Item: {price: &p '#cost', again: *p}}\n"},
		"block scalar": {
			"items:\n  Item:\n    price:\n      css: >\n        p.price,\n        .other\n",
			"items:\n  Item:\n    price:\n      css: >\n        #cost\n",
		},
		"call in an expression": {
			"items:\n  Item:\n    price: ${upper(css('.price'))}\n",
			"items:\n  Item:\n    price: ${upper(css('#cost'))}\n",
		},
	} {
		for encoding, encode := range map[string]func(string) string{
			"plain":        func(text string) string { return text },
			"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(name+"/"+encoding, func(t *testing.T) {
				files := map[string]string{
					"s.yaml": specHeader + "extends: _base.yaml\n", "_base.yaml": encode(tt.before + pages),
				}
				report, err := Propose(newPriceInput(t, files))
				if err != nil {
					t.Fatal(err)
				}
				if err := report.WriteFiles(); err != nil {
					t.Fatal(err)
				}
				files["_base.yaml"] = encode(tt.expected + pages)
				for path, expected := range files {
					if actual, _ := os.ReadFile(path); string(actual) != expected {
						t.Errorf("%s is %q, expected %q; unresolved: %v", path, actual, expected, report.Unresolved)
					}
				}
			})
		}
	}
}

func TestProposalIsRejectedUnlessTheCompiledSpiderConfirmsIt(t *testing.T) {
	for expected, outcome := range map[string]replay.Outcome{
		"page-1 gives no Item.price":  {},
		"page-1 fails: assert failed": {Error: "assert failed"},
		"page-1 has field errors":     {Problems: []string{"field error: Item.price: not a number"}},
	} {
		in := newPriceInput(t, map[string]string{"s.yaml": priceSpec})
		in.Recorded = newRecording(t, `{"_type": "Item", "price": "£19.90"}`, oldPricePage)
		in.Replay = func(*spec.Spider, map[string][]string) (*replay.Recording, error) {
			return &replay.Recording{Samples: []*replay.Sample{{Outcome: outcome}}}, nil
		}
		report, err := Propose(in)
		if err != nil {
			t.Fatal(err)
		}
		if len(report.Changes)+len(report.Files) > 0 || !strings.HasSuffix(report.Unresolved[0].Reason, expected) {
			t.Errorf("the report is %+v, expected no change because %s", report, expected)
		}
	}
}

func TestResponsesThatAreNotThePageAreSkipped(t *testing.T) {
	for expected, change := range map[string]func(*replay.Sample){
		"an error page: HTTP 404":    func(s *replay.Sample) { s.Response.Status = http.StatusNotFound },
		"a failed request: HTTP 403": func(s *replay.Sample) { s.Response, s.Failure = nil, "HTTP 403" },
		"a redirect to another page": func(s *replay.Sample) { s.Response.URL = "http://shop.test/login?next=/p/1" },
		"is no longer HTML":          func(s *replay.Sample) { s.Response.Body = []byte(`{"error": "denied"}`) },
	} {
		in := newPriceInput(t, map[string]string{"s.yaml": priceSpec})
		change(in.Live.Samples[0])
		if actual := formatReport(t, in); !strings.Contains(actual, expected) || strings.Contains(actual, "#cost") {
			t.Errorf("the report is %q, expected no change and %q", actual, expected)
		}
	}
}
