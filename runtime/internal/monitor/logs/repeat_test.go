package logs

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestRepeatedWarningIsCounted(t *testing.T) {
	for level, expectedCount := range map[slog.Level]int{slog.LevelInfo: maxPrintedRepeats + 1, slog.LevelDebug: 1500} {
		var output strings.Builder
		limiter := NewRepeatLimiter(slog.NewTextHandler(&output, &slog.HandlerOptions{Level: level}))
		log := slog.New(limiter)
		for index := range 1500 {
			log.Warn("field error", "at", "s.yaml:4", "index", index)
			log.Error("gave up", "index", index)
		}
		log.Warn("field error", "at", "s.yaml:5")
		limiter.LogTotals()

		text := output.String()
		assert.Equal(t, strings.Count(text, `msg="field error" at=s.yaml:4`), expectedCount, "repeated warnings")
		assert.Equal(t, strings.Count(text, "at=s.yaml:5"), 1, "warnings at another position")
		assert.Equal(t, strings.Count(text, "gave up"), 1500, "errors")
		assert.Equal(t, strings.Contains(text, "at=s.yaml:4 occurrences=1500"), level == slog.LevelInfo, "total")
	}
}
