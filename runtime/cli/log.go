package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/logs"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/settings"
)

const levelCritical = slog.LevelError + 4

// logLevels has the level for each value of the setting log_level.
var logLevels = map[string]slog.Level{
	"debug":    slog.LevelDebug,
	"info":     slog.LevelInfo,
	"warning":  slog.LevelWarn,
	"error":    slog.LevelError,
	"critical": levelCritical,
}

// logSink is the destination and format of one spider's log and summary.
type logSink struct {
	io.Writer
	file       *os.File // nil unless log_file is set
	minLevel   slog.Level
	isJSON     bool
	timeLayout string
	color      terminal.ColorMode
	limiter    logs.RepeatLimiter // the handler of the spider's log
}

func (p *program) openLogSink(s *settings.Settings) (logSink, error) {
	sink := logSink{
		Writer: p.streams.stderr, minLevel: logLevels[s.LogLevel], isJSON: p.flags.jsonLog, timeLayout: time.RFC3339,
	}
	switch {
	case p.flags.noLog:
		sink.Writer = io.Discard
		sink.minLevel = levelCritical
	case s.LogFile != "":
		file, err := openForAppend(s.LogFile)
		if err != nil {
			return logSink{}, fmt.Errorf("log_file: %w", err)
		}
		sink.Writer, sink.file = file, file
	case p.streams.screen != nil:
		sink.timeLayout = time.TimeOnly
		sink.color = p.streams.screen.ColorMode
	}
	return sink, nil
}

func openForAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// newHandler returns a handler that writes to s. A JSON entry always has spiderName, and a text entry
// has it only if showName is true.
func (s logSink) newHandler(spiderName string, showName bool) slog.Handler {
	attrs := []slog.Attr{slog.String("spider", spiderName)}
	if s.isJSON {
		return logs.NewJSONHandler(s, s.minLevel).WithAttrs(attrs)
	}
	if !showName {
		attrs = nil
	}
	return logs.NewTextHandler(s, s.minLevel, s.timeLayout, s.color).WithAttrs(attrs)
}

func (s logSink) close() {
	if s.file != nil {
		_ = s.file.Close() // the file is unbuffered, and no log remains for the error
	}
}

// logSummary writes s to sink. The reasons for a failure always reach stderr, whatever the log settings are.
func (p *program) logSummary(s *stats.Summary, sink logSink) {
	level := slog.LevelWarn
	if s.Exit == stats.ExitComplete {
		level = slog.LevelInfo
	}
	isLogged := s.Exit != stats.ExitUsage && sink.minLevel <= level
	switch {
	case isLogged && sink.isJSON:
		// *s has no String method, so it is logged as a JSON object.
		logger := slog.New(sink.newHandler(s.Spider, true))
		logger.Log(context.Background(), level, "summary", "outcome", s.Outcome(), "summary", *s)
	case isLogged:
		_, _ = io.WriteString(sink, s.FormatText(sink.color))
	}
	isOnStderr := isLogged && sink.file == nil
	if !isOnStderr && (s.Exit == stats.ExitFailed || s.Exit == stats.ExitUsage) {
		for _, problem := range s.Problems {
			p.printError(s.Spider, problem)
		}
	}
}

// printError writes message to stderr in the format of --log-format, regardless of the log level.
func (p *program) printError(spiderName, message string) {
	if p.flags.jsonLog {
		logger := slog.New(logs.NewJSONHandler(p.streams.stderr, slog.LevelError))
		logger.Error("failed", "spider", spiderName, "error", message)
		return
	}
	for line := range strings.SplitSeq(message, "\n") {
		_, _ = fmt.Fprintf(p.streams.stderr, "%s: %s\n", spiderName, terminal.EscapeControl(line))
	}
}

// reportFailure prints err, annotates it in GitHub Actions, and returns exit.
func (p *program) reportFailure(exit int, err error) int {
	p.printError(p.name, err.Error())
	if p.streams.actionsJob != nil {
		p.streams.actionsJob.AnnotateFailure(p.name, err.Error())
	}
	return exit
}
