package filestore

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/weburl"
)

func newDownload(urlPath, name, content string) Download {
	fetch := func(file *os.File) (http.Header, error) {
		_, err := file.WriteString(content)
		return nil, err
	}
	return Download{Dir: "files", URL: weburl.MustParse("http://h.test" + urlPath), Name: name, Fetch: fetch}
}

// readFile returns "" if the file cannot be read.
func readFile(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestFilesStayInsideDirectory(t *testing.T) {
	outside := t.TempDir()
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("files", 0o777), os.Symlink(outside, "files/link")); err != nil {
		t.Skip(err)
	}
	invalidNames := []string{"../a", "b/../../a", "link/a", ".", "a\x00"}
	for _, name := range invalidNames {
		if Save("files", "files/"+name, strings.NewReader("x")) == nil {
			t.Errorf("Save accepted %q", name)
		}
	}
	for _, name := range append(invalidNames, outside+"/a", ".sources/v1/a") {
		savedPath, _, err := new(Store).SaveDownload(t.Context(), newDownload("/", name, "x"))
		if err == nil {
			t.Errorf("%q was downloaded to %s", name, savedPath)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || readFile("a") != "" {
		t.Errorf("files were written outside the directory: %v", entries)
	}
	if err := Save("files", "files/b/c", strings.NewReader("x")); err != nil || readFile("files/b/c") != "x" {
		t.Errorf("saving inside the directory: %v", err)
	}
}

func TestDifferentURLsGetDifferentPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := Save("files", "files/existing.txt", strings.NewReader("existing")); err != nil {
		t.Fatal(err)
	}
	fallbackName := "a-" + hashText("http://h.test/2")[:12] + ".txt"
	downloads := []struct{ urlPath, name string }{
		{"/0", fallbackName}, {"/1", "a.txt"}, {"/2", "a.txt"}, {"/3", "A.TXT"}, {"/4", "existing.txt"}, {
			"/5.tar.gz", "",
		},
	}
	paths := map[string]string{}
	for range 2 { // the second run has the reverse order, and must give the same paths
		store := new(Store)
		for _, d := range downloads {
			savedPath, _, err := store.SaveDownload(t.Context(), newDownload(d.urlPath, d.name, d.urlPath))
			if previous := paths[d.urlPath]; err != nil || previous != "" && previous != savedPath {
				t.Errorf("%s: got %q and error %v; the first run gave %q", d.urlPath, savedPath, err, previous)
			}
			paths[d.urlPath] = savedPath
		}
		slices.Reverse(downloads)
	}
	for urlPath, savedPath := range paths {
		if content := readFile(savedPath); content != urlPath {
			t.Errorf("%s contains %q, expected %q", savedPath, content, urlPath)
		}
	}
	if paths["/1"] != "files/a.txt" || !strings.HasSuffix(paths["/5.tar.gz"], ".tar.gz") {
		t.Errorf("unexpected paths: %v", paths)
	}
	if readFile("files/existing.txt") != "existing" {
		t.Error("an existing file was overwritten")
	}
}

func TestConcurrentDownloadsFetchOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	store := &Store{Expires: time.Hour}
	var fetchCount atomic.Int32
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			_, wasFetched, err := store.SaveDownload(t.Context(), newDownload(fmt.Sprint("/a#", i), "a", "x"))
			if err != nil {
				t.Error(err)
			}
			if wasFetched {
				fetchCount.Add(1)
			}
		})
	}
	group.Wait()
	if fetchCount.Load() != 1 {
		t.Errorf("got %d fetches, expected 1", fetchCount.Load())
	}
}

func TestExpiredFileIsReplacedAtomically(t *testing.T) {
	t.Chdir(t.TempDir())
	_, _, err := new(Store).SaveDownload(t.Context(), newDownload("/a", "a", "first"))
	yesterday, stalePath := time.Now().Add(-24*time.Hour), "files/"+partialDirectory+"/.x.part"
	err = errors.Join(err, os.WriteFile(stalePath, nil, 0o666),
		os.Chtimes("files/a", yesterday, yesterday), os.Chtimes(stalePath, yesterday, yesterday))
	if err != nil {
		t.Fatal(err)
	}

	store := &Store{Expires: time.Hour}
	truncated := newDownload("/a", "a", "sec")
	writePrefix := truncated.Fetch
	truncated.Fetch = func(file *os.File) (http.Header, error) {
		_, err := writePrefix(file)
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	_, _, err = store.SaveDownload(t.Context(), truncated)
	partialFiles, _ := os.ReadDir("files/" + partialDirectory)
	if err == nil || readFile("files/a") != "first" || len(partialFiles) > 0 {
		t.Errorf("after a failure: error %v, content %q, partial files %v", err, readFile("files/a"), partialFiles)
	}

	_, _, err = store.SaveDownload(t.Context(), newDownload("/a", "a", "second"))
	if err != nil || readFile("files/a") != "second" {
		t.Errorf("after a success: error %v, content %q", err, readFile("files/a"))
	}
}
