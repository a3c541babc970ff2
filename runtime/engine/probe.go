package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// Fetcher downloads a request, and calls handle in place of its page. It is for the spidergen command.
type Fetcher func(req *request.Request, handle func(*spider.Input) *spider.Result) error

var errProbeDone = errors.New("the probe has ended")

// Probe calls probe in place of the scheduler. Its requests are sent as a crawl would send them, with
// logins, redirects, retries and robots.txt. It is for the spidergen command.
func (c *Crawler) Probe(ctx context.Context, probe func(Fetcher) error) error {
	// Ending with an error keeps the run from evaluating `expect` and publishing outputs.
	_, err := c.execute(ctx, func(fetch Fetcher) error { return cmp.Or(probe(fetch), errProbeDone) })
	if errors.Is(err, errProbeDone) {
		return nil
	}
	return err
}

func (r *run) fetchForProbe(req *request.Request, handle func(*spider.Input) *spider.Result) error {
	job := scheduler.Job{Request: req, Reservation: r.stages.limiter.Reserve(req.Host()), RecordsChangedAt: time.Now()}
	return r.stages.scraper.Probe(job, handle)
}
