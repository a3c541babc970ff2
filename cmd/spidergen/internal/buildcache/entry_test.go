package buildcache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

func storeEntry(t *testing.T, e entry, metadata entryMetadata) {
	t.Helper()
	binary := filepath.Join(e.dir(), "built")
	err := errors.Join(os.MkdirAll(e.dir(), 0o777), os.WriteFile(binary, nil, 0o777), e.store(binary, metadata))
	if err != nil {
		t.Fatal(err)
	}
}

func TestChangedInputInvalidatesEntry(t *testing.T) {
	e := entry{parentDir: t.TempDir(), spiderKey: "a", variantKey: "b", name: "shop"}
	if _, valid := e.validate(); valid {
		t.Error("a missing entry is valid")
	}
	input := filepath.Join(t.TempDir(), "hooks.go")
	storeEntry(t, e, entryMetadata{ReplayDigest: "digest", InputStamps: readStamps([]string{input})})
	if metadata, valid := e.validate(); !valid || metadata.ReplayDigest != "digest" {
		t.Errorf("validate = %+v, %v; expected the stored metadata and true", metadata, valid)
	}
	if err := os.WriteFile(input, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, valid := e.validate(); valid {
		t.Error("the entry is valid after an input was created")
	}
}

func TestListVariantsMatchesOnlyTheSameSpider(t *testing.T) {
	dir := t.TempDir()
	expected := []entry{{dir, "a", "1", "shop"}, {dir, "a", "2", "shop"}}
	for _, e := range append(slices.Clone(expected), entry{dir, "ab", "1", "shop"}) {
		storeEntry(t, e, entryMetadata{})
	}
	if actual := (entry{dir, "a", "3", "shop"}).listVariants(); !slices.Equal(actual, expected) {
		t.Errorf("variants = %v, expected %v", actual, expected)
	}
}

func TestEvictionRemovesLeastRecentlyUsedEntry(t *testing.T) {
	dir := t.TempDir()
	var entries []entry
	for i := range maxEntries + 1 {
		e := entry{dir, strconv.Itoa(i), "1", "shop"}
		storeEntry(t, e, entryMetadata{})
		if err := os.Chtimes(e.dir(), time.Time{}, time.Unix(int64(1000+i), 0)); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, e)
	}
	entries[0].validate()
	evictEntries(dir)
	for i, e := range entries {
		if _, valid := e.validate(); valid != (i != 1) {
			t.Errorf("entry %d: valid = %v, expected only entry 1 to be evicted", i, valid)
		}
	}
}
