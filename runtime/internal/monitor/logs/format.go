package logs

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
)

// NewTextHandler returns a handler that writes each entry as text, with control characters escaped, in
// one call of w.Write. w must be safe for concurrent use.
func NewTextHandler(w io.Writer, minLevel slog.Level, timeLayout string, color terminal.ColorMode) slog.Handler {
	return NewEntryHandler(minLevel, func(e Entry) error {
		_, err := io.WriteString(w, e.formatText(timeLayout, color))
		return err
	})
}

var levelStyles = map[slog.Level]terminal.Style{
	slog.LevelDebug: terminal.Dim,
	slog.LevelInfo:  terminal.Cyan,
	slog.LevelWarn:  terminal.Yellow,
	slog.LevelError: terminal.Red,
}

func (e *Entry) formatText(timeLayout string, color terminal.ColorMode) string {
	var b strings.Builder
	writePart := func(prefix string, style terminal.Style, text, suffix string) {
		if text != "" {
			b.WriteString(prefix + color.ApplyStyle(style, terminal.EscapeControl(text)) + suffix)
		}
	}
	writePart("", terminal.Dim, e.Time.Format(timeLayout), " ")
	writePart("", levelStyles[e.Level], e.Level.String(), " ")
	writePart("[", "", e.Spider, "] ")
	writePart("", terminal.Bold, e.Position, ": ")
	writePart("", "", e.Message, "")
	writePart(": ", "", e.CauseWithoutPosition(), "")
	writePart("  ", terminal.Cyan, e.URL, "")
	writePart("  ", terminal.Dim, strings.Join(e.Attrs, " "), "")
	for line := range strings.Lines(e.Stack) {
		writePart("\n  | ", terminal.Dim, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "), "")
	}
	return b.String() + "\n"
}

// NewJSONHandler returns a handler that writes each entry as one line of JSON, with durations in seconds.
func NewJSONHandler(w io.Writer, minLevel slog.Level) slog.Handler {
	return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: minLevel, ReplaceAttr: convertJSONAttr})
}

func convertJSONAttr(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case time.Duration:
		attr.Value = slog.Float64Value(value.Seconds())
	case time.Time, slog.Level: // slog formats these
	case fmt.Stringer: // such as a URL, which would otherwise be marshaled field by field
		attr.Value = slog.StringValue(value.String())
	}
	return attr
}
