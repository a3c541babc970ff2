package hostlimit

import (
	"math/rand/v2"
	"time"

	"github.com/spidergen/spidergen/runtime/settings"
)

// ResponseStats describes how a host handled a request.
type ResponseStats struct {
	Latency   time.Duration // until the headers; zero if none arrived
	IsSuccess bool          // the status is below 400
	IsTimeout bool
}

// throttle is the request rate of one host.
type throttle struct {
	delay                time.Duration // download_delay, or what autothrottle made of it
	crawlDelay           time.Duration // from robots.txt; a lower bound
	lastStart, nextStart time.Time
	isStalled            bool // the last request timed out
}

func newThrottle(config *settings.Settings) throttle {
	if config.AutothrottleEnabled {
		return throttle{delay: max(config.DownloadDelay, config.AutothrottleStartDelay)}
	}
	return throttle{delay: config.DownloadDelay}
}

// isDelaying reports whether requests have to wait even when a slot is free.
func (t *throttle) isDelaying(now time.Time) bool {
	return t.delay > 0 || t.crawlDelay > 0 || t.nextStart.After(now)
}

func (t *throttle) postponeUntil(start time.Time) {
	if start.After(t.nextStart) {
		t.nextStart = start
	}
}

func (t *throttle) setCrawlDelay(delay time.Duration) {
	t.crawlDelay = max(t.crawlDelay, delay)
	t.postponeUntil(t.lastStart.Add(t.crawlDelay))
}

// recordStart records a request, and returns the delay before the next one.
func (t *throttle) recordStart(now time.Time, config *settings.Settings) time.Duration {
	delay := t.delay
	if delay > 0 && config.RandomizeDownloadDelay {
		delay = delay/2 + rand.N(delay)
	}
	delay = max(delay, t.crawlDelay)
	t.lastStart, t.nextStart = now, now.Add(delay)
	return delay
}

// recordResponse applies Scrapy's autothrottle algorithm: the delay rises to its target at once and
// falls by half the difference. An error response never lowers it, however fast it arrives.
func (t *throttle) recordResponse(response ResponseStats, config *settings.Settings) {
	t.isStalled = response.IsTimeout || t.isStalled && response.Latency == 0
	if !config.AutothrottleEnabled || response.Latency == 0 {
		return
	}
	target := time.Duration(float64(response.Latency) / config.AutothrottleTargetConcurrency)
	delay := max(config.DownloadDelay, min(max(target, (t.delay+target)/2), config.AutothrottleMaxDelay))
	if response.IsSuccess || delay > t.delay {
		t.delay = delay
	}
}
