package downloader

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// retryFailures is the stage that resends a hop after a transient error or a status of
// retry_http_codes. It turns any other error status into a Failure.
func (d *Downloader) retryFailures(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	response, err := next(ctx, download, req)
	isRetryable := false
	if err == nil {
		isRetryable, err = d.checkStatus(download, response.Status)
	} else {
		isRetryable = isTransient(err)
	}
	if !isRetryable {
		return response, err
	}
	if err := d.WaitForRetry(download, err); err != nil {
		return nil, err
	}
	return nil, resendError{req}
}

// isTransient reports whether err is a network error that another attempt might not have.
func isTransient(err error) bool {
	_, isResend := errors.AsType[resendError](err)
	_, isFailure := errors.AsType[*Failure](err)
	return !isResend && !isFailure && !errors.Is(err, lifecycle.ErrStopped) && httpclient.IsRetryable(err)
}

// checkStatus returns no error for a status that the page handles.
func (d *Downloader) checkStatus(download *Download, status int) (isRetryable bool, err error) {
	isRetryCode := slices.Contains(d.settings.RetryHTTPCodes, status)
	switch {
	case status/100 == 2 && !isRetryCode, slices.Contains(download.Request.AcceptStatus, status):
		return false, nil
	case d.isStatusAllowed(download, status) && (!isRetryCode || !d.hasAttemptsLeft(download)):
		return false, nil
	}
	return isRetryCode, newStatusFailure(status)
}

func (d *Downloader) isStatusAllowed(download *Download, status int) bool {
	return download.Policy.AllowErrorStatuses &&
		(d.settings.HTTPErrorAllowAll || slices.Contains(d.settings.HTTPErrorAllowedCodes, status))
}

func (d *Downloader) hasAttemptsLeft(download *Download) bool {
	return d.settings.RetryEnabled && download.Request.Attempts < int64(d.settings.RetryTimes)
}

// WaitForRetry counts a failed attempt and waits for the backoff, holding no slot and no response.
// It returns cause if no attempt is left.
func (d *Downloader) WaitForRetry(download *Download, cause error) error {
	if !d.hasAttemptsLeft(download) || d.lifecycle.InFlightContext().Err() != nil {
		return cause
	}
	backoff := d.computeBackoff(download.Request.Attempts)
	download.ReleaseResponse()
	download.Reservation.YieldAll() // it is still pending if the cache answered
	download.Request.Attempts++
	download.Counts[stats.RequestsRetried]++
	d.log.Debug(
		"retrying", "url", FormatLogURL(download.Request), "in", backoff.Round(time.Millisecond), "error", cause,
	)
	if wait.Sleep(d.getWaitContext(download), backoff) != nil {
		return lifecycle.ErrStopped
	}
	return nil
}

// computeBackoff doubles retry_backoff for each failed attempt. Up to 25% of jitter spreads out
// requests that failed together.
func (d *Downloader) computeBackoff(failedAttempts int64) time.Duration {
	backoff := float64(d.settings.RetryBackoff) * math.Exp2(float64(min(failedAttempts, 32))) * (1 + rand.Float64()/4)
	if d.settings.RetryBackoffMax > 0 {
		backoff = min(backoff, float64(d.settings.RetryBackoffMax))
	}
	return time.Duration(min(backoff, float64(24*time.Hour)))
}
