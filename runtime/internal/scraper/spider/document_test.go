package spider_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

func gzipText(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func zipFiles(namesAndTexts ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(namesAndTexts, 2) {
		f, _ := w.Create(member[0])
		_, _ = f.Write([]byte(member[1]))
	}
	_ = w.Close()
	return out.String()
}

func emitRecords(path string) func(*spider.Page) {
	return func(p *spider.Page) {
		for record := range p.EachJSON("s.yaml:5", jsonv.MustPath(path)) {
			p.Emit(&book{ID: record.Get("id").Text()})
		}
	}
}

func TestDocumentFormatsAndCompression(t *testing.T) {
	const pdf = "%PDF-1.4\n<li>x"
	html := spider.Handler{Handle: emitItems}
	json := spider.Handler{Parse: spider.JSON, Handle: emitRecords("$")}
	csv := spider.Handler{Parse: spider.CSV, AcceptsAnyContent: true, Handle: emitRecords("$")}
	for name, test := range map[string]struct {
		handler        spider.Handler
		kind           request.Kind
		body, ids, err string
		skipped        int64
	}{
		"json with any content type": {handler: json, body: "\uFEFF[{\"id\":1}]", ids: "1"},
		"jsonp":                      {handler: json, body: "cb([{id: 'a'}]);", ids: "a"},
		"empty json":                 {handler: json},
		"truncated json":             {handler: json, body: `[{"id":1},{"i`, err: "not JSON"},
		"gzip": {
			handler: html, kind: request.KindLink, body: gzipText("<li>a") + gzipText("<li>b") + "\x00\x00", ids: "a b",
		},
		"truncated gzip": {handler: html, body: gzipText("<li>a<li>b")[:20], err: "gzip"},
		"gzip bomb":      {handler: html, body: gzipText(strings.Repeat("a", 1<<20)), err: "spool_maxsize"},
		"zip": {
			handler: csv, kind: request.KindLink,
			body: zipFiles("d/", "", "terms.pdf", pdf, "a.csv", "id;n\r\n1;x\r\n", "__MACOSX/._a.csv", "\x00",
				"b.csv.gz", gzipText("id\n2\n")), ids: "1 2", skipped: 1,
		},
		"zip bomb": {
			handler: csv, body: zipFiles("a", strings.Repeat("a", 60_000), "b", strings.Repeat("a", 60_000)),
			err: "spool_maxsize",
		},
		"zip with a pdf": {
			handler: html, body: zipFiles("a.pdf", pdf, "b.html", "<li>b"), ids: "b", skipped: 1,
		},
		"linked pdf": {handler: html, kind: request.KindLink, body: pdf, skipped: 1},
		"linked zip": {
			handler: html, kind: request.KindLink, body: zipFiles("b.html", "<li>b"), skipped: 1,
		},
		"explicit pdf": {handler: html, body: pdf, err: "binary file"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTestRunner(t, newSpider(test.handler))
			r.settings.SpoolMaxsize = 100_000
			req := newRequest("/")
			req.Kind = test.kind
			result := r.handle(req, test.body, "Content-Type", "text/html")
			assertEqual(t, "failed", result.Err != nil, test.err != "")
			assertContains(t, result.Err, test.err)
			assertEqual(t, "items", formatItemIDs(result), test.ids)
			assertEqual(t, "skipped", countEvents(result, spider.EventNotDocument), test.skipped)
		})
	}
}

func TestInvalidZIPMemberDoesNotFailOthers(t *testing.T) {
	r := newTestRunner(t, newSpider(spider.Handler{Parse: spider.CSV, AcceptsAnyContent: true,
		Handle: emitRecords("$")}))
	result := r.handle(newRequest("/"), zipFiles("d/README.txt", "Read\nme\n", "a.csv", "id\n1\n", "codes.txt",
		"Codes\n\"a, b\n", "b.csv", "id\n2\n"))
	assertEqual(t, "failed", result.Err != nil, false)
	assertEqual(t, "items", formatItemIDs(result), "1 2")
	assertEqual(t, "skipped", countEvents(result, spider.EventNotDocument), 1)
	assertEqual(t, "field errors", countEvents(result, spider.EventFieldError), 1)
}

func TestLargeDocumentsAreStreamed(t *testing.T) {
	const records = 5500
	id := strings.Repeat("7", 800)
	xml := func(p *spider.Page) {
		for node := range p.Each("s.yaml:5", dom.MustXPath("//e")) {
			p.Emit(&book{ID: new(node.Text())})
		}
	}
	for name, test := range map[string]struct {
		handler spider.Handler
		body    string
	}{
		"xml": {
			spider.Handler{Handle: xml}, "<?xml version='1.0'?><r>" + strings.Repeat("<e>"+id+"</e>", records) + "</r>",
		},
		"csv": {
			spider.Handler{Parse: spider.CSV, Handle: emitRecords("$")},
			gzipText("id\n" + strings.Repeat(id+"\n", records)),
		},
		"jsonl": {
			spider.Handler{Parse: spider.JSONL, Handle: emitRecords("$")},
			strings.Repeat(`{"id":"`+id+"\"}\n", records),
		},
		"json": {
			spider.Handler{Parse: spider.JSON, Handle: emitRecords("$.d")}, `{"d":[` +
				strings.Repeat(`{"id":"`+id+`"},`, records-1) + `{"id":1}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			test.handler.Streams = true
			r := newTestRunner(t, newSpider(test.handler))
			r.settings.DownloadMaxsize = 1 << 20
			rows := len(r.handleOrFail(newRequest("/"), test.body).Rows)
			assertEqual(t, "parts", len(r.parts), 5)
			for _, part := range r.parts {
				rows += len(part.Rows)
			}
			assertEqual(t, "rows", rows, records)
			remaining, _ := os.ReadDir(os.Getenv("TMPDIR"))
			assertEqual(t, "temporary files", len(remaining), 0)

			r.Spider.Pages[0].Streams = false
			assertContains(t, r.handle(newRequest("/"), test.body).Err, "download_maxsize")
		})
	}
}

func TestResponseValues(t *testing.T) {
	var actual []string
	r := newPageRunner(t, func(p *spider.Page) {
		for _, v := range []*string{p.Link("next"), p.Link("prev"), p.Link("up"), p.Cookie("s"), p.Header("x-a"),
			p.AbsURL("i.png")} {
			actual = append(actual, *cmp.Or(v, new("nil")))
		}
	})
	r.handleOrFail(newRequest("/d/"), `<base href=/b/><link rel="nofollow Prev" href=0>`,
		"Link", `</1?a,b>; title="x, rel=up"; rel=first, <2>; rel="next last"`, "Set-Cookie", "s=1; Path=/", "X-A", "1", "X-A", "2")
	assertEqual(t, "values", strings.ReplaceAll(strings.Join(actual, "|"), origin, ""), "/d/2|/b/0|nil|1|1, 2|/b/i.png")
}

func TestSaveStaysInsideDirectory(t *testing.T) {
	dir := t.TempDir()
	directory := filepath.Join(dir, "pages")
	r := newPageRunner(t, func(p *spider.Page) { p.SaveIn("s.yaml:2", directory, new(directory+"/"+p.Body())) })
	assertEqual(t, "saved", countEvents(r.handleOrFail(newRequest("/"), "a/b.html"), spider.EventFileSaved), 1)
	content, _ := os.ReadFile(filepath.Join(directory, "a/b.html"))
	assertEqual(t, "content", string(content), "a/b.html")
	for _, name := range []string{"../out", "a/../../out", ""} {
		assertEqual(t, name, countEvents(r.handleOrFail(newRequest("/"), name), spider.EventFieldError), 1)
	}
	entries, _ := os.ReadDir(dir)
	assertEqual(t, "entries in the parent directory", len(entries), 1)
}
