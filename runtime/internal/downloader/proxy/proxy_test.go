package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPoolSkipsUnhealthyProxyUntilCooldownEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		load := func(context.Context) ([]*url.URL, error) { return ParseList([]byte("a:1 b:1")) }
		pool, err := NewPool(t.Context(), load, time.Minute, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		assertNextTwo := func(expected string) {
			t.Helper()
			if actual := pool.Next(t.Context()).Hostname() + pool.Next(t.Context()).Hostname(); actual != expected {
				t.Errorf("got %s, expected %s", actual, expected)
			}
		}
		if healthyCount := pool.MarkUnhealthy(pool.Next(t.Context())); healthyCount != 1 {
			t.Errorf("got %d healthy proxies, expected 1", healthyCount)
		}
		assertNextTwo("bb")
		synctest.Sleep(time.Minute)
		assertNextTwo("ab")
	})
}

func TestParseList(t *testing.T) {
	for text, expected := range map[string]string{
		"\uFEFF# ours\r\na.test:1\r\n\r\nsocks5://u:p@b.test:2/ # far\r": "[http://a.test:1 socks5://u:p@b.test:2]",
		"\xff\xfea\x00:\x001\x00":          "[http://a:1]",
		`["a.test:1", "https://b.test"]`:   "[http://a.test:1 https://b.test]",
		"a.test:1:me:p@ss:x\n[::1]:8":      "[http://me:p%40ss%3Ax@a.test:1 http://[::1]:8]",
		"a.test:1\nftp://b.test":           "line 2: a proxy must be",
		"http://me:hunter2/x@a.test:99999": "line 1: a proxy must be",
		"<html>Log in</html>":              "line 1: a proxy must be",
	} {
		proxies, err := ParseList([]byte(text))
		actual := fmt.Sprint(proxies)
		if err != nil {
			actual = err.Error()
		}
		if !strings.HasPrefix(actual, expected) || strings.Contains(actual, "hunter2") {
			t.Errorf("%q: got %s, expected %s", text, actual, expected)
		}
	}
}
