package infer

import (
	"errors"
	"flag"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/spec"
)

var update = flag.Bool("update", false, "rewrite the expected specs")

const siteURL = "http://shop.test/"

func newPage(url, body string) *fetchpage.Page {
	return &fetchpage.Page{URL: url, Status: http.StatusOK, Header: http.Header{}, Body: []byte(body)}
}

// inferSpec returns the inferred spec without its start, or the error. A spec that does not compile fails the test.
func inferSpec(t *testing.T, body string, o Options) string {
	draft, err := Infer(newPage(siteURL, body), o)
	if err != nil {
		return err.Error() + "\n"
	}
	root := yamlwriter.NewBlockMapping()
	draft.AddTo(root)
	text := yamlwriter.Format(root)
	if _, err := spec.Parse("new.yaml", []byte("start: "+siteURL+"\n"+text)); err != nil {
		t.Errorf("%v\n%s", err, text)
	}
	return text
}

func TestInferredSpecs(t *testing.T) {
	const file = "testdata/pages.txtar"
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	updated := &txtar.Archive{Comment: archive.Comment}
	for _, f := range archive.Files {
		if !strings.HasSuffix(f.Name, "/spec") {
			updated.Files = append(updated.Files, f)
		}
		name, isCase := strings.CutSuffix(f.Name, "/examples")
		if !isCase {
			continue
		}
		o := Options{Rows: Auto, Fetch: func(url string) (*fetchpage.Page, error) {
			if body, ok := files[name+"/"+strings.TrimPrefix(url, siteURL)]; ok {
				return newPage(url, body), nil
			}
			return nil, errors.New("HTTP 404")
		}}
		for line := range strings.Lines(string(f.Data)) {
			field, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			switch i := slices.IndexFunc(o.Examples, func(e Example) bool { return e.Name == field }); {
			case field == "--rows":
				o.Rows = Rows(value)
			case i >= 0:
				o.Examples[i].Values = append(o.Examples[i].Values, value)
			default:
				o.Examples = append(o.Examples, Example{field, []string{value}})
			}
		}
		got := inferSpec(t, files[name+"/page"], o)
		updated.Files = append(updated.Files, txtar.File{Name: name + "/spec", Data: []byte(got)})
		if expected := files[name+"/spec"]; got != expected && !*update {
			t.Errorf("%s:\n%s\nexpected:\n%s", name, got, expected)
		}
	}
	if *update {
		if err := os.WriteFile(file, txtar.Format(updated), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOldAndNewPriceAreNotOneValue(t *testing.T) {
	page := newPage(siteURL, `<ul><li><p>99 €<li><p><s>129</s> 119 €<li><p>5 €</ul>`)
	draft, err := Infer(page, Options{Examples: []Example{{"price", []string{"99"}}}, Rows: Yes})
	if err != nil {
		t.Fatal(err)
	}
	if values := draft.ListValues()[0].Values; len(values) < 2 || slices.Contains(values, "129119") {
		t.Errorf("got %q, expected the prices without 129119", values)
	}
}

func FuzzInferredSpecCompiles(f *testing.F) {
	f.Add(`<ul id=a><li class="b c"><a href=/x>v</a><li class=b><a href=/y>w</a><li class=b>x</ul><a class=next href=/2>Next</a>`, "v")
	f.Add(`<table><tr><th>k:<td>a v b<tr><th>j<td>2</table><script>x = {a: ["v"]}</script>`, "v")
	f.Add(`{"a": [{"b c": 1}, {"b c": 2}], "next": "/2"}`, "1")
	f.Add(`<?xml version="1.0"?><a><b c="v"/><b c="w"/></a>`, "v")
	f.Add("a,b\n1,2\n", "2")
	f.Fuzz(func(t *testing.T, body, value string) {
		value = synthesis.CollapseSpace(value)
		if value != "" {
			inferSpec(t, body, Options{Examples: []Example{{"field", []string{value}}}})
		}
	})
}
