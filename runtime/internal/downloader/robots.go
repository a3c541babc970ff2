package downloader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/robots"
	"github.com/spidergen/spidergen/runtime/internal/keylock"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

const (
	// From RFC 9309.
	maxRobotsRedirects = 5
	robotsLifetime     = 24 * time.Hour

	// robotsErrorLifetime is how long requests fail immediately after robots.txt could not be read.
	robotsErrorLifetime = 30 * time.Second
)

// robotsCache holds the robots.txt of each origin.
type robotsCache struct {
	loadLocks keylock.Map[string] // one download loads a file, and the others wait
	mu        sync.RWMutex
	files     map[string]robotsFile
}

type robotsFile struct {
	rules  *robots.Rules
	err    error
	expiry time.Time // zero if the result holds only for the download that loaded it
}

func (c *robotsCache) get(origin string) (file robotsFile, isFresh bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	file = c.files[origin]
	return file, time.Now().Before(file.expiry)
}

func (c *robotsCache) set(origin string, file robotsFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files == nil {
		c.files = map[string]robotsFile{}
	}
	c.files[origin] = file
}

// obeyRobots is the stage that refuses a hop which robots.txt forbids.
func (d *Downloader) obeyRobots(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	if d.settings.RobotstxtObey && !download.Policy.isRobotsFile {
		if err := d.getRobotsFile(download, req).checkRequest(req); err != nil {
			return nil, err
		}
	}
	return next(ctx, download, req)
}

// checkRequest returns an error if the file forbids req, or could not be read.
func (f robotsFile) checkRequest(req *httpclient.Request) error {
	if f.err == nil && !f.rules.Allows(req.URL.RequestTarget()) {
		return NewFailure(reasonRobots, "robots.txt forbids %s (see robotstxt_obey)", req.URL.Path())
	}
	return f.err
}

func (d *Downloader) getRobotsFile(download *Download, req *httpclient.Request) robotsFile {
	origin := req.URL.Origin()
	if file, isFresh := d.robots.get(origin); isFresh {
		return file
	}
	if d.settings.ConcurrentRequests > 1 { // with 1, the next request must not overtake this one
		download.Reservation.YieldGlobalSlot()
	}
	if d.robots.loadLocks.Lock(d.getWaitContext(download), origin) != nil {
		return robotsFile{err: lifecycle.ErrStopped}
	}
	defer d.robots.loadLocks.Unlock(origin)
	file, isFresh := d.robots.get(origin)
	if !isFresh {
		file = d.loadRobotsFile(download, req)
		d.robots.set(origin, file)
	}
	return file
}

// loadRobotsFile downloads the robots.txt of req, on behalf of parent.
func (d *Downloader) loadRobotsFile(parent *Download, req *httpclient.Request) robotsFile {
	download := &Download{
		Request: &request.Request{
			URL:          req.URL.Origin() + "/robots.txt",
			Proxy:        parent.Request.Proxy,
			AllowPrivate: req.AllowPrivate,
		},
		Policy:      Policy{SpoolBody: true, isRobotsFile: true, takesNoHostSlot: parent.Policy.takesNoHostSlot},
		Counts:      parent.Counts,
		WaitContext: d.getWaitContext(parent),
	}
	defer download.ReleaseResponse()
	err := d.Fetch(download)
	failure, isFailure := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		return d.parseRobotsFile(download.Response, req.URL.Host())
	case !isFailure, failure.Reason == ReasonPrivateAddress && download.RedirectCount == 0:
		return robotsFile{err: err}
	case failure.Reason == reasonRedirect, failure.Reason == reasonNotHTTP, robots.IsAbsentStatus(failure.Status):
		return robotsFile{rules: &robots.Rules{}, expiry: time.Now().Add(robotsLifetime)}
	}
	return robotsFile{
		err: NewFailure("robots_txt_"+failure.Reason,
			"%w (robots.txt could not be read, so nothing is allowed: see robotstxt_obey)", failure.cause),
		expiry: time.Now().Add(robotsErrorLifetime),
	}
}

func (d *Downloader) parseRobotsFile(response *httpclient.Response, host string) robotsFile {
	text, err := d.readRobotsText(response)
	rules := robots.Parse(text, d.getRobotsAgent())
	if rules.CrawlDelay > 0 {
		d.log.Info("applying the Crawl-delay of robots.txt", "host", host, "delay", rules.CrawlDelay)
		d.limiter.SetCrawlDelay(host, rules.CrawlDelay)
	}
	return robotsFile{rules: rules, err: err, expiry: time.Now().Add(robotsLifetime)}
}

// readRobotsText also accepts a file that is stored gzipped or in UTF-16.
func (d *Downloader) readRobotsText(response *httpclient.Response) ([]byte, error) {
	rawBody := decompress.NewMemoryBody(response.Body)
	if response.SpoolFile != nil {
		rawBody = decompress.NewFileBody(response.SpoolFile, response.Size)
	}
	body, err := decompress.Gunzip(
		rawBody, decompress.Limit{Bytes: d.settings.DownloadMaxsize, Setting: "download_maxsize"},
	)
	if err != nil {
		return nil, fmt.Errorf("robots.txt: %w", err)
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body.Open(), robots.MaxSize))
	if bytes.IndexByte(text, 0) >= 0 {
		text, _ = charset.DecodeText(text, "")
	}
	return text, err
}

func (d *Downloader) getRobotsAgent() string {
	userAgent := "spidergen"
	if len(d.settings.UserAgent) > 0 {
		userAgent = d.settings.UserAgent[0]
	}
	for name, value := range d.settings.DefaultRequestHeaders {
		if http.CanonicalHeaderKey(name) == "User-Agent" {
			userAgent = value
		}
	}
	return robots.ParseProductToken(cmp.Or(d.settings.RobotstxtUserAgent, userAgent))
}
