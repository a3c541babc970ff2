package cli

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/monitor/metrics"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/schedule"
)

// maxClockSkew is the tolerated difference between the clocks of a worker and of Redis: half of cron's resolution.
const maxClockSkew = 30 * time.Second

// computeFirstCycle returns the due time of the first cycle, which is a crawl that --every starts. A distributed
// crawl that started at or after joinSince counts as that cycle.
func computeFirstCycle(s schedule.Schedule, crawlers []*engine.Crawler) (due, joinSince time.Time) {
	now := time.Now()
	if s.Interval > 0 {
		return now, now.Add(-s.Interval)
	}
	for _, crawler := range crawlers {
		if crawler.HasUnfinishedCrawl(context.Background()) {
			return now, time.Unix(1, 0) // any start time; the zero Time would mean "not set"
		}
	}
	due = s.Next(now)
	return due, due.Add(-maxClockSkew)
}

// computeNextDue returns the due time of the cycle after one that started at startTime, and that this
// process joined at joinTime. Intervals count from startTime, so that all workers of a distributed crawl agree.
func computeNextDue(s schedule.Schedule, startTime, joinTime time.Time) time.Time {
	if s.Interval == 0 {
		return s.Next(joinTime)
	}
	missedCount := max(0, joinTime.Sub(startTime)/s.Interval)
	return startTime.Add((missedCount + 1) * s.Interval)
}

// runSchedule runs cycles until an interrupt or a usage error, and returns the exit status. crawlers only
// provide the log settings and the stored state: each cycle creates new ones from defs.
func (p *program) runSchedule(crawlers []*engine.Crawler, defs []*scrape.Definition) int {
	p.streams.close()
	sink, err := p.openLogSink(crawlers[0].Settings())
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	defer sink.close()
	logger := slog.New(sink.newHandler(p.name, p.isService))
	interrupted := p.forwardInterrupts()

	due, joinSince := computeFirstCycle(*p.flags.schedule, crawlers)
	due = p.delayFirstCycle(due)
	options := p.flags.options
	options.NewCycle = true
	options.Since = joinSince
	for {
		p.metrics.updateSchedule(func(s *metrics.Schedule) { s.NextDue = due })
		if time.Until(due) > 0 {
			logger.Info("waiting for the next cycle", "due", due.Local().Format(time.RFC3339))
		}
		if !sleepUntil(due, interrupted) {
			return stats.ExitInterrupted
		}
		joinTime := time.Now()
		p.metrics.updateSchedule(func(s *metrics.Schedule) { s.NextDue = time.Time{} })
		exit := p.runCycle(options, defs)
		p.metrics.updateSchedule(func(s *metrics.Schedule) {
			s.LastRun = metrics.Run{Started: joinTime, Ended: time.Now(), Exit: exit}
			s.IsStopped = exit == stats.ExitUsage
		})
		if exit == stats.ExitUsage {
			return exit
		}
		summaries := p.metrics.getSummaries()
		compareStartTimes := func(a, b *stats.Summary) int { return a.Started.Compare(b.Started) }
		due = computeNextDue(*p.flags.schedule, slices.MinFunc(summaries, compareStartTimes).Started, joinTime)
		// Any distributed crawl that starts after this one is the next cycle.
		options.Since = slices.MaxFunc(summaries, compareStartTimes).Started.Add(time.Millisecond)
		options.RetryFailed, options.AcceptDrop, options.NewState = false, false, false
	}
}

// runCycle runs new crawlers with a new progress display, and returns the exit status.
func (p *program) runCycle(options engine.Options, defs []*scrape.Definition) int {
	p.streams.open(p.processStdout, p.processStderr)
	defer p.streams.close()
	crawlers, err := p.createCrawlers(options, defs)
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	return p.runCrawlers(crawlers)
}

// forwardInterrupts returns a channel that the first interrupt closes. The running cycle still receives
// the first two interrupts from p.interrupts.
func (p *program) forwardInterrupts() <-chan struct{} {
	source := p.interrupts
	forwarded := make(chan os.Signal, 2)
	p.interrupts = forwarded
	interrupted := make(chan struct{})
	go func() {
		first := <-source
		close(interrupted)
		forwarded <- first
		forwarded <- <-source
	}()
	return interrupted
}

// sleepUntil returns true at due, or false if interrupted is closed first. It reads the wall clock every
// minute, because timers do not advance while the machine is suspended.
func sleepUntil(due time.Time, interrupted <-chan struct{}) bool {
	for {
		select {
		case <-interrupted:
			return false
		default:
		}
		remaining := time.Until(due.Round(0)) // Round(0) strips the monotonic clock reading
		if remaining <= 0 {
			return true
		}
		select {
		case <-interrupted:
		case <-time.After(min(remaining, time.Minute)):
		}
	}
}
