// Package pdf converts the text of a PDF to markup. PDFium reads the file, in a WebAssembly sandbox.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/dom"
)

const (
	maxFileBytes  = 128 << 20
	maxPages      = 5000
	maxCharacters = 20_000_000
	// maxHeaderOffset is the number of bytes that readers accept before the signature.
	maxHeaderOffset = 1024
)

var (
	errScanned  = errors.New("is scanned: it has images but no text, and spidergen does no OCR")
	errUnmapped = errors.New("has no readable text: its fonts do not map glyphs to Unicode")
)

// Parse implements [document.Parser]. The tree has a .page for each page, a .line for each of its lines, and a .cell
// for each part of a line between wide gaps.
func Parse(ctx context.Context, source document.Source) (content document.Content, err error) {
	if err := checkFile(source); err != nil {
		return content, err
	}
	err = runSandboxed(ctx, func(instance pdfium.Pdfium) (err error) {
		content, err = readDocument(instance, source.Data)
		return err
	})
	return content, err
}

func checkFile(source document.Source) error {
	data := source.Data
	if !bytes.Contains(data[:min(len(data), maxHeaderOffset)], []byte("%PDF-")) {
		return source.NewFormatError("a PDF")
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("the PDF has %d bytes, and the limit is %d MiB", len(data), maxFileBytes>>20)
	}
	// PDFium would return the pages that remain of a truncated file, with no error.
	_, tail, hasEnd := bytes.CutLast(data, []byte("%%EOF"))
	if !hasEnd || bytes.Contains(tail, []byte(" obj")) {
		return errors.New("the PDF is damaged: it is truncated before its end-of-file marker")
	}
	return nil
}

func readDocument(instance pdfium.Pdfium, data []byte) (content document.Content, err error) {
	file, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return content, errors.New("the PDF is encrypted: it cannot be opened without a password")
	} else if err != nil {
		return content, fmt.Errorf("the PDF is damaged: PDFium error %w", err)
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.Document})
	if err != nil {
		return content, fmt.Errorf("the PDF is damaged: PDFium error %w", err)
	}
	if count.PageCount > maxPages {
		return content, fmt.Errorf("the PDF has %d pages, and the limit is %d", count.PageCount, maxPages)
	}
	root := &html.Node{Type: html.DocumentNode}
	reader := pageReader{instance: instance}
	hasText := false
	for index := range count.PageCount {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: file.Document, Index: index}}
		lines, err := reader.readLines(page)
		switch {
		case errors.Is(err, errScanned), errors.Is(err, errUnmapped):
			content.Errors = append(content.Errors, fmt.Errorf("page %d of the PDF %w", index+1, err))
		case reader.characterCount > maxCharacters:
			return content, fmt.Errorf("the PDF exceeds the limit of %d characters", maxCharacters)
		case err != nil:
			return content, fmt.Errorf("the PDF is damaged, or needs over %d MiB of memory: page %d: %w",
				maxMemoryBytes>>20, index+1, err)
		default:
			hasText = hasText || len(lines) > 0
			appendPage(root, index+1, lines)
		}
	}
	switch {
	case !hasText && len(content.Errors) > 0:
		return content, fmt.Errorf("the PDF %w", errors.Unwrap(content.Errors[0]))
	case !hasText:
		return content, errors.New("the PDF has no text: its pages are blank, damaged or only drawings")
	}
	content.Tree = dom.NewDocument(root)
	return content, nil
}

func appendPage(root *html.Node, number int, lines []line) {
	page := appendElement(root, atom.Div, "page", html.Attribute{Key: "data-number", Val: strconv.Itoa(number)})
	for _, cells := range lines {
		parent := appendElement(page, atom.Div, "line", cells[0].formatPosition()...)
		for i, c := range cells {
			if i > 0 {
				appendText(parent, " ")
			}
			appendText(appendElement(parent, atom.Span, "cell", c.formatPosition()...), string(c.text))
		}
	}
}

func (c cell) formatPosition() []html.Attribute {
	return []html.Attribute{{Key: "data-x", Val: strconv.Itoa(c.x)}, {Key: "data-y", Val: strconv.Itoa(c.y)}}
}

func appendElement(parent *html.Node, tag atom.Atom, class string, attributes ...html.Attribute) *html.Node {
	element := &html.Node{
		Type: html.ElementNode, DataAtom: tag, Data: tag.String(),
		Attr: append([]html.Attribute{{Key: "class", Val: class}}, attributes...),
	}
	parent.AppendChild(element)
	return element
}

func appendText(parent *html.Node, text string) {
	parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
}
