package logs

import (
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestTextHandler(t *testing.T) {
	for expected, writeRecord := range map[string]func(*slog.Logger){
		`T WARN s.yaml:9: field error: "n/a" is not a number  http://a.test/` + "\n": func(l *slog.Logger) {
			l.Warn("field error", "at", "s.yaml:9", "url", "http://a.test/", "error", `"n/a" is not a number`)
		},
		"T ERROR [shop] s.yaml:2: failed: sold out  tries=2 for=1.5s\n": func(l *slog.Logger) {
			err := errors.New("s.yaml:2: sold out")
			l.With("spider", "shop").Error("failed",
				"at", "s.yaml:2", "tries", 2, "for", 1500*time.Millisecond, "error", err)
		},
		`T INFO m: a  reason=b g.k="x y"` + "\n": func(l *slog.Logger) {
			l.With("error", "a", "reason", "b").WithGroup("g").Info("m", "k", "x y")
		},
		`T INFO m: \n::error::x \x1b[2J` + "\n":  func(l *slog.Logger) { l.Info("m", "error", "\n::error::x \x1b[2J") },
		"T ERROR panic\n  | f()\n  |     f.go\n": func(l *slog.Logger) { l.Error("panic", "stack", "f()\n\tf.go\n") },
		"":                                       func(l *slog.Logger) { l.Debug("m") },
	} {
		var actual strings.Builder
		writeRecord(slog.New(NewTextHandler(&actual, slog.LevelInfo, "T", false)))
		if actual.String() != expected {
			t.Errorf("got %q, expected %q", actual.String(), expected)
		}
	}
}

func TestJSONHandler(t *testing.T) {
	var actual strings.Builder
	slog.New(NewJSONHandler(&actual, slog.LevelInfo)).Warn("m",
		"for", 1500*time.Millisecond, "url", &url.URL{Scheme: "http", Host: "a.test"}, "error", errors.New("e"))
	const expectedSuffix = `"level":"WARN","msg":"m","for":1.5,"url":"http://a.test","error":"e"}` + "\n"
	if !strings.HasSuffix(actual.String(), expectedSuffix) {
		t.Errorf("got %q, expected the suffix %q", actual.String(), expectedSuffix)
	}
}
