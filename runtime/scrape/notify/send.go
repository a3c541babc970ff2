package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

const (
	maxAttempts    = 4
	firstDelay     = 500 * time.Millisecond // it doubles for each retry
	maxRetryAfter  = 30 * time.Second
	requestTimeout = 10 * time.Second
)

// client follows no redirect, because that would turn the POST into a GET, which looks like a success.
var client = &http.Client{
	Timeout:       requestTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send posts body, with id as its first member and as the header Idempotency-Key. No error contains webhookURL,
// which may be a credential even if it is not a secret param.
func send(ctx context.Context, webhookURL, id string, body []byte) error {
	body = append(fmt.Appendf(nil, `{"id":%q,`, id), body[1:]...)
	for attempt := 1; ; attempt++ {
		retryAfter, canRetry, err := post(ctx, strings.TrimSpace(webhookURL), id, body)
		if !canRetry || attempt == maxAttempts || retryAfter > maxRetryAfter {
			return err
		}
		if wait.Sleep(ctx, max(retryAfter, firstDelay<<(attempt-1))) != nil {
			return err
		}
	}
}

func post(ctx context.Context, webhookURL, id string, body []byte) (retryAfter time.Duration, canRetry bool, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, webhookURL, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return 0, false, errors.New("to is not a URL that starts with https:// or http://")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", id)
	req.Header.Set("User-Agent", "spidergen")
	response, err := client.Do(req)
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		return 0, true, urlError.Err
	}
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // so that the connection is reused
	_ = response.Body.Close()

	status := response.StatusCode
	err = fmt.Errorf("HTTP %d", status)
	switch {
	case status/100 == 2:
		return 0, false, nil
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		return 0, false, fmt.Errorf("%w: %w", spider.ErrMessageRejected, err)
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // zero if absent
	canRetry = status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	return time.Duration(seconds) * time.Second, canRetry, err
}
