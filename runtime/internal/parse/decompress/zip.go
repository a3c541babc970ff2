package decompress

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

const (
	maxZIPEntries = 100_000
	encryptedFlag = 1 // in zip.FileHeader.Flags
)

// IsZIP reports whether the body is a ZIP archive.
func (b Body) IsZIP() bool { return bytes.HasPrefix(b.Head(), []byte("PK\x03\x04")) }

// ReadZIPEntries yields the files of a ZIP archive, each valid until the next. limit applies to their total
// size. A document in a ZIP-based format, such as .xlsx, is yielded whole.
func ReadZIPEntries(archive Body, limit Limit) iter.Seq2[Body, error] {
	return func(yield func(Body, error) bool) {
		entries, err := listEntries(archive, limit)
		if err != nil {
			yield(Body{}, fmt.Errorf("reading the ZIP archive: %w", err))
			return
		}
		if slices.ContainsFunc(entries, isDocumentManifest) {
			yield(archive, nil)
			return
		}
		for _, entry := range entries {
			if !yieldEntry(entry, yield) {
				return
			}
		}
	}
}

func listEntries(archive Body, limit Limit) ([]*zip.File, error) {
	r, err := zip.NewReader(archive.Open(), archive.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return nil, err
	}
	if len(r.File) > maxZIPEntries {
		return nil, fmt.Errorf("%d entries exceed the limit of %d", len(r.File), maxZIPEntries)
	}
	entries := slices.DeleteFunc(r.File, isDirectoryOrMetadata)
	// The declared sizes can be trusted: the reader fails on an entry that is longer.
	var total int64
	for _, entry := range entries {
		total += int64(min(entry.UncompressedSize64, uint64(math.MaxInt64-total))) // saturates
		if err := limit.Check(total); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func isDirectoryOrMetadata(f *zip.File) bool {
	return f.FileInfo().IsDir() || strings.HasPrefix(f.Name, "__MACOSX/") || path.Base(f.Name) == ".DS_Store"
}

func isDocumentManifest(f *zip.File) bool {
	return f.Name == "[Content_Types].xml" || f.Name == "mimetype" || f.Name == "META-INF/MANIFEST.MF"
}

func yieldEntry(entry *zip.File, yield func(Body, error) bool) bool {
	body, err := extractEntry(entry)
	if err != nil {
		yield(Body{}, fmt.Errorf("extracting %q from the ZIP archive: %w", entry.Name, err))
		return false
	}
	defer body.Close()
	body.Name = entry.Name
	return yield(body, nil)
}

func extractEntry(entry *zip.File) (Body, error) {
	if entry.Flags&encryptedFlag != 0 {
		return Body{}, errors.New("the entry is encrypted")
	}
	r, err := entry.Open()
	if err != nil {
		return Body{}, err
	}
	defer func() { _ = r.Close() }()
	return spool(r, Limit{})
}
