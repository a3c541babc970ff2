package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// onePagePDF has no cross-reference table, which PDFium rebuilds.
const onePagePDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 37>> stream
BT /F 12 Tf 72 720 Td (Agenda) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
`

// timeArticles crawls 1,000 pages and extracts their main content, so its CPU seconds are milliseconds for each page.
// They include the download and the HTML parser.
func timeArticles(h *harness) []comparison {
	bodies := [][]byte{renderNewsPage()}
	if h.pagesDir != "" {
		bodies = nil
		for _, path := range h.listSavedPages() {
			page, err := os.ReadFile(path)
			h.exitOnError(err)
			bodies = append(bodies, page)
		}
	}
	pageCount := h.scaleCount(1000)
	startURL := h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		switch name {
		case "list":
			return htmlType, formatRange(`<a href="/page/%d">page</a>`, 0, pageCount)
		case "page":
			return htmlType, bodies[n%len(bodies)]
		}
		return "", nil
	}) + "/list/0"
	crawler := h.buildDocumentCandidate("article", startURL)
	return []comparison{newComparison(fmt.Sprint(pageCount, " pages"), pageCount, crawler)}
}

// renderNewsPage returns a page of about 100 KB, most of which is navigation and teasers.
func renderNewsPage() []byte {
	paragraph := "<p>%d. " + strings.Repeat("The council agreed to repair the harbour wall before winter. ", 5)
	return fmt.Appendf(nil, `<!doctype html><title>News</title><nav><ul>%s</ul></nav>`+
		`<div class="story"><h1>Repairs</h1>%s</div><div>%s</div>`,
		formatRange(`<li class="menu-item"><a href="/section/%d"><span>Section</span></a>`, 0, 400),
		formatRange(paragraph, 0, 25),
		formatRange(`<div class="card card--small"><div class="card__media"><img src="/photo.jpg" alt="A photo"></div>`+
			`<h3 class="card__title"><a href="/story/%d">Another story of the day</a></h3></div>`, 0, 350))
}

// timePDFStart crawls one small PDF, after a first run has cached the machine code of PDFium.
func timePDFStart(h *harness) []comparison {
	startURL := h.serveSite("127.0.0.1", func(name string, _ int) (string, []byte) {
		if name != "agenda" {
			return "", nil
		}
		return "application/pdf", []byte(onePagePDF)
	}) + "/agenda/0"
	crawler := h.buildDocumentCandidate("pdf", startURL)
	h.runCommand(h.createTempDir(), append([]string{crawler.program}, crawler.args...)...)
	return []comparison{newComparison("one page", 1, crawler)}
}

// buildDocumentCandidate builds documents/SPEC.yaml in a project of its own, because a baseline may not accept it.
func (h *harness) buildDocumentCandidate(spec, startURL string) candidate {
	projectDir := h.createTempDir()
	h.exitOnError(os.CopyFS(filepath.Join(projectDir, "specs"), os.DirFS("documents")))
	h.runCommand(projectDir, h.current.getPath("spidergen"), "build", "specs/")
	program := filepath.Join(projectDir, "crawler")
	h.runCommand(projectDir, "go", "build", "-trimpath", "-o", program, "./generated/cmd/"+spec)
	return candidate{label: "spidergen", program: program, args: []string{"-a", "base=" + startURL}, startURL: startURL}
}
