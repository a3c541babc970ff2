package sink

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// maxNameBytes leaves room for a prefix and an extension, within the 255 bytes of a file name.
const maxNameBytes = 200

// itemFilesSink writes one field of each item to a file of its own.
type itemFilesSink struct {
	tables                    tableGroup
	template, directory, body string
	contents                  map[[16]byte][16]byte // for the digest of each written path, that of its content
}

func (p *plan) addItemFiles(info outputInfo, template string, tables tableGroup, body string) error {
	names := []string{body}
	for _, match := range output.FieldReferencePattern.FindAllStringSubmatch(template, -1) {
		names = append(names, match[1])
	}
	for _, table := range tables {
		for _, name := range names {
			if _, ok := table.FindColumn(name); !ok {
				return fmt.Errorf("%s has no field %s", table.Type.Name, name)
			}
		}
	}
	files := &itemFilesSink{tables, template, output.GetFilesDirectory(template), body, map[[16]byte][16]byte{}}
	open := func(context.Context) (sink, error) { return files, os.MkdirAll(files.directory, 0o777) }
	p.outputs = append(p.outputs, plannedOutput{outputInfo: info, open: open})
	return p.reserveTarget(template, info)
}

func (s *itemFilesSink) write(_ context.Context, rows []item.Row) (rejected []output.RowError, err error) {
	for i, row := range rows {
		table := s.tables.findTable(row.Type)
		if table == nil {
			continue
		}
		if err := s.writeRow(table, row); filestore.IsStorageError(err) || errors.Is(err, os.ErrPermission) {
			return nil, err
		} else if err != nil {
			rejected = append(rejected, output.RowError{Index: i, Err: err})
		}
	}
	return rejected, nil
}

func (s *itemFilesSink) writeRow(table *table, row item.Row) (err error) {
	path := output.FieldReferencePattern.ReplaceAllStringFunc(s.template, func(reference string) string {
		column, _ := table.FindColumn(reference[len("${") : len(reference)-len("}")])
		text := formatPathValue(row.Values[column.Index], &column.Shape)
		if text == "" {
			err = fmt.Errorf("the field %s of the path is missing or blank", column.Name)
		}
		return text
	})
	if err != nil {
		return err
	}
	column, _ := table.FindColumn(s.body)
	if row.Values[column.Index].IsNull() {
		return fmt.Errorf("the field %s, the body of %s, is missing", s.body, path)
	}
	content := row.Values[column.Index].AppendText(nil, &column.Shape)
	pathDigest, contentDigest := computeDigest([]byte(foldPathCase(path))), computeDigest(content)
	if earlier, isWritten := s.contents[pathDigest]; isWritten && earlier != contentDigest {
		return fmt.Errorf("an earlier item wrote different content to %s: put a unique field in the path", path)
	}
	if err := filestore.Save(s.directory, path, bytes.NewReader(content)); err != nil {
		return err
	}
	s.contents[pathDigest] = contentDigest
	return nil
}

func (s *itemFilesSink) publishStagedRows(ctx context.Context, rows StagedRows) error {
	return forEachBatch(ctx, rows, func(batch []item.Row) error {
		rejected, err := s.write(ctx, batch)
		if err != nil {
			return err
		}
		rows.Reject(rejected)
		return rows.Commit(ctx, nil)
	})
}

func (*itemFilesSink) close(context.Context, Outcome) error { return nil }

func computeDigest(data []byte) [16]byte {
	sum := sha256.Sum256(data)
	return [16]byte(sum[:16])
}

// foldPathCase returns the same text for paths that the platform's default file system does not distinguish.
func foldPathCase(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

// formatPathValue returns a value as one file name, or a list as one name for each element.
func formatPathValue(value item.Value, shape *item.Shape) string {
	if value.IsBlank() {
		return ""
	}
	if value.Kind() != item.ListKind {
		return escapeFileName(string(value.AppendText(nil, shape)))
	}
	var names []string
	for _, element := range value.Elements() {
		if name := formatPathValue(element, shape.Elem); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, "/")
}

// escapeFileName percent-encodes a leading dot and the characters that a file system reserves. It shortens a long
// name, and ends it with a hash so that it stays unique.
func escapeFileName(text string) string {
	var name strings.Builder
	for i, c := range []byte(text) {
		if c < ' ' || strings.IndexByte(`/\:*?"<>|`, c) >= 0 || c == '.' && i == 0 {
			fmt.Fprintf(&name, "%%%02X", c)
		} else {
			name.WriteByte(c)
		}
	}
	if name.Len() <= maxNameBytes {
		return name.String()
	}
	digest := computeDigest([]byte(text))
	return fmt.Sprintf("%s-%x", strings.ToValidUTF8(name.String()[:maxNameBytes-17], ""), digest[:8])
}
