package decompress

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func compressGzip(t *testing.T, text string) string {
	t.Helper()
	var out strings.Builder
	writer := gzip.NewWriter(&out)
	_, err := io.WriteString(writer, text)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readText(t *testing.T, body Body) string {
	t.Helper()
	data, err := body.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestGunzip(t *testing.T) {
	hello := compressGzip(t, "hello")
	threeLayers := compressGzip(t, compressGzip(t, hello))
	for _, test := range []struct {
		name, input, expected, expectedError string
		limit                                int64
	}{
		{name: "not compressed", input: "hello", expected: "hello"},
		{name: "two members", input: hello + hello, expected: "hellohello"},
		{name: "trailing padding", input: hello + "\x00\x00\x00", expected: "hello"},
		{name: "three layers", input: threeLayers, expected: "hello"},
		{name: "four layers", input: compressGzip(t, threeLayers), expectedError: "more than 3 nested layers"},
		{name: "at the limit", input: hello, limit: 5, expected: "hello"},
		{name: "over the limit", input: hello, limit: 4, expectedError: "too large for spool_maxsize (4 bytes)"},
		{name: "truncated header", input: hello[:5], expectedError: "unexpected EOF"},
		{name: "truncated trailer", input: hello[:len(hello)-1], expectedError: "unexpected EOF"},
		{name: "truncated second member", input: hello + hello[:5], expectedError: "unexpected EOF"},
		{name: "wrong checksum", input: hello[:len(hello)-8] + "01234567", expectedError: "checksum"},
	} {
		t.Run(test.name, func(t *testing.T) {
			body, err := Gunzip(NewMemoryBody([]byte(test.input)), Limit{Bytes: test.limit, Setting: "spool_maxsize"})
			if (err != nil) != (test.expectedError != "") ||
				err != nil && !strings.Contains(err.Error(), test.expectedError) {
				t.Fatalf("got error %v, expected %q", err, test.expectedError)
			}
			defer body.Close()
			if actual := readText(t, body); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}

func TestLargeBodyUsesTemporaryFileUntilClose(t *testing.T) {
	text := strings.Repeat("x", maxInMemorySize+1)
	compressed := NewMemoryBody([]byte(compressGzip(t, text)))
	if head := compressed.GunzippedHead(); string(head) != text[:headSize] {
		t.Errorf("GunzippedHead returned %d bytes, expected %d", len(head), headSize)
	}
	body, err := Gunzip(compressed, Limit{})
	if err != nil || body.file == nil {
		t.Fatalf("got file %v and error %v, expected a temporary file", body.file, err)
	}
	if readText(t, body) != text || string(body.Head()) != text[:headSize] {
		t.Error("the temporary file differs from the input")
	}
	body.Close()
	if _, err := os.Stat(body.file.Name()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after Close: got %v, expected ErrNotExist", err)
	}
}

// newArchive returns a ZIP archive in which each file contains "text".
func newArchive(t *testing.T, headers ...zip.FileHeader) Body {
	t.Helper()
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, header := range headers {
		file, err := writer.CreateHeader(&header)
		if err == nil && !strings.HasSuffix(header.Name, "/") {
			_, err = io.WriteString(file, "text")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return NewMemoryBody(out.Bytes())
}

func TestReadZIPEntries(t *testing.T) {
	archive := newArchive(t, []zip.FileHeader{
		{Name: "a.csv", Method: zip.Deflate}, {Name: "d/"},
		{Name: "__MACOSX/._a.csv"}, {Name: "d/.DS_Store"}, {Name: "../b"},
	}...)
	var actual []string
	for entry, err := range ReadZIPEntries(archive, Limit{Bytes: 8}) {
		if err != nil {
			t.Fatal(err)
		}
		actual = append(actual, entry.Name+"="+readText(t, entry))
	}
	if expected := []string{"a.csv=text", "../b=text"}; !archive.IsZIP() || !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestZIPBasedDocumentIsNotExtracted(t *testing.T) {
	workbook := newArchive(t, zip.FileHeader{Name: "[Content_Types].xml"}, zip.FileHeader{Name: "xl/workbook.xml"})
	var sizes []int64
	for entry, err := range ReadZIPEntries(workbook, Limit{}) {
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, entry.Size())
	}
	if !slices.Equal(sizes, []int64{workbook.Size()}) {
		t.Errorf("got entries of %v bytes, expected the whole archive", sizes)
	}
}

func TestInvalidZIPYieldsOneError(t *testing.T) {
	for expected, archive := range map[string]Body{
		"too large":   newArchive(t, zip.FileHeader{Name: "a"}, zip.FileHeader{Name: "b"}),
		"encrypted":   newArchive(t, zip.FileHeader{Name: "a", Flags: encryptedFlag}),
		"not a valid": NewMemoryBody([]byte("PK\x03\x04")),
	} {
		var errs []error
		for _, err := range ReadZIPEntries(archive, Limit{Bytes: 7}) {
			errs = append(errs, err)
		}
		if len(errs) != 1 || errs[0] == nil || !strings.Contains(errs[0].Error(), expected) {
			t.Errorf("got %v, expected one error containing %q", errs, expected)
		}
	}
}
