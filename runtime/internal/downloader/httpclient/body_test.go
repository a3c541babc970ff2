package httpclient

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var compressors = map[string]func(io.Writer) io.WriteCloser{
	"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	"Deflate": func(w io.Writer) io.WriteCloser { return panicOnError(flate.NewWriter(w, 6)) }, // raw deflate
	"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
	"zstd":    func(w io.Writer) io.WriteCloser { return panicOnError(zstd.NewWriter(w)) },
}

func compressText(codings, text string) string {
	for coding := range strings.SplitSeq(codings, ", ") {
		var compressed strings.Builder
		w := compressors[coding](&compressed)
		panicOnError(io.WriteString(w, text))
		panicOnError(0, w.Close())
		text = compressed.String()
	}
	return text
}

func serveEncoded(t *testing.T, codings, body string, length int) *Request {
	return newRequest(serveRaw(t, func(string) string {
		return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s",
			codings, length, body)
	}))
}

func TestContentEncodings(t *testing.T) {
	var text string
	for i := range 3000 {
		text += fmt.Sprint(i * i)
	}
	client := newClient(t, Options{})
	for _, codings := range []string{"gzip", "deflate", "Deflate", "br", "zstd", "gzip, gzip", "zstd, br, deflate"} {
		body := compressText(codings, text)
		if actual := fetchText(t, client, serveEncoded(t, codings, body, len(body))); actual != text {
			t.Errorf("%s: got %.80q", codings, actual)
		}
		if actual := fetchText(t, client, serveEncoded(t, codings, "", 0)); actual != "" {
			t.Errorf("%s, empty: got %q", codings, actual)
		}
		for _, sentLength := range []int{1, 3, 10, len(body) / 2, len(body) - 9} {
			for _, declaredLength := range []int{sentLength, len(body)} {
				_, err := client.Do(t.Context(), serveEncoded(t, codings, body[:sentLength], declaredLength))
				if !IsRetryable(err) {
					t.Errorf("%s, %d of %d bytes: got %v", codings, sentLength, declaredLength, err)
				}
			}
		}
	}
	gzipped, deflated := compressText("gzip", "whole"), compressText("deflate", "whole")
	if _, err := client.Do(t.Context(), serveEncoded(t, "gzip", gzipped[:len(gzipped)-1], len(gzipped))); err == nil {
		t.Error("expected an error for a connection that ends inside the trailer, before Content-Length")
	}
	for _, test := range [][3]string{
		{"gzip", gzipped[:len(gzipped)-8], "whole"},
		{"gzip", gzipped[:len(gzipped)-3], "whole"},
		{"gzip", gzipped[:len(gzipped)-8] + "12345678", "whole"},
		{"deflate", deflated[:len(deflated)-4], "whole"},
		{"gzip", compressText("gzip", "one ") + compressText("gzip", "two") + "\n<!-- 3 ms -->", "one two"},
		{"UTF-8", "plain", "plain"},
		{"gzip", "<h1>not gzip at all</h1>", "error: the body cannot be read: Content-Encoding gzip"},
		{"compress", "x", "not supported"},
	} {
		assertContains(t, fetchText(t, client, serveEncoded(t, test[0], test[1], len(test[1]))), test[2])
	}
	assertContains(t, fetchText(t, client, serveEncoded(t, "identity", "half", 8)), "error: the body was cut short")
}

func TestUnknownCodingIsNotParsed(t *testing.T) {
	client := newClient(t, Options{})
	for body, expected := range map[string]string{
		compressText("deflate", "<h1>compressed</h1>"): `"lzma" is not supported`,
		"<h1>plain</h1>": "<h1>plain</h1>",
	} {
		url := serveRaw(t, func(string) string {
			return "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: lzma\r\n\r\n" + body
		})
		assertContains(t, fetchText(t, client, newRequest(url)), expected)
	}
}

func TestSizeLimits(t *testing.T) {
	text := strings.Repeat("x", 5000)
	for _, test := range []struct {
		settings string
		storage  BodyStorage
		toFile   bool
		expected string
	}{
		{"download_maxsize=5000", StoreInMemory, false, "5000 in memory"},
		{"download_maxsize=0 download_warnsize=4999", StoreInMemory, false, "download_warnsize"},
		{"download_maxsize=4999", StoreInMemory, false, "over download_maxsize (4999 bytes)"},
		{"", SpoolToFile, false, "5000 in memory"},
		{"download_maxsize=10 spool_maxsize=5000", SpoolToFile, false, "5000 spooled"},
		{"spool_maxsize=4999", SpoolToFile, false, "over spool_maxsize"},
		{"download_maxsize=10", DiscardBody, false, "0 discarded"},
		{"download_maxsize=10 files_maxsize=5000", StoreInMemory, true, "5000 in the file"},
		{"files_maxsize=4999", StoreInMemory, true, "over files_maxsize"},
	} {
		for codings, body := range map[string]string{"identity": text, "gzip": compressText("gzip", text)} {
			var log strings.Builder
			req := serveEncoded(t, codings, body, len(body))
			req.SelectBodyStorage = func(*Response) BodyStorage { return test.storage }
			path := filepath.Join(t.TempDir(), "file")
			if test.toFile {
				req.OutputFile = panicOnError(os.Create(path))
				panicOnError(req.OutputFile.WriteString(text + "data from an earlier attempt"))
			}
			resp, err := newClient(t, newLoggingOptions(&log), strings.Fields(test.settings)...).Do(t.Context(), req)
			_ = req.OutputFile.Close()
			var actual string
			switch {
			case err != nil:
				actual = fmt.Sprint(err, " retryable ", IsRetryable(err))
			case resp.Discarded:
				actual = fmt.Sprint(resp.Size, " discarded")
			case test.toFile:
				actual = fmt.Sprint(len(panicOnError(os.ReadFile(path))), " in the file")
			case resp.SpoolFile != nil:
				actual = fmt.Sprint(len(panicOnError(io.ReadAll(resp.Reader()))), " spooled")
			default:
				actual = fmt.Sprint(len(resp.Body), " in memory")
			}
			resp.Release()
			assertContains(t, actual+log.String(), test.expected)
			assertNotContains(t, actual, "retryable true")
		}
	}
}

func TestRedirectWithInvalidBodySucceeds(t *testing.T) {
	req := newRequest(serveRaw(t, func(string) string {
		return "HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Encoding: gzip\r\n\r\nMoved"
	}))
	if resp, err := newClient(t, Options{}).Do(t.Context(), req); err != nil || !resp.isRedirect() {
		t.Errorf("got %v, %v", resp, err)
	}
}
