package scraper

import (
	"cmp"
	"context"
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// Probe downloads the job's request as a crawl would, and calls handle in place of its page. It
// keeps the session updates that handle returns, and commits nothing. If the request fails, the
// input has a Failure; an error means that the run cannot continue.
func (s *Scraper) Probe(job scheduler.Job, handle func(*spider.Input) *spider.Result) error {
	worker := s.newWorker(job)
	defer worker.close()
	s.options.Scope.AddRequestHost(nil, job.Request)
	if err := worker.loadSession(); err != nil {
		return err
	}
	err := s.options.Downloader.Fetch(&worker.download)
	if errors.Is(err, lifecycle.ErrStopped) {
		return cmp.Or(context.Cause(s.options.Lifecycle.DispatchContext()), err)
	}
	input := worker.updateInput()
	if err != nil {
		input.Failure = s.options.Runner.Secrets.Redact(err.Error())
	}
	worker.download.Session.Keep(handle(input).SessionUpdates)
	return nil
}
