package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/monitor/metrics"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/schedule"
)

const defaultServeAddress = "127.0.0.1:9410"

// scheduledSpider is a spider of the command serve. It has a program of its own, as if it ran with --every.
type scheduledSpider struct {
	program    *program
	crawlers   []*engine.Crawler
	interrupts chan os.Signal
}

// serveSpiders runs each spider on its own schedule until an interrupt, and returns the exit status.
func (p *program) serveSpiders() int {
	spiders, err := p.createScheduledSpiders(p.flags.Args()[1:])
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	sink, err := p.openLogSink(spiders[0].crawlers[0].Settings())
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	defer sink.close()
	listener, err := metrics.Serve(p.flags.metricsAddress, func() (snapshot metrics.Snapshot) {
		for _, spider := range spiders {
			snapshot.Summaries = append(snapshot.Summaries, spider.program.metrics.getSummaries()...)
			snapshot.Schedules = append(snapshot.Schedules, spider.program.metrics.getSchedule())
		}
		return snapshot
	})
	if err != nil {
		return p.reportFailure(stats.ExitUsage, fmt.Errorf("--metrics: %w", err))
	}
	defer func() { _ = listener.Close() }()
	slog.New(sink.newHandler(p.name, false)).Info("serving metrics and /healthz",
		"url", "http://"+listener.Addr().String()+"/metrics", "spiders", len(spiders))

	exits := make(chan int)
	for _, spider := range spiders {
		go func() { exits <- spider.program.runSchedule(spider.crawlers, spider.program.defs) }()
	}
	// An interrupt is how a service ends, so it is no failure.
	exit := stats.ExitComplete
	for runningCount := len(spiders); runningCount > 0; {
		select {
		case interrupt := <-p.interrupts:
			for _, spider := range spiders {
				select {
				case spider.interrupts <- interrupt:
				default: // it has both interrupts that it reads
				}
			}
		case spiderExit := <-exits:
			runningCount--
			if spiderExit != stats.ExitInterrupted {
				exit = stats.MergeExitStatus(exit, spiderExit)
			}
		}
	}
	return exit
}

// createScheduledSpiders validates all spiders, so that none starts unless all can.
func (p *program) createScheduledSpiders(names []string) (spiders []scheduledSpider, err error) {
	for _, name := range []string{"every", "dry-run", "stats", "report"} {
		if p.flags.Changed(name) {
			return nil, fmt.Errorf("--%s cannot be used with serve", name)
		}
	}
	defs, err := selectSpiders(p.defs, names, len(names) == 0)
	if err != nil {
		return nil, err
	}
	hasNoSchedule := func(def *scrape.Definition) bool { return def.Schedule == "" }
	if index := slices.IndexFunc(defs, hasNoSchedule); index >= 0 && len(names) > 0 {
		return nil, fmt.Errorf("the spec of %s has no schedule", defs[index].Name)
	}
	defs = slices.DeleteFunc(slices.Clone(defs), hasNoSchedule)
	if len(defs) == 0 {
		return nil, errors.New(`no spec has a schedule: add one, such as schedule: "0 6 * * *"`)
	}
	if err := checkSharedOptions(p.flags.options, defs); err != nil {
		return nil, err
	}
	if p.flags.metricsAddress == "" {
		p.flags.metricsAddress = defaultServeAddress
	}
	var streamMutex sync.Mutex
	for _, def := range defs {
		spider, spiderErr := p.createScheduledSpider(def, &streamMutex)
		spiders, err = append(spiders, spider), errors.Join(err, spiderErr)
	}
	return spiders, err
}

func (p *program) createScheduledSpider(def *scrape.Definition, streamMutex *sync.Mutex) (scheduledSpider, error) {
	spiderSchedule, err := schedule.Parse(def.Schedule)
	if err != nil {
		return scheduledSpider{}, fmt.Errorf("%s: %w", def.Name, err)
	}
	spiderFlags := *p.flags
	spiderFlags.schedule = &spiderSchedule
	spiderFlags.options.Params = filterParams(p.flags.options.Params, def)
	interrupts := make(chan os.Signal, 2)
	child := &program{
		name: def.Name, isMultiSpider: true, isService: true, defs: []*scrape.Definition{def}, backends: p.backends,
		processStdout: &lineWriter{mu: streamMutex, out: p.streams.stdout},
		processStderr: &lineWriter{mu: streamMutex, out: p.streams.stderr},
		interrupts:    interrupts, flags: &spiderFlags,
	}
	child.streams.open(child.processStdout, child.processStderr)
	crawlers, err := child.createCrawlers(spiderFlags.options, child.defs)
	if err != nil {
		return scheduledSpider{}, err
	}
	status := metrics.Schedule{Spider: def.Name}
	// Without a readable state there is no last run. The first crawl reports an unreadable one.
	if runs, _ := child.listRuns(def); len(runs) > 0 {
		last := runs[len(runs)-1]
		status.LastRun = metrics.Run{Started: last.Started, Ended: last.Ended, Exit: last.Exit}
		if !crawlers[0].HasUnfinishedCrawl(context.Background()) {
			child.lastStartTime = last.Started
		}
	}
	child.metrics.updateSchedule(func(s *metrics.Schedule) { *s = status })
	return scheduledSpider{child, crawlers, interrupts}, nil
}

// delayFirstCycle keeps a restart of the service from repeating a crawl whose interval has not passed.
func (p *program) delayFirstCycle(due time.Time) time.Time {
	if next := p.lastStartTime.Add(p.flags.schedule.Interval); next.After(due) {
		return next
	}
	return due
}
