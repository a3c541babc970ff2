package downloader

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// useCache is the stage that answers from the HTTP cache.
func (d *Downloader) useCache(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	return d.client.Cache(ctx, req, bindDownload(next, download))
}

// sendRequest is the end of the chain. No request leaves it without a host slot.
func (d *Downloader) sendRequest(
	ctx context.Context, download *Download, req *httpclient.Request,
) (*httpclient.Response, error) {
	if err := d.ensureHostSlot(download); err != nil {
		return nil, err
	}
	return d.client.Send(ctx, req)
}
