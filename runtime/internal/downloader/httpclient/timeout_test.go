package httpclient

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// serveInMemory returns options that connect every request to handler. They work in a synctest bubble.
func serveInMemory(t *testing.T, handler http.HandlerFunc) Options {
	options := fakeDNSOptions()
	options.Dial = httptest.NewTestServer(t, handler).Client().Transport.(*http.Transport).DialContext
	return options
}

// writeSlowly returns a handler that writes chunkCount chunks of chunkSize bytes, one per second.
func writeSlowly(chunkCount, chunkSize int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for range chunkCount {
			_, _ = w.Write(make([]byte, chunkSize))
			w.(http.Flusher).Flush()
			if wait.Sleep(r.Context(), time.Second) != nil {
				return
			}
		}
	}
}

func TestTimeoutCoversTheBody(t *testing.T) {
	const timeout = 5 * time.Second
	for setting, requestTimeout := range map[string]time.Duration{"download_timeout=5": 0, "download_timeout=0": timeout} {
		synctest.Test(t, func(t *testing.T) {
			req := newRequest("http://shop.test/")
			req.Timeout = requestTimeout
			start := time.Now()
			_, err := newClient(t, serveInMemory(t, writeSlowly(60, 1)), setting).Do(t.Context(), req)
			if !errors.Is(err, ErrTimeout) || !IsRetryable(err) || time.Since(start) != timeout {
				t.Errorf("%s: got %v after %v, expected ErrTimeout after %v", setting, err, time.Since(start), timeout)
			}
		})
	}
}

func TestCancellationIsNotRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(2*time.Second, cancel)
		_, err := newClient(t, serveInMemory(t, writeSlowly(60, 1))).Do(ctx, newRequest("http://shop.test/"))
		if !errors.Is(err, context.Canceled) || IsRetryable(err) {
			t.Errorf("got %v, expected context.Canceled", err)
		}
	})
}

func TestProgressRestartsTimeoutOfFileDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const chunkCount = 6
		req := newRequest("http://shop.test/")
		req.OutputFile = panicOnError(os.Create(filepath.Join(t.TempDir(), "file")))
		client := newClient(t, serveInMemory(t, writeSlowly(chunkCount, timeoutRestartSize)), "download_timeout=2")
		resp, err := client.Do(t.Context(), req)
		if err := errors.Join(err, req.OutputFile.Close()); err != nil || resp.Size != chunkCount*timeoutRestartSize {
			t.Errorf("got %v, %v; expected %d bytes", resp, err, chunkCount*timeoutRestartSize)
		}
	})
}
