// Package xlsx reads a sheet of an Excel workbook as records. It reads the XML itself, because the row iterator of
// excelize ignores XML errors and gives no cell types.
package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/internal/parse/csv"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const (
	maxPartBytes = 512 << 20 // of one XML file, after decompression
	maxCells     = 10_000_000
)

// compoundFileSignature starts an .xls file, and also the container of an encrypted workbook.
const compoundFileSignature = "\xd0\xcf\x11\xe0"

// NewParser returns the parser for the sheet with the given name, or for the first visible sheet if that is "".
func NewParser(sheet string) document.Parser {
	return func(ctx context.Context, source document.Source) (content document.Content, err error) {
		switch {
		case bytes.HasPrefix(source.Data, []byte(compoundFileSignature)):
			return content, errors.New("the workbook is encrypted, or is in the older xls format")
		case !bytes.HasPrefix(source.Data, []byte("PK")):
			return content, source.NewFormatError("an xlsx workbook")
		}
		archive, err := zip.NewReader(bytes.NewReader(source.Data), int64(len(source.Data)))
		if err != nil {
			return content, fmt.Errorf("the workbook is damaged: %w", err)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, document.Timeout, document.ErrTimeout)
		defer cancel()
		w := workbook{archive: archive}
		path, err := w.load(ctx, sheet)
		if err != nil {
			return content, err
		}
		rows, err := w.readRows(ctx, path)
		if err != nil {
			return content, err
		}
		return document.Content{JSON: jsonv.Array(csv.ReadTable(rows)...)}, nil
	}
}
