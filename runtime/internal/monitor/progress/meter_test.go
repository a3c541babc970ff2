package progress

import (
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

func TestMeterAfter100Seconds(t *testing.T) {
	getSteadyCounts := func(second int64) (int64, int64) { return 10 * second, 50 }
	for name, tt := range map[string]struct {
		limits          Limits
		getCounts       func(second int64) (pages, waiting int64)
		expectedRate    float64
		expectedLeft    time.Duration
		expectedGrowing bool
	}{
		"shrinking queue": {
			getCounts:    func(second int64) (int64, int64) { return 10 * second, 1300 - 10*second },
			expectedRate: 10, expectedLeft: 30 * time.Second,
		},
		"growing queue": {
			getCounts: getSteadyCounts, expectedRate: 10, expectedLeft: 5 * time.Second, expectedGrowing: true,
		},
		"rate dropped at 50 s": {
			getCounts:    func(second int64) (int64, int64) { return second + min(second, 50)*100, 0 },
			expectedRate: 1,
		},
		"one page every 50 s": {
			getCounts:    func(second int64) (int64, int64) { return (second + 49) / 50, 3 - (second+49)/50 },
			expectedRate: 0.02, expectedLeft: 50 * time.Second,
		},
		"stalled": {getCounts: func(int64) (int64, int64) { return 7, 5 }},
		"item limit in a resumed crawl": {
			limits:       Limits{Items: 1020},
			getCounts:    func(second int64) (int64, int64) { return 9000 + 10*second, 50 },
			expectedRate: 10, expectedLeft: 2 * time.Second,
		},
		"time limit": {
			limits:    Limits{Time: 103 * time.Second},
			getCounts: getSteadyCounts, expectedRate: 10, expectedLeft: 3 * time.Second,
		},
	} {
		meter := Meter{Limits: tt.limits}
		var last Snapshot
		for second := range int64(101) {
			pages, waiting := tt.getCounts(second)
			last = meter.Update(&stats.Summary{Seconds: float64(second), Pages: pages, Items: pages, Waiting: waiting})
		}
		if last.PageRate != tt.expectedRate || last.Left != tt.expectedLeft || last.Growing != tt.expectedGrowing {
			t.Errorf("%s: got %+v, expected PageRate %v, Left %v, Growing %v",
				name, last, tt.expectedRate, tt.expectedLeft, tt.expectedGrowing)
		}
	}
}
