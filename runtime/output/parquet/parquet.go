// Package parquet writes items as Parquet, with a typed column for each field.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles .parquet files.
var Backend = output.Backend{Name: "parquet", Assembler: assembler{}}

// rowGroupBytes limits the memory that the writer buffers.
const rowGroupBytes = 64 << 20

type assembler struct{}

func (assembler) CheckTables(tables []*output.Table, previousPath string) error {
	if len(tables) != 1 || len(tables[0].Columns) == 0 {
		return usage.Errorf("a Parquet file stores one item type: select it with `item`, or put %%(item)s in the path")
	}
	return visitPreviousFile(previousPath, func(file *parquet.File) error {
		if expected := buildSchema(tables[0], listScales(file.Schema())); !parquet.EqualNodes(file.Schema(), expected) {
			return fmt.Errorf("cannot append: the file's schema is\n%s\nbut the schema to write is\n%s", file.Schema(),
				expected)
		}
		return nil
	})
}

func visitPreviousFile(path string, visit func(*parquet.File) error) error {
	if path == "" {
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(source, info.Size())
	if err != nil {
		return fmt.Errorf("cannot append: %w", err)
	}
	return visit(file)
}

func (a assembler) CheckValue(v item.Value, shape *item.Shape) error {
	switch v.Kind() {
	case item.DecimalKind:
		return output.CheckDecimal(v.Decimal())
	case item.ListKind:
		for _, element := range v.Elements() {
			if err := a.CheckValue(element, shape.Elem); err != nil {
				return err
			}
		}
	case item.MapKind:
		for _, element := range v.Entries() {
			if err := a.CheckValue(element, shape.Elem); err != nil {
				return err
			}
		}
	case item.StructKind:
		for i, element := range v.Elements() {
			if f := &shape.Fields[i]; !f.Hidden {
				if err := a.CheckValue(element, &f.Shape); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (assembler) Assemble(w io.Writer, tables []*output.Table, previousPath string, readRows output.RowReader) error {
	table := tables[0]
	scales, err := computeScales(table, previousPath, readRows)
	if err != nil {
		return err
	}
	schema := buildSchema(table, scales)
	writer := parquet.NewWriter(w, schema, parquet.Compression(&parquet.Snappy),
		// fastparquet cannot read the defaults: DELTA_LENGTH_BYTE_ARRAY, and lists in data pages of version 2.
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.DataPageVersion(1))
	err = visitPreviousFile(previousPath, func(file *parquet.File) error {
		for _, group := range file.RowGroups() {
			if err := copyRowGroup(writer, group, listScales(file.Schema()), scales); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s := newShredder(schema, scales)
	rowBuffer := make([]parquet.Row, 1)
	for row, err := range readRows(table) {
		if err != nil {
			return err
		}
		rowBuffer[0] = s.appendRow(rowBuffer[0][:0], table, row.Values)
		if _, err := writer.WriteRows(rowBuffer); err != nil {
			return err
		}
		if s.byteCount > rowGroupBytes {
			if err := writer.Flush(); err != nil {
				return err
			}
			s.byteCount = 0
		}
	}
	return writer.Close()
}

type rowGroupWriter interface {
	parquet.RowWriter
	Flush() error
}

// copyRowGroup encodes the rows again, so that they get the encoding and the scales of the new file.
func copyRowGroup(writer rowGroupWriter, group parquet.RowGroup, oldScales, newScales decimalScales) error {
	reader := group.Rows()
	defer func() { _ = reader.Close() }()
	for rows := make([]parquet.Row, 64); ; {
		n, readErr := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			rescaleRow(row, oldScales, newScales)
		}
		if _, err := writer.WriteRows(rows[:n]); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return writer.Flush()
		}
		if readErr != nil {
			return readErr
		}
	}
}
