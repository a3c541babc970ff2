package httpclient

import (
	"net/http"
	"net/mail"
	"strconv"
	"strings"
	"time"
)

// ParseRetryAfter returns the delay in the Retry-After header. A date is relative to the response's Date header,
// if present, so clock skew has no effect.
func ParseRetryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if value == "" {
		return 0, false
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		const year = 365 * 24 * 3600
		return time.Duration(min(seconds, year) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		until, err = mail.ParseDate(value) // "+0000" or "UTC" where HTTP has "GMT"
	}
	if err != nil {
		return 0, false
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return max(until.Sub(now), 0), true
}
