package downloader

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// countExchange is the stage that counts and logs an exchange, and stores its response in the download.
func (d *Downloader) countExchange(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	response, err := next(ctx, download, req)
	if err := download.hostSlot.getError(); err != nil {
		response.Release()
		return nil, err
	}
	if bodyErr, ok := errors.AsType[*httpclient.BodyError](err); ok && d.isUsableWithoutBody(download, bodyErr) {
		response, err = bodyErr.Response, nil
	}
	if err == nil && response.Cached {
		download.Counts[stats.RequestsCached]++
	} else {
		download.Counts[stats.RequestsSent]++
	}
	if err != nil {
		return nil, err
	}
	download.Response = response
	download.Reservation.AddResponse()
	download.Counts[stats.BytesReceived] += response.Size
	if !download.Policy.isRobotsFile {
		download.Counts[formatStatusCounter(response.Status)]++
	}
	if d.log.Enabled(ctx, slog.LevelDebug) {
		d.log.Debug("fetched", "status", response.Status, "url", response.URL.WithoutCredentials().String(),
			"bytes", response.Size, "latency", response.Latency)
	}
	return response, nil
}

func formatStatusCounter(status int) string {
	if status == http.StatusOK { // a constant, so the common case does not allocate
		return stats.ResponsesPrefix + "200"
	}
	return stats.ResponsesPrefix + strconv.Itoa(status)
}
