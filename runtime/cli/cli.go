// Package cli is the command line of a generated crawler: flags, signals, the log, the final summary
// and the exit status.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/metrics"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/scrape"
)

// Backend is a component that a crawler links only when it needs it: the variable Backend of the
// package browser, of the package redis, or of a package under output.
type Backend interface {
	// BackendName returns the name that `spidergen build --with` takes.
	BackendName() string
}

// Main runs one spider with the process's command line, and exits.
func Main(def *scrape.Definition, backends ...Backend) {
	p := &program{name: def.Name, defs: []*scrape.Definition{def}, backends: backends}
	p.runAndExit()
}

// MainOfMany lists the spiders, or concurrently runs those that the command line names, and exits.
func MainOfMany(defs []*scrape.Definition, backends ...Backend) {
	p := &program{name: "spiders", isMultiSpider: true, defs: defs, backends: backends}
	p.serve = p.serveSpiders
	p.runAndExit()
}

// program is one invocation of a crawler binary.
type program struct {
	name          string
	isMultiSpider bool
	defs          []*scrape.Definition
	backends      []Backend
	// serve is set only by MainOfMany, so that a single crawler does not link the command.
	serve func() int
	// isService is set for each spider of serve. lastStartTime is that of its last finished crawl, if any.
	isService     bool
	lastStartTime time.Time

	processStdout, processStderr io.Writer
	interrupts                   <-chan os.Signal

	// Set by run:
	flags   *flags
	streams streams
	metrics metricsSource
}

func (p *program) runAndExit() {
	configureGC()
	// A write to a closed stdout then returns an error, so that the other outputs are closed properly.
	signal.Ignore(syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	p.interrupts = interrupts
	p.processStdout, p.processStderr = os.Stdout, os.Stderr
	os.Exit(p.run(os.Args[1:]))
}

// run executes the command line args, and returns the exit status.
func (p *program) run(args []string) int {
	p.flags = newFlags(p.isMultiSpider)
	p.streams.open(p.processStdout, p.processStderr)
	defer p.streams.close()
	if err := p.flags.parse(args); err != nil {
		return p.reportFailure(stats.ExitUsage, fmt.Errorf("%w (--help lists the flags)", err))
	}

	isServeCommand := p.serve != nil && p.flags.Arg(0) == "serve"
	if (p.isHistoryCommand() || isServeCommand) && p.flags.help {
		return p.printText(p.formatHelp(nil))
	}
	if p.isHistoryCommand() {
		return p.printHistory()
	}
	if p.flags.json {
		return p.reportFailure(stats.ExitUsage, errors.New("--json is for history; for items, use -O FILE.json"))
	}
	if isServeCommand {
		return p.serve()
	}

	defs := p.defs
	if p.isMultiSpider {
		if len(args) == 0 || slices.Equal(p.flags.Args(), []string{"list"}) {
			return p.printText(formatSpiderList(defs))
		}
		var err error
		defs, err = selectSpiders(defs, p.flags.Args(), p.flags.all)
		if err != nil {
			return p.reportFailure(stats.ExitUsage, err)
		}
	}
	switch {
	case p.flags.help:
		return p.printText(p.formatHelp(defs))
	case len(defs) == 0:
		return p.reportFailure(stats.ExitUsage, errors.New("no spider selected: expected spider names or --all"))
	case !p.isMultiSpider && p.flags.NArg() > 0:
		// The argument is omitted, because it may be a secret.
		err := errors.New("unexpected argument: a crawler takes only flags; pass a param as -a name=value")
		return p.reportFailure(stats.ExitUsage, err)
	}
	return p.runSpiders(defs)
}

// runSpiders crawls once or on the schedule of --every, and returns the exit status.
func (p *program) runSpiders(defs []*scrape.Definition) int {
	crawlers, err := p.createCrawlers(p.flags.options, defs)
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	if p.flags.dryRun {
		return p.runCrawlers(crawlers)
	}
	if p.flags.metricsAddress != "" {
		listener, err := metrics.Serve(p.flags.metricsAddress, p.metrics.takeSnapshot)
		if err != nil {
			return p.reportFailure(stats.ExitUsage, fmt.Errorf("--metrics: %w", err))
		}
		defer func() { _ = listener.Close() }()
		p.metrics.url = "http://" + listener.Addr().String() + "/metrics"
	}
	if p.flags.schedule != nil {
		return p.runSchedule(crawlers, defs)
	}
	return p.runCrawlers(crawlers)
}

// printText writes text to stdout, and returns the exit status.
func (p *program) printText(text string) int {
	if _, err := io.WriteString(p.streams.stdout, text); err != nil {
		return p.reportFailure(stats.ExitFailed, err)
	}
	return stats.ExitComplete
}
