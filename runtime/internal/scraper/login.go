package scraper

import (
	"context"
	"errors"
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxLoginRequests ends a login that loops, since its requests bypass the duplicate filter.
const maxLoginRequests = 100

var errLoginTooLarge = fmt.Errorf("a login may take at most %d requests", maxLoginRequests)

// LogIn runs one login into state. Its requests are sent in sequence, and never enter the frontier.
func (s *Scraper) LogIn(ctx context.Context, state *session.State, lock frontier.LeaseID) error {
	s.options.Log.Info("logging in", "session", state.Config.Name, "member", state.Number)
	step := s.newLoginStep(ctx, state, lock)
	step.download.Counts[stats.Logins]++
	result := s.options.Runner.RunLogin(ctx, s.findSession(state), state.Number, step.updateInput())
	if result.Err == nil && len(result.Requests) == 0 {
		return errors.New("`login` gave no request")
	}
	queue, err := step.submit(result, result.Err)
	if err != nil {
		return err
	}
	entryCount := len(queue)
	for index := 0; index < len(queue); index++ {
		if index == maxLoginRequests {
			return errLoginTooLarge
		}
		step := s.newLoginStep(ctx, state, lock)
		step.isEntry = index < entryCount
		next, err := step.submit(step.fetchAndRun(queue[index]))
		if err != nil {
			return fmt.Errorf("%s: %w", downloader.FormatLogURL(queue[index]), err)
		}
		queue = append(queue, next...)
	}
	return nil
}

// loginStep is one page of a login. It runs under its session's lock, so it must not wait for a
// parser slot or a final URL.
type loginStep struct {
	pageRun
	isEntry bool // the request is one of the session's `login` key
}

func (s *Scraper) newLoginStep(ctx context.Context, state *session.State, lock frontier.LeaseID) *loginStep {
	step := &loginStep{scraper: s, lease: lock}
	step.download = downloader.Download{
		Requester: step, Session: state, CacheMode: httpclient.SkipCache, Counts: stats.Counts{}, WaitContext: ctx,
	}
	step.input.Callbacks = step
	return step
}

func (l *loginStep) fetchAndRun(req *request.Request) (*spider.Result, error) {
	defer l.download.ReleaseResponse()
	l.setRequest(req)
	if err := l.scraper.options.Downloader.Fetch(&l.download); err != nil {
		return nil, err
	}
	if response := l.download.Response; l.isEntry {
		requested, _ := weburl.Parse(req.URL) // it was validated when the request was made
		l.download.Session.AddLoginURL(requested, response.URL, response.Body)
	}
	return l.runPage("")
}

// submit commits the step's counts and, unless err is set, its items. It returns the next requests and err.
func (l *loginStep) submit(result *spider.Result, err error) ([]*request.Request, error) {
	entry := &committer.Entry{Counters: l.download.Counts}
	if err == nil {
		l.takeResult(entry, result)
	}
	next := entry.NewRequests
	entry.NewRequests = nil
	l.scraper.options.Committer.SubmitUnbounded(entry)
	return next, err
}

func (*loginStep) AdmitRequest(*request.Request) bool                { return true }
func (*loginStep) RunBlocking(operation func())                      { operation() }
func (*loginStep) FlushResult(context.Context, *spider.Result) error { return errLoginTooLarge }
func (*loginStep) IsSessionExpired(*downloader.Download) bool        { return false }

// CheckRedirectHost allows every host, because a login may pass through an identity provider.
func (*loginStep) CheckRedirectHost(*downloader.Download, string) error { return nil }
