package pdf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klippa-app/go-pdfium"

	"github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/dom"
)

const imageContent = "q 100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"

// buildPDF returns a file with one page for each content stream. PDFium rebuilds its cross-reference table.
func buildPDF(trailer string, contents ...string) string {
	var kids, objects string
	for i, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", 10+2*i)
		objects += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R"+
			"/Resources<</Font<</F 3 0 R>>>>>> endobj\n%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n",
			10+2*i, 11+2*i, len(content), content)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"+
		"2 0 obj <</Type/Pages/Kids[%s]/Count %d>> endobj\n"+
		"3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>> endobj\n"+
		"%strailer <</Root 1 0 R%s>>\n%%%%EOF\n", kids, len(contents), objects, trailer)
}

func formatText(operators string) string { return "BT /F 12 Tf 72 720 Td " + operators + " ET" }

func TestParseGivesLinesAndCells(t *testing.T) {
	file := buildPDF("",
		formatText(`(Caf\351 <b> menu) Tj 200 0 Td (4.50) Tj -200 -24 Td (well-) Tj 0 -14 Td (known) Tj`),
		imageContent, "", formatText("(End) Tj"))
	content, err := Parse(t.Context(), document.Source{Data: []byte(file)})
	if err != nil {
		t.Fatal(err)
	}
	for selector, expected := range map[string][]string{
		".page::attr(data-number)":              {"1", "3", "4"},
		".line":                                 {"Café <b> menu 4.50", "well-", "known", "End"},
		".line::attr(data-y)":                   {"72", "96", "110", "72"},
		"[data-number='1'] .cell::attr(data-x)": {"72", "272", "72", "72"},
	} {
		if got := dom.Texts(dom.MustCSS(selector).All(content.Tree.Root())); !slices.Equal(got, expected) {
			t.Errorf("%s: got %q, expected %q", selector, got, expected)
		}
	}
	if len(content.Errors) != 1 || !strings.Contains(content.Errors[0].Error(), "page 2 of the PDF is scanned") {
		t.Errorf("got the errors %v, expected one for the scanned page 2", content.Errors)
	}
}

func TestParseNamesTheCauseOfAFailure(t *testing.T) {
	text := formatText("(Text) Tj")
	key := strings.Repeat("ab", 32)
	encryption := "/ID[<ab><ab>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<" + key + ">/U<" + key + ">>>"
	for _, test := range []struct{ file, expected string }{
		{buildPDF(encryption, text), "is encrypted"},
		{buildPDF("", imageContent), "the PDF is scanned"},
		{buildPDF("", ""), "has no text"},
		{buildPDF("", text, text)[:400], "is damaged: it is truncated"},
		{"%PDF-1.4\nnoise\n%%EOF", "is damaged"},
		{buildPDF("", make([]string, maxPages+1)...), "the limit is 5000"},
		{"<!doctype html><h1>Log in", "found an HTML page"},
		{"", "found an empty body"},
	} {
		_, err := Parse(t.Context(), document.Source{Data: []byte(test.file)})
		if err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("got the error %v, expected %q", err, test.expected)
		}
	}
}

func TestCancellationTerminatesTheInstance(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file := []byte(buildPDF("", formatText("(Text) Tj")))
	err := runSandboxed(ctx, func(instance pdfium.Pdfium) (err error) {
		cancel()
		_, err = readDocument(instance, file)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, expected %v", err, context.Canceled)
	}
	if _, err := Parse(t.Context(), document.Source{Data: file}); err != nil {
		t.Errorf("the next document failed: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`(a b) Tj 90 0 Td (c-) Tj 0 -14 Td <00ff02> Tj`)
	f.Fuzz(func(t *testing.T, operators string) {
		content, err := Parse(t.Context(), document.Source{Data: []byte(buildPDF("", formatText(operators)))})
		if err == nil && !dom.MustCSS(".page > .line > .cell").Exists(content.Tree.Root()) {
			t.Error("got neither an error nor a line")
		}
	})
}
