package cli

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/monitor/metrics"
	"github.com/spidergen/spidergen/runtime/internal/monitor/progress"
	"github.com/spidergen/spidergen/runtime/internal/monitor/report"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
)

// monitor collects the progress of concurrent crawls for the progress display, --metrics, --report and
// the GitHub Actions job summary.
type monitor struct {
	display       *terminal.Screen // nil if there is no progress display
	needsProgress bool             // by any of the four consumers
	needsSamples  bool             // of items and log entries, by the report or the job summary

	mu     sync.Mutex
	crawls []report.Crawl // Summary is nil until the crawl has started
	rows   []progress.Row
}

// metricsSource provides the data of --metrics across the cycles of --every.
type metricsSource struct {
	url     string                  // empty without --metrics
	monitor atomic.Pointer[monitor] // of the current or most recent cycle

	mu       sync.Mutex
	schedule metrics.Schedule
}

func (s *metricsSource) takeSnapshot() metrics.Snapshot {
	return metrics.Snapshot{Summaries: s.getSummaries()}
}

func (s *metricsSource) updateSchedule(change func(*metrics.Schedule)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.schedule)
}

func (s *metricsSource) getSchedule() metrics.Schedule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.schedule
}

func (s *metricsSource) getSummaries() []*stats.Summary {
	if m := s.monitor.Load(); m != nil {
		return m.getSummaries()
	}
	return nil
}

func (p *program) newMonitor() *monitor {
	f := p.flags
	m := &monitor{needsSamples: f.reportPath != "" || p.streams.actionsJob != nil}
	if !f.noProgress && !f.noLog && !f.jsonLog {
		m.display = p.streams.screen
	}
	m.needsProgress = m.display != nil || m.needsSamples || f.metricsAddress != ""
	return m
}

// addCrawler subscribes to the progress of crawler, and makes it log to logHandler.
func (m *monitor) addCrawler(crawler *engine.Crawler, logHandler slog.Handler) {
	index := len(m.crawls)
	recorder := report.NewRecorder(crawler.Redact)
	m.crawls = append(m.crawls, report.Crawl{Recorder: recorder})
	m.rows = append(m.rows, progress.Row{Name: crawler.Name()})
	var watcher engine.Watcher
	if m.needsProgress {
		watcher.OnProgress = func(s *stats.Summary, snapshot progress.Snapshot) {
			recorder.RecordProgress(s)
			m.updateCrawl(index, s, progress.Row{Name: s.Spider, Snapshot: snapshot})
		}
	}
	if m.needsSamples {
		watcher.Item = recorder.RecordItem
		logHandler = slog.NewMultiHandler(logHandler, recorder.LogHandler())
	}
	crawler.Watch(watcher)
	crawler.SetLog(slog.New(logHandler))
}

// recordFinalSummary stores the result of the crawler at index.
func (m *monitor) recordFinalSummary(index int, s *stats.Summary) {
	totals := new(progress.Meter).Update(s)
	m.updateCrawl(index, s, progress.Row{Name: s.Spider, Snapshot: totals, Outcome: s.Outcome(), Exit: s.Exit})
}

func (m *monitor) updateCrawl(index int, s *stats.Summary, row progress.Row) {
	m.mu.Lock()
	m.crawls[index].Summary = s
	m.rows[index] = row
	m.mu.Unlock()
	if m.display != nil {
		m.display.DrawStatus(func(width, height int) []string {
			m.mu.Lock()
			defer m.mu.Unlock()
			return progress.FormatRows(m.rows, width, height, m.display.ColorMode)
		})
	}
}

// getSummaries returns the latest summary of each crawl that has started.
func (m *monitor) getSummaries() (summaries []*stats.Summary) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.crawls {
		if c.Summary != nil {
			summaries = append(summaries, c.Summary)
		}
	}
	return summaries
}
