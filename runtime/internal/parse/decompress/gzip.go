package decompress

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

const (
	maxGzipLayers   = 3 // some servers compress a .gz file again
	gzipMagic       = "\x1f\x8b"
	gzipSignature   = gzipMagic + "\x08" // followed by the deflate method
	gzipTrailerSize = 8
)

// IsGzip reports whether the body is gzipped.
func (b Body) IsGzip() bool { return bytes.HasPrefix(b.Head(), []byte(gzipSignature)) }

// GunzippedHead returns the first bytes of a gzipped body's content, without decompressing the rest.
func (b Body) GunzippedHead() []byte {
	r, err := gzip.NewReader(b.Open())
	if err != nil {
		return nil
	}
	head, _ := io.ReadAll(io.LimitReader(r, headSize)) // an error recurs in Gunzip
	return head
}

// Gunzip decompresses a gzipped body. The caller must close the result. It reads the whole input, so that no
// part of a corrupt body is ever processed.
func Gunzip(compressed Body, limit Limit) (Body, error) {
	body := compressed
	body.isTemporary = false
	for layer := 0; body.IsGzip(); layer++ {
		inner, err := gunzipOnce(body, limit, layer)
		body.Close()
		if err != nil {
			return Body{}, fmt.Errorf("decompressing gzip: %w", err)
		}
		body = inner
	}
	body.Name = compressed.Name
	return body, nil
}

func gunzipOnce(body Body, limit Limit, layer int) (Body, error) {
	if layer == maxGzipLayers {
		return Body{}, fmt.Errorf("more than %d nested layers", maxGzipLayers)
	}
	var r GzipReader
	if err := r.Reset(bufio.NewReader(body.Open())); err != nil {
		return Body{}, err
	}
	return spool(&r, limit)
}

// GzipReader decompresses consecutive gzip members. Like browsers and gunzip, and unlike [gzip.Reader],
// it ignores trailing data after the last member. Call Reset before Read.
type GzipReader struct {
	// IgnoreTrailer accepts a complete member whose checksum is wrong or missing, as browsers do for a
	// Content-Encoding. A member that is cut short is still an error.
	IgnoreTrailer bool

	member   gzip.Reader
	inflater io.Reader // reads the member's data instead of member, if IgnoreTrailer is set
	source   *bufio.Reader
}

// Reset starts reading source, and reads the header of its first member.
func (r *GzipReader) Reset(source *bufio.Reader) error {
	r.source = source
	err := r.member.Reset(source)
	r.member.Multistream(false)
	switch {
	case errors.Is(err, io.EOF): // inside the header
		return io.ErrUnexpectedEOF
	case err != nil || !r.IgnoreTrailer:
		return err
	case r.inflater == nil:
		r.inflater = flate.NewReader(source)
		return nil
	}
	return r.inflater.(flate.Resetter).Reset(source, nil)
}

func (r *GzipReader) Read(p []byte) (int, error) {
	n, err := r.readMember(p)
	if err != io.EOF {
		return n, err
	}
	next, err := r.source.Peek(len(gzipMagic))
	if string(next) == gzipMagic {
		return n, r.Reset(r.source)
	}
	return n, cmp.Or(err, io.EOF)
}

func (r *GzipReader) readMember(p []byte) (int, error) {
	if !r.IgnoreTrailer {
		return r.member.Read(p)
	}
	n, err := r.inflater.Read(p)
	if err == io.EOF {
		_, discardErr := r.source.Discard(gzipTrailerSize)
		err = cmp.Or(discardErr, io.EOF)
	}
	return n, err
}
