package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/monitor/logs"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/scrape"
)

// createCrawlers returns a crawler for each of defs. It validates the params and settings of all of them,
// so that none starts unless all can.
func (p *program) createCrawlers(shared engine.Options, defs []*scrape.Definition) ([]*engine.Crawler, error) {
	if p.isMultiSpider {
		if err := checkSharedOptions(shared, defs); err != nil {
			return nil, err
		}
	}
	shared, err := p.addBackends(shared)
	if err != nil {
		return nil, err
	}
	var (
		crawlers    []*engine.Crawler
		errs        []error
		stdoutMutex sync.Mutex
	)
	for _, def := range defs {
		options := shared
		options.Stdout = p.streams.stdout
		options.Settings, err = p.locateJob(options.Settings, def.Name)
		if err != nil {
			return nil, err
		}
		if p.isMultiSpider {
			options.Params = filterParams(options.Params, def)
		}
		if len(defs) > 1 {
			options.Stdout = &lineWriter{mu: &stdoutMutex, out: p.streams.stdout}
		}
		crawler, err := engine.New(def, options)
		if err != nil && p.isMultiSpider {
			err = fmt.Errorf("%s: %w", def.Name, err)
		}
		if err == nil && (p.flags.reportPath != "" || crawler.Settings().LogLevel == "debug") {
			crawler.Settings().BrowserFailureDir = cmp.Or(crawler.Settings().BrowserFailureDir, "render-failures")
		}
		crawlers = append(crawlers, crawler)
		errs = append(errs, err)
	}
	return crawlers, errors.Join(errs...)
}

// addBackends returns options with the backends that the program links.
func (p *program) addBackends(options engine.Options) (engine.Options, error) {
	for _, backend := range p.backends {
		switch backend := backend.(type) {
		case output.Backend:
			options.Backends = append(options.Backends, backend)
		case httpclient.Browser:
			options.Browser = backend
		default:
			return options, fmt.Errorf("unsupported backend type %T: expected an output.Backend or browser.Backend", backend)
		}
	}
	return options, nil
}

// runCrawlers runs crawlers concurrently, reports their results, and returns the exit status.
func (p *program) runCrawlers(crawlers []*engine.Crawler) int {
	m := p.newMonitor()
	sinks := make([]logSink, len(crawlers))
	for i, crawler := range crawlers {
		sink, err := p.openLogSink(crawler.Settings())
		if err != nil {
			return p.reportFailure(stats.ExitUsage, err)
		}
		defer sink.close()
		sink.limiter = logs.NewRepeatLimiter(sink.newHandler(crawler.Name(), len(crawlers) > 1 || p.isService))
		sinks[i] = sink
		m.addCrawler(crawler, sink.limiter)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go handleInterrupts(ctx, cancel, p.interrupts, crawlers, !p.flags.dryRun)
	if p.flags.dryRun {
		return p.printStartRequests(ctx, crawlers)
	}

	if p.flags.reportPath != "" {
		if err := checkWritable(p.flags.reportPath); err != nil {
			return p.reportFailure(stats.ExitUsage, fmt.Errorf("--report: %w", err))
		}
	}
	previousMonitor := p.metrics.monitor.Swap(m)
	if previousMonitor == nil && p.metrics.url != "" {
		slog.New(sinks[0].newHandler(p.name, false)).Info("serving metrics", "url", p.metrics.url)
	}
	var running sync.WaitGroup
	for i, crawler := range crawlers {
		running.Go(func() {
			summary, _ := crawler.Run(ctx) // the summary includes the error
			m.recordFinalSummary(i, summary)
		})
	}
	running.Wait()
	p.streams.close()

	exit := stats.ExitComplete
	summaries := m.getSummaries()
	for i, summary := range summaries {
		sinks[i].limiter.LogTotals()
		p.logSummary(summary, sinks[i])
		exit = stats.MergeExitStatus(exit, summary.Exit)
	}
	if len(summaries) > 1 && !p.flags.jsonLog && sinks[0].minLevel <= slog.LevelInfo {
		_, _ = io.WriteString(sinks[0], "\n"+formatTable(summaries, (*stats.Summary).FormatTableRow))
	}
	return stats.MergeExitStatus(exit, p.writeResultFiles(m))
}

// handleInterrupts calls cancel at an interrupt. With drainFirst, the first interrupt only drains crawlers,
// and the second one cancels. It returns when ctx is done.
func handleInterrupts(
	ctx context.Context, cancel func(), interrupts <-chan os.Signal, crawlers []*engine.Crawler, drainFirst bool,
) {
	waitForInterrupt := func() bool {
		select {
		case <-interrupts:
			return true
		case <-ctx.Done():
			return false
		}
	}
	if drainFirst {
		if !waitForInterrupt() {
			return
		}
		for _, crawler := range crawlers {
			crawler.Drain()
		}
	}
	if waitForInterrupt() {
		cancel()
		signal.Reset(os.Interrupt, syscall.SIGTERM) // the next signal kills the process, in case a hook never returns
	}
}

// printStartRequests implements --dry-run, and returns the exit status.
func (p *program) printStartRequests(ctx context.Context, crawlers []*engine.Crawler) int {
	for _, crawler := range crawlers {
		err := crawler.DryRun(ctx, p.streams.stdout)
		if ctx.Err() != nil {
			return stats.ExitInterrupted
		}
		if err != nil {
			return p.reportFailure(stats.ExitFailed, err)
		}
	}
	return stats.ExitComplete
}
