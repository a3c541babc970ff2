package scheduler

import (
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

const (
	scopeRecordPrefix = "scope/"
	// maxScannedSeeds bounds the time that a link waits for scanSeedHosts, to a few seconds.
	maxScannedSeeds = 2_000_000
)

// ScopeOptions are the dependencies of a Scope.
type ScopeOptions struct {
	Log       *slog.Logger
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier
	Runner    *spider.Runner
	// IsPersistent shares added hosts with later runs and other workers.
	IsPersistent bool
}

// Scope is the set of hosts that a running crawl may reach. Without allowed_domains it is the hosts
// of all start requests, including those that are not queued yet. It is safe for concurrent use.
type Scope struct {
	options          ScopeOptions
	hosts            *scope.Scope
	scanOnce         sync.Once
	areSeedsComplete atomic.Bool
}

// NewScope returns the scope of the runner's spider.
func NewScope(options ScopeOptions) *Scope {
	s := &Scope{options: options, hosts: options.Runner.NewScope()}
	if options.IsPersistent {
		s.hosts.IsStored = s.isDomainStored
	}
	return s
}

// Allows reports whether links and redirects may lead to hostName, which has no port.
func (s *Scope) Allows(hostName string) bool {
	isComplete := s.areSeedsComplete.Load() || s.options.Runner.Spider.AllowedDomains != nil
	if isAllowed := s.hosts.Allows(hostName); isAllowed || isComplete {
		return isAllowed
	}
	s.scanOnce.Do(s.scanSeedHosts)
	return s.hosts.Allows(hostName)
}

// AddRequestHost is AddHost for the host of req.
func (s *Scope) AddRequestHost(records []frontier.Record, req *request.Request) []frontier.Record {
	return s.AddHost(records, scope.StripPort(req.Host()))
}

// AddHost adds hostName, which has no port. It appends to records what must be committed for that.
func (s *Scope) AddHost(records []frontier.Record, hostName string) []frontier.Record {
	if domain, isNew := s.hosts.AddHost(hostName); isNew && s.options.IsPersistent {
		return append(records, frontier.Record{Name: scopeRecordPrefix + domain, Value: []byte{1}})
	}
	return records
}

func (s *Scope) markSeedsComplete() { s.areSeedsComplete.Store(true) }

func (s *Scope) isDomainStored(domain string) bool {
	record, err := s.options.Frontier.GetRecord(s.options.Lifecycle.Context(), scopeRecordPrefix+domain)
	return !s.options.Lifecycle.AbortOnError(err) && record.Value != nil
}

// scanSeedHosts generates the start requests a second time, only to find their hosts. Few crawls need it.
func (s *Scope) scanSeedHosts() {
	ctx := s.options.Lifecycle.InFlightContext()
	seedCount := 0
	for req, err := range StartRequests(ctx, s.options.Runner, true) {
		seedCount++
		if seedCount > maxScannedSeeds {
			err = fmt.Errorf("there are more than %d", maxScannedSeeds)
		}
		if err == nil {
			s.hosts.AddPendingHost(scope.StripPort(req.Host()))
			continue
		}
		if ctx.Err() == nil {
			s.options.Log.Warn(
				"cannot list all start requests in advance, so links to the hosts of later ones are dropped: set allowed_domains",
				"reason", err,
			)
		}
		return
	}
}
