package filestore

import (
	"errors"
	"net/http"
	"os"
	"path"
	"testing"
	"time"
)

func newTypedDownload(urlPath, name, content string, header http.Header) Download {
	d := newDownload(urlPath, name, content)
	write := d.Fetch
	d.Fetch = func(file *os.File) (http.Header, error) {
		_, err := write(file)
		return header, err
	}
	return d
}

func TestDefaultNameTakesItsExtensionFromTheResponse(t *testing.T) {
	t.Chdir(t.TempDir())
	const pdf, png, jpeg, zip = "%PDF-1.4", "\x89PNG\r\n\x1a\n", "\xff\xd8\xff", "PK\x03\x04"
	for _, test := range []struct{ urlPath, contentType, disposition, content, expected string }{
		{"/get.php?id=1", "application/octet-stream", `attachment; filename="Minutes.PDF"`, pdf, ".pdf"},
		{"/get.php?id=2", "", `attachment; filename*=UTF-8''..%2F%C3%A4.csv`, "a,b", ".csv"},
		{"/get.php?id=3", "application/octet-stream", "", pdf, ".pdf"},
		{"/export", "text/csv; charset=utf-8", "", "a,b", ".csv"},
		{"/pdf/2301.12345", "application/pdf", "", pdf, ".pdf"},
		{"/photo.jpg", "image/png", "", png, ".png"},
		{"/photo.jpeg", "image/jpeg", "", jpeg, ".jpeg"},
		{"/mislabelled.jpg", "image/png", "", jpeg, ".jpg"},
		{"/letter.docx", "application/zip", "", zip, ".docx"},
		{"/table.csv", "application/vnd.ms-excel", "", "a,b", ".csv"},
		{"/source.tar.gz", "application/gzip", "", "\x1f\x8b\x08", ".tar.gz"},
		{"/mislabelled.pdf", "text/html", "", pdf, ".pdf"},
		{"/drawing.svg", "text/html", "", "<!-- a --><svg></svg>", ".svg"},
		{"/article", "text/html", "", "<!doctype html><p>a", ".html"},
		{"/unknown", "application/octet-stream", "", "\x00\x01", ""},
	} {
		header := http.Header{"Content-Type": {test.contentType}, "Content-Disposition": {test.disposition}}
		for _, expectedFetch := range []bool{true, false} {
			store := &Store{Expires: time.Hour}
			savedPath, wasFetched, err := store.SaveDownload(
				t.Context(), newTypedDownload(test.urlPath, "", test.content, header),
			)
			const hashLength = 40
			if err != nil || wasFetched != expectedFetch || path.Base(savedPath)[hashLength:] != test.expected ||
				readFile(savedPath) != test.content {
				t.Errorf("%s: saved as %s (fetched: %t, error: %v), expected the extension %q",
					test.urlPath, savedPath, wasFetched, err, test.expected)
			}
		}
	}
}

func TestHTMLDoesNotReplaceAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	header := http.Header{"Content-Type": {"text/html"}}
	for urlPath, name := range map[string]string{"/a.pdf": "", "/get?id=1": "b.pdf"} {
		savedPath, _, err := new(Store).SaveDownload(t.Context(), newDownload(urlPath, name, "%PDF-1.4"))
		if err != nil {
			t.Fatal(err)
		}
		for _, page := range []string{"\uFEFF\n<!DOCTYPE html><title>Sign in", "<h1>Are you a robot?</h1>"} {
			_, _, err = new(Store).SaveDownload(t.Context(), newTypedDownload(urlPath, name, page, header))
			if !errors.Is(err, ErrUnexpectedHTML) || readFile(savedPath) != "%PDF-1.4" {
				t.Errorf("%s: got the error %v and the content %q", urlPath, err, readFile(savedPath))
			}
		}
	}
}

func TestPartialFilesOfAKilledCrawlAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	stalePath := path.Join("files", partialDirectory, ".x.part")
	if err := errors.Join(os.MkdirAll(path.Dir(stalePath), 0o777), os.WriteFile(stalePath, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	// A second crawl starts while the first is downloading, and must leave that file alone.
	first := newDownload("/a", "a", "x")
	write := first.Fetch
	first.Fetch = func(file *os.File) (http.Header, error) {
		if _, _, err := new(Store).SaveDownload(t.Context(), newDownload("/b", "b", "x")); err != nil {
			return nil, err
		}
		return write(file)
	}
	_, _, err := new(Store).SaveDownload(t.Context(), first)
	if entries, _ := os.ReadDir(path.Dir(stalePath)); err != nil || len(entries) > 0 {
		t.Errorf("got the error %v and the partial files %v", err, entries)
	}
}
