package cli

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestConfigureGCRespectsGOGC(t *testing.T) {
	t.Setenv("GOGC", "50")
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	configureGC()
	if percent := debug.SetGCPercent(50); percent != 50 {
		t.Errorf("the GC percent is %d, expected 50", percent)
	}
}

func TestMemoryLimitTracksLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	configureGC()
	collectUntil := func(isExpected func(limit int64) bool) {
		t.Helper()
		deadline := time.Now().Add(20 * time.Second)
		for !isExpected(debug.SetMemoryLimit(-1)) {
			if time.Now().After(deadline) {
				t.Fatalf("timeout: the memory limit is still %d", debug.SetMemoryLimit(-1))
			}
			runtime.GC()
		}
	}
	live := make([]byte, 2*minMemoryLimit)
	collectUntil(func(limit int64) bool { return limit > int64(len(live)) })
	runtime.KeepAlive(live)
	collectUntil(func(limit int64) bool { return limit == minMemoryLimit })
}
