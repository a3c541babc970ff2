package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/tool/schedule"
)

func TestComputeNextDue(t *testing.T) {
	startTime := time.Date(2024, 3, 8, 6, 30, 0, 0, time.UTC) // a Friday
	for _, tt := range []struct {
		text       string
		joinOffset time.Duration
		expected   string
	}{
		{"1h", 0, "Fri 07:30"},
		{"1h", -time.Second, "Fri 07:30"},
		{"@every 1h", 150 * time.Minute, "Fri 09:30"},
		{"TZ=UTC 30 6 * * 1-5", 0, "Mon 06:30"},
		{"TZ=Asia/Tokyo @daily", 0, "Fri 15:00"},
	} {
		s, err := schedule.Parse(tt.text)
		requireNoError(t, err)
		due := computeNextDue(s, startTime, startTime.Add(tt.joinOffset)).UTC().Format("Mon 15:04")
		if due != tt.expected {
			t.Errorf("%s: due at %s, expected %s", tt.text, due, tt.expected)
		}
	}
}

func TestSleepUntil(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupted := make(chan struct{})
		due := time.Now().Add(150 * time.Second)
		if !sleepUntil(due, interrupted) || !time.Now().Equal(due) {
			t.Errorf("returned at %v, expected true at %v", time.Now(), due)
		}
		time.AfterFunc(time.Second, func() { close(interrupted) })
		if sleepUntil(due.Add(time.Hour), interrupted) || time.Since(due) != time.Second {
			t.Errorf("returned after %v, expected false at the interrupt after 1s", time.Since(due))
		}
		if sleepUntil(due, interrupted) {
			t.Error("returned true for a past time, expected the interrupt to take precedence")
		}
	})
}

func TestScheduleContinuesAfterFailedCycles(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	for _, tt := range []struct {
		schedule   string
		cycleCount int  // to wait for
		isExact    bool // no further cycle is due during the test
	}{
		{"20ms", 3, false},
		{"1h", 1, true},
		{"0 0 1 1 *", 0, true},
	} {
		p, _, stderr := newTestProgram(multiSpider)
		interrupts := make(chan os.Signal)
		p.interrupts = interrupts
		exits := make(chan int)
		// The output cannot be created, so each cycle fails before its crawl starts.
		args := []string{"run", "good", "bad", "-a", "base=" + site.URL, "-O", os.DevNull + "/%(name)s.jsonl"}
		go func() { exits <- p.run(append(args, "--every", tt.schedule)) }()
		stderr.waitForText(t, "good: failed", tt.cycleCount)
		stderr.waitForText(t, "bad: failed", tt.cycleCount)
		if tt.isExact {
			stderr.waitForText(t, "next cycle", 1)
		}
		interrupts <- os.Interrupt

		if exit := <-exits; exit != stats.ExitInterrupted {
			t.Errorf("%s: exit %d, expected %d\n%s", tt.schedule, exit, stats.ExitInterrupted, stderr)
		}
		if cycleCount := strings.Count(stderr.String(), "bad: failed"); tt.isExact && cycleCount != tt.cycleCount {
			t.Errorf("%s: %d cycles, expected %d", tt.schedule, cycleCount, tt.cycleCount)
		}
	}
}
