package hostlimit

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/settings"
)

type settingValues = map[string]string

// newTestLimiter gives hosts with the same first letter the same IP address.
func newTestLimiter(t *testing.T, values settingValues) *Limiter {
	config := settings.Default()
	config.RandomizeDownloadDelay = false
	for name, value := range values {
		if err := config.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	resolve := func(_ context.Context, host string) (string, error) { return host[:1], nil }
	return New(Options{Settings: config, OnCapacity: func() {}, ResolveAddress: resolve})
}

// measureStartSeconds sends a one-second request to each host, and returns when each started.
func measureStartSeconds(t *testing.T, limiter *Limiter, hosts []string, response ResponseStats) []float64 {
	start, startSeconds := time.Now(), make([]float64, len(hosts))
	var requests sync.WaitGroup
	for index, host := range hosts {
		requests.Go(func() {
			slot, err := limiter.Acquire(t.Context(), host, nil)
			if err != nil {
				t.Error(err)
				return
			}
			startSeconds[index] = time.Since(start).Seconds()
			time.Sleep(time.Second)
			slot.Release(response)
		})
		synctest.Wait()
	}
	requests.Wait()
	return startSeconds
}

// slowSharedLimiter makes the host "a" wait ten seconds for its slot.
type slowSharedLimiter struct{ SharedLimiter }

func (slowSharedLimiter) AcquireHostSlot(_ context.Context, host string, _ int, _ time.Duration) (func(), error) {
	if host == "a" {
		time.Sleep(10 * time.Second)
	}
	return func() {}, nil
}

func TestRequestStartTimes(t *testing.T) {
	success := ResponseStats{Latency: time.Second, IsSuccess: true}
	autothrottle := settingValues{"autothrottle_enabled": "true", "autothrottle_start_delay": "9"}
	twoPerHost := settingValues{"concurrent_requests_per_domain": "2"}
	for name, test := range map[string]struct {
		settings settingValues
		setUp    func(*Limiter)
		hosts    []string
		response ResponseStats
		expected []float64
	}{
		"global limit": {
			settings: settingValues{"concurrent_requests": "2"},
			hosts:    []string{"a", "b", "c"}, expected: []float64{0, 0, 1},
		},
		"limit per host": {settings: twoPerHost, hosts: []string{"a", "a", "a", "b"}, expected: []float64{0, 0, 1, 0}},
		"limit per address": {
			settings: settingValues{"concurrent_requests_per_ip": "1"},
			hosts:    []string{"a1", "a2", "b"}, expected: []float64{0, 1, 0},
		},
		"delay per address": {
			settings: settingValues{"concurrent_requests_per_ip": "5", "download_delay": "3"},
			hosts:    []string{"a1", "a2", "b"}, expected: []float64{0, 3, 0},
		},
		"a delayed request holds no slot": {
			settings: settingValues{"download_delay": "5", "concurrent_requests": "1"},
			hosts:    []string{"a", "a", "b"}, expected: []float64{0, 5, 1},
		},
		"Crawl-delay is a lower bound": {
			settings: settingValues{"download_delay": "1", "randomize_download_delay": "true"},
			setUp:    func(l *Limiter) { l.SetCrawlDelay("a", 2*time.Second) },
			hosts:    []string{"a", "a", "a"}, expected: []float64{0, 2, 4},
		},
		"pause": {
			setUp: func(l *Limiter) { _ = l.Pause(context.Background(), "a", 7*time.Second) },
			hosts: []string{"a", "b", "a"}, expected: []float64{7, 0, 7},
		},
		"a stalled host gets one slot while another host has requests": {
			settings: twoPerHost, response: ResponseStats{IsTimeout: true},
			setUp: func(l *Limiter) { l.Reserve("b").YieldGlobalSlot() },
			hosts: []string{"a", "a", "a", "a"}, expected: []float64{0, 0, 1, 2},
		},
		"a stalled host keeps its slots when it is the only one": {
			settings: twoPerHost, response: ResponseStats{IsTimeout: true},
			hosts: []string{"a", "a", "a", "a"}, expected: []float64{0, 0, 1, 1},
		},
		"autothrottle lowers the delay": {
			settings: autothrottle, response: success,
			hosts: []string{"a", "a", "a", "a"}, expected: []float64{0, 9, 14, 17},
		},
		"autothrottle keeps the delay after an error": {
			settings: autothrottle, response: ResponseStats{Latency: time.Second},
			hosts: []string{"a", "a", "a"}, expected: []float64{0, 9, 18},
		},
		"autothrottle raises the delay to its maximum": {
			settings: settingValues{
				"autothrottle_enabled": "true", "autothrottle_start_delay": "9",
				"autothrottle_target_concurrency": "0.01", "autothrottle_max_delay": "20",
			},
			response: success, hosts: []string{"a", "a", "a"}, expected: []float64{0, 9, 29},
		},
		"a wait for the shared limiter yields the global slot": {
			settings: settingValues{"concurrent_requests": "1"},
			setUp:    func(l *Limiter) { l.options.Shared = slowSharedLimiter{} },
			hosts:    []string{"a", "b"}, expected: []float64{10, 0.05},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				limiter := newTestLimiter(t, test.settings)
				if test.setUp != nil {
					test.setUp(limiter)
				}
				actual := measureStartSeconds(t, limiter, test.hosts, test.response)
				if !slices.Equal(actual, test.expected) {
					t.Errorf("started at %v, expected %v", actual, test.expected)
				}
				if free, expected := limiter.LeaseRequest().MaxTotal, limiter.options.Settings.ConcurrentRequests; free != expected {
					t.Errorf("%d slots are free at the end, expected %d", free, expected)
				}
			})
		})
	}
}

func TestRandomDelayIsWithinHalfOfTheSetting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := newTestLimiter(t, settingValues{"download_delay": "10", "randomize_download_delay": "true"})
		startSeconds := measureStartSeconds(t, limiter, slices.Repeat([]string{"a"}, 60), ResponseStats{})
		var delays []float64
		for index := range startSeconds[1:] {
			delays = append(delays, startSeconds[index+1]-startSeconds[index])
		}
		lowest, highest := slices.Min(delays), slices.Max(delays)
		if lowest < 5 || lowest > 9 || highest < 11 || highest > 15 {
			t.Errorf("the delays range from %v to %v, expected about 5 to 15", lowest, highest)
		}
	})
}

func TestLeaseRequestFollowsTheReservation(t *testing.T) {
	limiter := newTestLimiter(t, settingValues{"concurrent_requests": "3", "concurrent_requests_per_domain": "2"})
	assertCapacity := func(state string, expectedTotal, expectedForA int) {
		t.Helper()
		actual := limiter.LeaseRequest()
		if actual.MaxTotal != expectedTotal || actual.CapacityFor("a") != expectedForA || actual.CapacityFor("b") != 2 {
			t.Errorf("%s: got %+v, expected %d in total and %d for a", state, actual, expectedTotal, expectedForA)
		}
	}
	reservation := limiter.Reserve("a")
	assertCapacity("reserved", 2, 1)
	reservation.YieldGlobalSlot()
	assertCapacity("waiting for robots.txt", 3, 1)
	slot, err := limiter.Acquire(t.Context(), "a", reservation)
	if err != nil {
		t.Fatal(err)
	}
	assertCapacity("in flight", 2, 1)
	reservation.AddResponse()
	slot.Release(ResponseStats{})
	assertCapacity("holding a response", 2, 2)
	reservation.RemoveResponse()
	assertCapacity("in backoff", 3, 2)
	reservation.Close()
	limiter.SetCrawlDelay("a", time.Hour)
	assertCapacity("with a Crawl-delay", 3, 1)

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := limiter.Acquire(ctx, "a", nil); err == nil {
		t.Error("a slot was granted within the Crawl-delay")
	}
	assertCapacity("after a cancelled wait", 3, 1)
}

func TestNilReservationDoesNothing(t *testing.T) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("panic: %v", cause)
		}
	}()
	var reservation *Reservation
	reservation.YieldGlobalSlot()
	reservation.AddResponse()
	reservation.RemoveResponse()
	reservation.YieldAll()
	reservation.Close()
}
