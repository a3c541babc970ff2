package httpclient

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
)

const maxCodings = 5

// decoder opens a compressed stream. release frees its resources.
type decoder func(*bufio.Reader) (body io.Reader, release func(), err error)

var decoders = map[string]decoder{
	"gzip": openGzip, "x-gzip": openGzip, "deflate": openDeflate, "br": openBrotli, "zstd": openZstd,
}

// parseContentEncoding returns the codings in the order in which they were applied. As in browsers, unknown
// names are ignored: servers send "identity", "none" and even "utf-8".
func parseContentEncoding(header http.Header) []string {
	var codings []string
	for _, value := range header["Content-Encoding"] {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			name = strings.TrimSpace(name)
			if decoders[name] != nil || name == "compress" || name == "x-compress" {
				codings = append(codings, name)
			}
		}
	}
	return codings
}

// checkUnknownEncoding rejects an HTML body that is binary and has a Content-Encoding that was ignored.
func checkUnknownEncoding(header http.Header, body []byte) error {
	encodings := header["Content-Encoding"]
	if len(encodings) == 0 || encodings[0] == "identity" || !strings.Contains(header.Get("Content-Type"), "html") ||
		http.DetectContentType(body) != "application/octet-stream" {
		return nil
	}
	return fmt.Errorf("the content coding %q is not supported", encodings[0])
}

var bufferedReaderPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// newDecodingReader reverses codings. Reading the result fails if any layer is truncated or corrupt.
func newDecodingReader(body io.Reader, codings []string) (_ io.Reader, release func(), err error) {
	if len(codings) > maxCodings {
		return nil, nil, fmt.Errorf("%d content codings exceed the limit of %d", len(codings), maxCodings)
	}
	var cleanups []func()
	release = func() {
		for _, cleanup := range slices.Backward(cleanups) {
			cleanup()
		}
	}
	for _, name := range slices.Backward(codings) {
		if decoders[name] == nil {
			release()
			return nil, nil, fmt.Errorf("the content coding %q is not supported", name)
		}
		encoded := bufferedReaderPool.Get().(*bufio.Reader)
		encoded.Reset(body)
		cleanups = append(cleanups, func() { encoded.Reset(nil); bufferedReaderPool.Put(encoded) })
		if _, err := encoded.Peek(1); err == io.EOF { // as with HEAD, 204 and 304
			return http.NoBody, release, nil
		} else if err != nil {
			release()
			return nil, nil, err
		}
		decoded, cleanup, err := decoders[name](encoded)
		if err != nil {
			release()
			//nolint:staticcheck // the message starts with a header name
			return nil, nil, fmt.Errorf("Content-Encoding %s: %w", name, err)
		}
		cleanups = append(cleanups, cleanup)
		body = &drainingReader{decoded, encoded}
	}
	return body, release, nil
}

// drainingReader drains the source after the end of a compressed stream: the layer below has a checksum or
// length to verify, and a connection is reused only if its body was read to the end.
type drainingReader struct {
	decoded io.Reader
	encoded *bufio.Reader
}

func (l *drainingReader) Read(p []byte) (int, error) {
	n, err := l.decoded.Read(p)
	if err == io.EOF {
		if _, drainErr := l.encoded.Discard(maxDrainSize); drainErr != nil {
			err = drainErr
		}
		l.decoded = http.NoBody
	}
	return n, err
}

var gzipReaderPool = sync.Pool{New: func() any { return &decompress.GzipReader{IgnoreTrailer: true} }}

func openGzip(encoded *bufio.Reader) (io.Reader, func(), error) {
	reader := gzipReaderPool.Get().(*decompress.GzipReader)
	return reader, func() { gzipReaderPool.Put(reader) }, reader.Reset(encoded)
}

// openDeflate accepts the zlib format, which "deflate" specifies, and the raw stream that some servers send.
// As for gzip, the checksum after a complete stream is ignored.
func openDeflate(encoded *bufio.Reader) (io.Reader, func(), error) {
	head, err := encoded.Peek(2)
	if err != nil {
		return nil, nil, io.ErrUnexpectedEOF
	}
	if head[0]&0x8f == 8 && (uint(head[0])<<8|uint(head[1]))%31 == 0 {
		_, _ = encoded.Discard(len(head)) // they are buffered
	}
	return flate.NewReader(encoded), func() {}, nil
}

func openBrotli(encoded *bufio.Reader) (io.Reader, func(), error) {
	return brotli.NewReader(encoded), func() {}, nil
}

func openZstd(encoded *bufio.Reader) (io.Reader, func(), error) {
	// RFC 9659 allows an 8 MiB window. This limit is more lenient, but stops a header from allocating gigabytes.
	body, err := zstd.NewReader(encoded, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	return body, body.Close, err
}
