package httpcache

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func TestCorruptEntryIsCacheMiss(t *testing.T) {
	cache, err := Open(t.TempDir(), "spider")
	if err != nil {
		t.Fatal(err)
	}
	meta := Meta{Status: 200, Header: http.Header{"X": {"\xe9"}}}
	if err := cache.Put(Key{}, meta, io.NewSectionReader(strings.NewReader("body"), 0, 4)); err != nil {
		t.Fatal(err)
	}
	entry := cache.Get(Key{})
	if body, _ := io.ReadAll(entry.Body); string(body) != "body" || entry.Header.Get("X") != "\xe9" {
		t.Errorf("got %q, %+v", body, entry.Meta)
	}
	entry.Close()
	data, _ := os.ReadFile(cache.path(Key{}))
	valid := string(data)
	for _, corrupt := range []string{
		"", valid[:40], valid[:len(valid)-1], valid + "x", strings.Replace(valid, " 1\n", " 2\n", 1),
	} {
		if err := os.WriteFile(cache.path(Key{}), []byte(corrupt), 0o600); err != nil || cache.Get(Key{}) != nil {
			t.Errorf("%q: expected a cache miss (write error: %v)", corrupt, err)
		}
	}
}

func TestFreshness(t *testing.T) {
	now := time.Now()
	for _, test := range []struct {
		header          http.Header
		storable, fresh bool
	}{
		{http.Header{}, false, false},
		{http.Header{"Etag": {`"1"`}}, true, false},
		{http.Header{"Cache-Control": {"private, Max-Age=120"}}, true, true},
		{http.Header{"Cache-Control": {"max-age=120"}, "Age": {"100"}}, true, false},
		{http.Header{"Cache-Control": {"max-age=120", "no-cache"}, "Etag": {`"1"`}}, true, false},
		{http.Header{"Cache-Control": {"no-store"}, "Etag": {`"1"`}}, false, false},
		{http.Header{"Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}, "Expires": {"Mon, 01 Jan 2001 01:00:00 GMT"}}, true, true},
		{http.Header{"Expires": {"0"}}, false, false},
	} {
		meta := Meta{Header: test.header, Stored: now.Add(-time.Minute)}
		if meta.IsStorable() != test.storable || meta.IsFresh(now) != test.fresh {
			t.Errorf("%v: storable %v, fresh %v", test.header, meta.IsStorable(), meta.IsFresh(now))
		}
	}
}
