// Package scraper takes each leased request to its commit: it has the downloader fetch it, runs the
// generated page function and the pipeline on the response, and submits the result to the committer.
//
// A worker holds its reservation, then the lock of its final URL, then a parser slot. It holds the
// other resources only inside a download: its session's lock, the lock of a robots.txt that is being
// loaded, and a host slot. No holder of those three waits for a final URL or a parser slot, so a
// running page can download a file. It gives up its parser slot for that, and while it waits for the
// committer. It gives up everything while it waits for room in the frontier.
package scraper

import (
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/keylock"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/settings"
)

// Downloader is the part of [downloader.Downloader] that a Scraper uses.
type Downloader interface {
	Fetch(download *downloader.Download) error
	WaitForRetry(download *downloader.Download, cause error) error
}

// Committer is the part of [committer.Committer] that a Scraper uses.
type Committer interface {
	Submit(entry *committer.Entry)
	SubmitUnbounded(entry *committer.Entry)
}

// Options are the dependencies of a Scraper.
type Options struct {
	Settings  *settings.Settings
	Log       *slog.Logger
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier
	Runner    *spider.Runner
	Scope     *scheduler.Scope
	Tasks     scheduler.TaskTables
	Sessions  *session.Pool
	// IsResumable is set if a page may run again after parts of it were committed.
	IsResumable bool
	Downloader  Downloader
	Committer   Committer
	// URLPatterns, which may be nil, counts the URL of each page.
	URLPatterns *stats.PatternCounter
	// ParserCount is the number of pages that may use the CPU at once.
	ParserCount int
}

// Scraper is safe for concurrent use.
type Scraper struct {
	options     Options
	filter      RequestFilter // each page gets a copy
	parserSlots parserSlots
	pageCount   atomic.Int64 // for closespider_pagecount
	// finalURLLocks makes requests that end at one URL run in sequence. If the first page fails, as a
	// block page does, the next request is then not taken for its duplicate.
	finalURLLocks keylock.Map[request.Fingerprint]
	offsiteHosts  boundedNames
}

// New returns a scraper.
func New(options Options) *Scraper {
	return &Scraper{
		options: options,
		filter: RequestFilter{
			Settings:    options.Settings,
			AllowsHost:  options.Scope.Allows,
			IsDuplicate: options.Frontier.IsKnownDuplicate,
		},
		parserSlots: newParserSlots(options.ParserCount),
	}
}

// Process handles a leased request, and submits an entry that ends its lease.
func (s *Scraper) Process(job scheduler.Job) {
	worker := s.newWorker(job)
	defer worker.close()
	worker.processRequest()
}

// ListSessionConfigs returns the sessions of a spider in the form that [session.Pool] takes.
func ListSessionConfigs(sessions []spider.Session) []session.Config {
	configs := make([]session.Config, len(sessions))
	for index, s := range sessions {
		configs[index] = session.Config{
			At:          s.At,
			Name:        s.Name,
			HasLogin:    s.Login != nil,
			MaxAttempts: s.Attempts,
			Size:        s.Pool,
			Accounts:    s.Accounts,
		}
	}
	return configs
}

// findSession returns the spec's entry for the state of a named session.
func (s *Scraper) findSession(state *session.State) *spider.Session {
	sessions := s.options.Runner.Spider.Sessions
	return &sessions[slices.IndexFunc(sessions, func(entry spider.Session) bool { return entry.Name == state.Config.Name })]
}
