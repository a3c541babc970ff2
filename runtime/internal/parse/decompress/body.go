// Package decompress extracts gzip bodies and ZIP archives, subject to a size limit.
package decompress

import (
	"bytes"
	"errors"
	"io"
	"os"
)

const (
	maxInMemorySize = 4 << 20 // a larger body goes to a temporary file
	headSize        = 8 << 10 // large, because a licence comment may precede the first tag
)

// Body is a byte sequence, stored in memory or in a file.
type Body struct {
	Name string // set for a ZIP entry

	data        []byte
	file        *os.File
	size        int64
	isTemporary bool
}

// NewMemoryBody returns a Body backed by data.
func NewMemoryBody(data []byte) Body { return Body{data: data, size: int64(len(data))} }

// NewFileBody returns a Body backed by the first size bytes of file. The caller closes file.
func NewFileBody(file *os.File, size int64) Body { return Body{file: file, size: size} }

// Size returns the body's length.
func (b Body) Size() int64 { return b.size }

// Open returns a new reader of the whole body.
func (b Body) Open() *io.SectionReader {
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.size)
	}
	return io.NewSectionReader(bytes.NewReader(b.data), 0, b.size)
}

// Bytes returns the whole body, which must not be modified.
func (b Body) Bytes() ([]byte, error) {
	if b.file == nil {
		return b.data, nil
	}
	data := make([]byte, b.size)
	_, err := io.ReadFull(b.Open(), data)
	return data, err
}

// Head returns the first bytes of the body, enough to detect its format.
func (b Body) Head() []byte {
	if b.file == nil {
		return b.data[:min(len(b.data), headSize)]
	}
	head := make([]byte, headSize)
	n, _ := b.Open().ReadAt(head, 0) // an error recurs when the whole body is read
	return head[:n]
}

// Close removes the temporary file of a body that this package created.
func (b Body) Close() {
	if b.isTemporary {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
	}
}

// spool reads r into memory or, if it is large, into a temporary file.
func spool(r io.Reader, limit Limit) (Body, error) {
	r = limit.NewReader(r)
	data, err := io.ReadAll(io.LimitReader(r, maxInMemorySize))
	body := NewMemoryBody(data)
	if err == nil && len(data) == maxInMemorySize {
		body = Body{}
		if body.file, err = os.CreateTemp("", "spidergen-*"); err == nil {
			body.isTemporary = true
			body.size, err = io.Copy(body.file, io.MultiReader(bytes.NewReader(data), r))
		}
	}
	if err = errors.Join(err, limit.Check(body.size)); err != nil {
		body.Close()
		return Body{}, err
	}
	return body, nil
}
