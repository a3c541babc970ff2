package scraper

import (
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// fileRequester is the [downloader.Requester] of a file that the pipeline downloads.
type fileRequester struct{ scraper *Scraper }

func (r fileRequester) BuildSessionHeaders(download *downloader.Download) ([]request.Pair, error) {
	s := r.scraper
	return s.options.Runner.BuildSessionHeaders(
		s.options.Lifecycle.InFlightContext(), s.findSession(download.Session), newFileInput(download),
	)
}

// IsSessionExpired evaluates an error response, or an HTML one, which may be a login form in place of the file.
func (r fileRequester) IsSessionExpired(download *downloader.Download) bool {
	input := newFileInput(download)
	if response := download.Response; response.Status/100 == 2 {
		if !strings.Contains(response.Header.Get("Content-Type"), "html") {
			return false
		}
		input.Response = new(*response)
		input.Response.SpoolFile = download.File
	}
	s := r.scraper
	return s.options.Runner.IsSessionExpired(
		s.options.Lifecycle.InFlightContext(), s.findSession(download.Session), input,
	)
}

// CheckRedirectHost allows every host, because files are often on a CDN outside the scope.
func (fileRequester) CheckRedirectHost(*downloader.Download, string) error { return nil }

func newFileInput(download *downloader.Download) *spider.Input {
	input := &spider.Input{Callbacks: scheduler.RequestObserver(func(*request.Request) {})}
	fillInput(input, download)
	return input
}
