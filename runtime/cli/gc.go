package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	minMemoryLimit       = 120 << 20
	runtimeOverheadBytes = 48 << 20
)

// configureGC makes a memory limit trigger the garbage collector, unless GOGC or GOMEMLIMIT is set.
// A crawl has a small live heap and discards nearly every parse tree, so the default GOGC collects hundreds
// of times per second. The limit tracks the live heap, so that a large crawl does not thrash.
func configureGC() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	updateMemoryLimit(struct{}{})
}

// updateMemoryLimit sets the limit to 1.75 times the live memory plus the runtime's overhead, and
// schedules itself to run again after the next collection.
func updateMemoryLimit(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	liveBytes := int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
	debug.SetMemoryLimit(max(minMemoryLimit, liveBytes+liveBytes*3/4+runtimeOverheadBytes))
	runtime.AddCleanup(new(*byte), updateMemoryLimit, struct{}{})
}
