package spider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxConcurrentDownloads limits the files that one page has open. The engine's limits also apply.
const maxConcurrentDownloads = 8

// ErrUnavailable matches a permanent error of [Callbacks.DownloadFile], which a later run would get too.
var ErrUnavailable = errors.New("the file is gone or forbidden")

// DownloadOptions configures a download step.
type DownloadOptions[T item.Item] struct {
	Dir  string
	URLs func(T) []string
	// Path names a file inside Dir. If it is nil or returns nil, the name is the hash of the URL.
	Path func(p *Page, it T, url string) *string
	// SetPaths, if not nil, receives the paths of the saved files, in the order of their URLs.
	SetPaths func(it T, paths []string)
	Images   filestore.ImageProcessor // nil for no image options
}

// transfer is the download of one file of one item.
type transfer struct {
	filestore.Download
	savedPath          string
	wasFetched         bool
	err                error
	isTransientFailure bool // a later run may get the file
}

// Download returns the step that saves the files that items refer to. A failure is a field error.
func Download[T item.Item](at string, options DownloadOptions[T]) Step {
	var releasedKeys sync.Map
	step := newStep[T](at, func(p *Page, batch []*pendingItem) {
		transfers := make([][]*transfer, len(batch))
		for i, pending := range batch {
			transfers[i] = options.planTransfers(p, at, pending.item.(T))
		}
		p.runTransfers(slices.Concat(transfers...))
		p.abortIfCanceled()
		for i, pending := range batch {
			paths := p.collectDownloads(at, transfers[i])
			if options.SetPaths != nil {
				options.SetPaths(pending.item.(T), paths)
			}
			pending.isIncomplete = pending.isIncomplete ||
				slices.ContainsFunc(transfers[i], func(t *transfer) bool { return t.isTransientFailure })
			if pending.isIncomplete && len(pending.incrementalKeys) > 0 {
				p.releaseItemKeys(at, pending, &releasedKeys)
			}
		}
	})
	step.isDownload = true
	return step
}

// releaseItemKeys releases the `only` keys of an item whose download failed, so that the next run
// processes it again. releasedKeys prevents this run from writing the item twice.
func (p *Page) releaseItemKeys(at string, pending *pendingItem, releasedKeys *sync.Map) {
	_, wasWritten := releasedKeys.LoadOrStore(pending.incrementalKeys[0], true)
	if wasWritten {
		p.dropItem(pending, EventItemDuplicate, at)
		return
	}
	p.result.ReleasedKeys = append(p.result.ReleasedKeys, pending.incrementalKeys...)
}

func (o DownloadOptions[T]) planTransfers(p *Page, at string, it T) (transfers []*transfer) {
	for _, ref := range o.URLs(it) {
		if strings.TrimSpace(ref) == "" {
			continue
		}
		u, err := p.resolveURL(ref)
		if err != nil || !u.IsHTTP() {
			p.reportFieldError(at, "download", newNonHTTPURLError(ref))
			continue
		}
		t := &transfer{Dir: o.Dir, URL: u.WithoutFragment(), Images: o.Images}
		if o.Path != nil {
			if name := p.Check(at, "path", o.Path(p, it, u.String())); name != nil {
				t.Name = *name
			}
		}
		req := p.newDownloadRequest(at, t.URL)
		t.Fetch = func(file *os.File) (http.Header, error) {
			header, err := p.in.Callbacks.DownloadFile(p.ctx, req, file)
			t.isTransientFailure = err != nil && !errors.Is(err, ErrUnavailable)
			return header, err
		}
		transfers = append(transfers, t)
	}
	return transfers
}

// newDownloadRequest uses the session and proxy of the page, so that the site sees the same client.
// The other options describe a page's response, and do not apply to a file.
func (p *Page) newDownloadRequest(at string, u weburl.URL) *request.Request {
	parent := p.request
	return &request.Request{
		At: at, URL: p.sealURL(u.String()), Referer: p.publicURL, Origin: p.selectTrustedOrigin(u), Depth: parent.Depth,
		Session: parent.Session, SessionMember: parent.SessionMember, JarName: parent.JarName,
		Options: request.Options{Proxy: parent.Proxy}, DontFilter: true, AllowPrivate: p.allowsPrivateAddresses(),
	}
}

func (p *Page) runTransfers(transfers []*transfer) {
	p.in.Callbacks.RunBlocking(func() {
		var group errgroup.Group
		group.SetLimit(maxConcurrentDownloads)
		for _, t := range transfers {
			group.Go(func() error {
				t.run(p.ctx, p.runner.files)
				return nil // each transfer keeps its own error
			})
		}
		_ = group.Wait()
	})
}

// run is called outside the page's goroutine, so it recovers from the panic of a middleware or decoder.
func (t *transfer) run(ctx context.Context, store *filestore.Store) {
	defer func() {
		if cause := recover(); cause != nil {
			t.err = fmt.Errorf("panic: %v", cause)
		}
	}()
	t.savedPath, t.wasFetched, t.err = store.SaveDownload(ctx, t.Download)
	t.isTransientFailure = t.isTransientFailure || errors.Is(t.err, filestore.ErrUnexpectedHTML)
}

// collectDownloads counts the transfers of one item, and returns the paths of the saved files.
func (p *Page) collectDownloads(at string, transfers []*transfer) []string {
	paths := []string{}
	for _, t := range transfers {
		switch {
		case errors.Is(t.err, filestore.ErrImageTooSmall):
			p.countEvent(EventImageTooSmall, at)
			continue
		case t.err != nil:
			p.abortOnStorageError(t.err)
			p.reportFieldError(at, "download of "+t.URL.WithoutCredentials().String(), t.err)
			continue
		case t.wasFetched:
			p.countEvent(EventFileDownloaded, at)
		default:
			p.countEvent(EventFileFresh, at)
		}
		paths = append(paths, t.savedPath)
	}
	return paths
}
