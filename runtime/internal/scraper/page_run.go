package scraper

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// The reasons why a page fails. They are part of counter names.
const (
	reasonPageFailed  = "page_failed"
	reasonBlockPage   = "block_page"
	reasonNotDocument = "not_a_document"
)

// pageRun is what a requestWorker and a loginStep have in common: one download, and the page that
// handles its response.
type pageRun struct {
	scraper  *Scraper
	lease    frontier.LeaseID
	download downloader.Download
	input    spider.Input

	claimedKeys []frontier.Key // of items that are not yet with the committer
	countsMu    sync.Mutex     // guards download.Counts against concurrent file downloads
}

// setRequest sets the request to download, and the policy for its page.
func (p *pageRun) setRequest(req *request.Request) {
	p.download.Request = req
	p.download.Policy = downloader.Policy{AllowErrorStatuses: true, FollowMetaRefresh: true}
	if handler := p.scraper.options.Runner.FindHandler(req.Page); handler != nil {
		p.download.Policy.SpoolBody = handler.Streams
		p.download.Policy.SkipBinary = req.Kind == request.KindLink && !handler.AcceptsAnyContent
	}
}

// updateInput returns the spider's view of the download as it is now.
func (p *pageRun) updateInput() *spider.Input {
	if p.input.Response != p.download.Response { // drop the document that was parsed from the previous one
		p.input = spider.Input{Callbacks: p.input.Callbacks}
	}
	fillInput(&p.input, &p.download)
	return &p.input
}

func fillInput(input *spider.Input, download *downloader.Download) {
	input.Request, input.Response = download.Request, download.Response
	input.Jar, input.Account, input.SessionData = download.Session.Jar, download.Session.Account, download.Session.Kept()
}

// runPage runs the request's page or, if failureText is not empty, its on_error page. The error is
// [lifecycle.ErrStopped], or a [*downloader.Failure] that comes with the result.
func (p *pageRun) runPage(failureText string) (*spider.Result, error) {
	ctx := p.scraper.options.Lifecycle.InFlightContext()
	input := p.updateInput()
	input.Failure = failureText
	result := p.scraper.options.Runner.HandleResponse(ctx, input)
	switch {
	case ctx.Err() != nil, errors.Is(result.Err, lifecycle.ErrStopped):
		return nil, lifecycle.ErrStopped
	case errors.Is(result.Err, spider.ErrStorage):
		p.scraper.options.Lifecycle.AbortOnError(result.Err)
		return nil, lifecycle.ErrStopped
	case errors.Is(result.Err, spider.ErrNoRows):
		return result, downloader.NewFailure(losses.CauseNoRows, "%w", result.Err)
	case errors.Is(result.Err, spider.ErrBlockPage):
		return result, downloader.NewFailure(reasonBlockPage, "%w", result.Err)
	case errors.Is(result.Err, spider.ErrNotDocument):
		return result, downloader.NewFailure(reasonNotDocument, "%w", result.Err)
	case result.Err != nil:
		return result, downloader.NewFailure(reasonPageFailed, "%w", result.Err)
	}
	return result, nil
}

// takeResult applies a result's counts and session updates, and moves the rest into entry, so
// that the page cannot read what the committer owns.
func (p *pageRun) takeResult(entry *committer.Entry, result *spider.Result) {
	scheduler.AddEventCounts(p.download.Counts, result)
	p.download.Session.Keep(result.SessionUpdates)
	entry.ItemRows, entry.Items, entry.IncrementalKeys = result.Rows, result.Items, result.IncrementalKeys
	if len(result.Rows) > 0 {
		entry.URL = downloader.FormatLogURL(p.download.Request)
	}
	entry.NewRequests, entry.ReleasedKeys = result.Requests, result.ReleasedKeys
	entry.Journal, entry.RowJournals = result.Journal, result.RowJournals
	*result = spider.Result{}
}

// BuildSessionHeaders implements [downloader.Requester].
func (p *pageRun) BuildSessionHeaders(download *downloader.Download) ([]request.Pair, error) {
	s := p.scraper
	return s.options.Runner.BuildSessionHeaders(
		s.options.Lifecycle.InFlightContext(), s.findSession(download.Session), p.updateInput(),
	)
}

// ClaimKeys implements [spider.Callbacks].
func (p *pageRun) ClaimKeys(_ context.Context, keys []frontier.Key) ([]bool, error) {
	isFirst, err := p.claimUnderLease(keys)
	for index := range isFirst {
		if isFirst[index] {
			p.claimedKeys = append(p.claimedKeys, keys[index])
		}
	}
	return isFirst, err
}

func (p *pageRun) claimUnderLease(keys []frontier.Key) ([]bool, error) {
	options := &p.scraper.options
	isFirst, err := options.Frontier.ClaimKeys(options.Lifecycle.Context(), p.lease, keys)
	if errors.Is(err, frontier.ErrNoLease) || options.Lifecycle.AbortOnError(err) {
		return nil, lifecycle.ErrStopped
	}
	return isFirst, nil
}

// DownloadFile implements [spider.Callbacks]. The file has the page's session and rate limits.
func (p *pageRun) DownloadFile(ctx context.Context, req *request.Request, file *os.File) (http.Header, error) {
	download := &downloader.Download{
		Request:     new(*req),
		Requester:   fileRequester{p.scraper},
		Session:     p.download.Session,
		File:        file,
		Counts:      stats.Counts{},
		WaitContext: ctx,
	}
	download.Request.RetriedAfterLogin = p.download.Request.IsLogin // a login cannot wait for another login
	defer download.ReleaseResponse()
	err := p.scraper.options.Downloader.Fetch(download)
	p.scraper.options.Sessions.MarkUsed(download.Session)

	p.countsMu.Lock()
	defer p.countsMu.Unlock()
	p.download.Counts.Add(download.Counts)
	if failure, ok := errors.AsType[*downloader.Failure](err); ok && failure.IsPermanent() {
		return nil, unavailableError{err}
	}
	if err != nil {
		return nil, err
	}
	return download.Response.Header, nil
}

// unavailableError marks the error of a file as [spider.ErrUnavailable], and keeps its text.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, spider.ErrUnavailable} }
