// Package httpcache stores HTTP responses on disk, and implements the freshness rules of RFC 9111.
//
// An entry is one file: a line with the format version, a line with the Meta as JSON, and the decompressed body.
// Entries are replaced atomically, so crawlers can share a directory and a crash leaves no partial entry.
package httpcache

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

const versionLine = "spidergen httpcache 1\n"

// Key identifies an entry. It is a hash of the request.
type Key [32]byte

// Meta is a cached response without its body.
type Meta struct {
	Status  int
	Header  http.Header
	Stored  time.Time
	Private bool   // the response came from a private address
	Variant string // a digest of request state that must match in addition to the Key
	// VaryDigest is a digest of the request headers that Vary names. An entry without one matches any request.
	VaryDigest string `json:",omitempty"`
	Size       int64  // of the body; Put sets it
}

// encodedMeta is the stored form of Meta. It uses bytes because JSON strings cannot hold invalid UTF-8.
type encodedMeta struct {
	Meta
	Header  [][2][]byte
	Variant []byte
}

func encodeMeta(m Meta) encodedMeta {
	s := encodedMeta{Meta: m, Variant: []byte(m.Variant)}
	for name, values := range m.Header {
		for _, value := range values {
			s.Header = append(s.Header, [2][]byte{[]byte(name), []byte(value)})
		}
	}
	return s
}

func (s encodedMeta) decode() Meta {
	m := s.Meta
	m.Header, m.Variant = http.Header{}, string(s.Variant)
	for _, pair := range s.Header {
		m.Header[string(pair[0])] = append(m.Header[string(pair[0])], string(pair[1]))
	}
	return m
}

// Entry is a stored response, open for reading.
type Entry struct {
	Meta
	Body *io.SectionReader
	file *os.File
}

// Close closes the entry, which may be nil.
func (e *Entry) Close() {
	if e != nil {
		_ = e.file.Close() // read-only
	}
}

// Cache is one spider's cache directory.
type Cache struct{ dir string }

// Open creates the spider's directory in dir, accessible only to its owner.
func Open(dir, spider string) (*Cache, error) {
	dir = filepath.Join(dir, spider)
	return &Cache{dir}, os.MkdirAll(dir, 0o700)
}

func (c *Cache) path(key Key) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(c.dir, name[:2], name[2:])
}

// Get returns the entry for key, or nil if it is missing, corrupt or in another format version.
func (c *Cache) Get(key Key) *Entry {
	file, err := os.Open(c.path(key))
	if err != nil {
		return nil
	}
	entry := &Entry{file: file}
	if !entry.readHeader() {
		entry.Close()
		return nil
	}
	return entry
}

func (e *Entry) readHeader() bool {
	reader := bufio.NewReader(e.file)
	if line, _ := reader.ReadSlice('\n'); string(line) != versionLine {
		return false
	}
	var s encodedMeta
	if line, err := reader.ReadBytes('\n'); err != nil || json.Unmarshal(line, &s) != nil {
		return false
	}
	e.Meta = s.decode()
	offset, err := e.file.Seek(0, io.SeekCurrent)
	start := offset - int64(reader.Buffered())
	e.Body = io.NewSectionReader(e.file, start, e.Size)
	end, endErr := e.file.Seek(0, io.SeekEnd)
	return err == nil && endErr == nil && end == start+e.Size
}

// Put stores a response, replacing any entry for key.
func (c *Cache) Put(key Key, meta Meta, body *io.SectionReader) error {
	path := c.path(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	meta.Size = body.Size()
	return atomicfile.Write(path, atomicfile.Options{Perm: 0o600}, func(file *os.File) error {
		out := bufio.NewWriter(file)
		_, _ = out.WriteString(versionLine) // Flush returns any write error
		encodeErr := json.NewEncoder(out).Encode(encodeMeta(meta))
		_, copyErr := out.ReadFrom(body)
		return errors.Join(encodeErr, copyErr, out.Flush())
	})
}
