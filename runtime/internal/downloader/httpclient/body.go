package httpclient

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
)

const (
	spoolThreshold      = 8 << 20  // a body that may be spooled stays in memory up to this size
	maxPooledBufferSize = 4 << 20  // a larger buffer is not reused
	maxDrainSize        = 64 << 10 // draining this much of a discarded body is cheaper than a new connection
	timeoutRestartSize  = 1 << 20  // the timeout restarts after this many bytes are written to disk
)

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (r *Response) releaseBuffer() {
	if r.buffer != nil && r.buffer.Cap() <= maxPooledBufferSize {
		r.buffer.Reset()
		bufferPool.Put(r.buffer)
	}
	r.buffer, r.Body = nil, nil
}

// checkSize is limit.Check with ErrTooLarge, which the engine distinguishes from a document that is too large to parse.
func checkSize(limit decompress.Limit, size int64) error {
	if size > limit.MaxSize() {
		return fmt.Errorf("%w: over %s", ErrTooLarge, limit)
	}
	return nil
}

func (c *Client) downloadLimit() decompress.Limit {
	return decompress.Limit{Setting: "download_maxsize", Bytes: c.settings.DownloadMaxsize}
}

// readBody decodes wire and stores it as req specifies. length is the size of wire, or -1 if unknown.
func (c *Client) readBody(req *Request, resp *Response, wire io.Reader, length int64, timer requestTimer) error {
	storage := StoreInMemory
	if req.SelectBodyStorage != nil {
		storage = req.SelectBodyStorage(resp)
	}
	if storage == DiscardBody {
		resp.Discarded = true
		if length > 0 && length <= maxDrainSize {
			_, _ = io.Copy(io.Discard, wire) // on failure only the connection is lost
		}
		return nil
	}
	if resp.Status == http.StatusPartialContent && req.Header.Get("Range") == "" &&
		isPartialRange(resp.Header.Get("Content-Range")) {
		return errors.New("the body was cut short: HTTP 206 Partial Content for a request without a Range header")
	}
	err := c.storeBody(req, resp, storage, wire, length, timer)
	if _, isDiskError := errors.AsType[*fs.PathError](err); err == nil || isDiskError {
		return err
	}
	switch {
	case resp.isRedirect(): // its body is unused, so an invalid one must not fail the request
		resp.Release()
		resp.Size, resp.Discarded = 0, true
		return nil
	case errors.Is(err, ErrTooLarge):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the body was cut short: %w", err)
	}
	return fmt.Errorf("the body cannot be read: %w", err)
}

// isPartialRange reports whether a Content-Range header covers less than the whole resource.
func isPartialRange(contentRange string) bool {
	var first, last, total int64
	_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &total)
	return first > 0 || err == nil && last+1 < total
}

func (c *Client) storeBody(
	req *Request, resp *Response, storage BodyStorage, wire io.Reader, length int64, timer requestTimer,
) error {
	memoryLimit := c.downloadLimit()
	totalLimit := memoryLimit
	usesOutputFile := req.OutputFile != nil && resp.Status/100 == 2
	switch {
	case usesOutputFile:
		totalLimit = decompress.Limit{Setting: "files_maxsize", Bytes: c.settings.FilesMaxsize}
	case storage == SpoolToFile:
		totalLimit = decompress.Limit{Setting: "spool_maxsize", Bytes: c.settings.SpoolMaxsize}
		memoryLimit.Bytes = min(memoryLimit.MaxSize(), totalLimit.MaxSize(), spoolThreshold)
	}
	codings := parseContentEncoding(resp.Header)
	if len(codings) == 0 {
		if err := checkSize(totalLimit, length); err != nil {
			return err
		}
	}
	body, release, err := newDecodingReader(wire, codings)
	if err != nil {
		return err
	}
	defer release()

	if usesOutputFile {
		if err := req.OutputFile.Truncate(0); err != nil {
			return err
		}
		resp.Size, err = copyToDisk(io.NewOffsetWriter(req.OutputFile, 0), body, totalLimit, timer)
		return err
	}

	resp.buffer = bufferPool.Get().(*bytes.Buffer)
	resp.buffer.Grow(int(min(length, memoryLimit.MaxSize(), 2*spoolThreshold)) + bytes.MinRead + 1)
	if resp.Size, err = resp.buffer.ReadFrom(memoryLimit.NewReader(body)); err != nil {
		return err
	}
	resp.Body = resp.buffer.Bytes()
	if len(codings) == 0 {
		if err := checkUnknownEncoding(resp.Header, resp.Body); err != nil {
			return err
		}
	}
	if resp.Size <= memoryLimit.MaxSize() || storage != SpoolToFile {
		warnSize := c.settings.DownloadWarnsize
		if warnSize > 0 && resp.Size > warnSize && resp.Size <= memoryLimit.MaxSize() {
			c.log.Warn("the body is larger than download_warnsize", "url", formatLogURL(req.URL), "bytes", resp.Size)
		}
		return checkSize(memoryLimit, resp.Size)
	}

	defer resp.releaseBuffer()
	if resp.SpoolFile, err = os.CreateTemp("", "spidergen-spool-*"); err != nil {
		return err
	}
	_ = os.Remove(resp.SpoolFile.Name()) // so that a crash leaves no file; on Windows, Release removes it
	resp.Size, err = copyToDisk(resp.SpoolFile, io.MultiReader(resp.buffer, body), totalLimit, timer)
	return err
}

// copyToDisk restarts the timeout as data arrives, so that a stalled download fails and a large one does not.
func copyToDisk(file io.Writer, body io.Reader, limit decompress.Limit, timer requestTimer) (size int64, err error) {
	body = limit.NewReader(body)
	buffer := make([]byte, 32<<10)
	for {
		n, err := io.CopyBuffer(struct{ io.Writer }{file}, io.LimitReader(body, timeoutRestartSize), buffer)
		size += n
		if err != nil || n < timeoutRestartSize {
			return size, cmp.Or(err, checkSize(limit, size))
		}
		timer.restart()
	}
}
