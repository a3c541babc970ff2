package metrics

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// Snapshot is the state of a process at the time of a request.
type Snapshot struct {
	// Summaries has each spider's current or last crawl.
	Summaries []*stats.Summary
	Schedules []Schedule
}

// Schedule is the state of a spider that crawls repeatedly.
type Schedule struct {
	Spider  string
	LastRun Run       // zero before the first has ended
	NextDue time.Time // zero during a crawl
	// IsStopped is set once a usage error has ended the schedule.
	IsStopped bool
}

// Run is a crawl that has ended.
type Run struct {
	Started, Ended time.Time
	Exit           int
}

func (f *formatter) addSchedules(schedules []Schedule) {
	if len(schedules) == 0 {
		return
	}
	addGauge := func(name, help string, getValue func(Schedule) (value int64, isKnown bool)) {
		f.writeHeader(name, help)
		for _, s := range schedules {
			if value, isKnown := getValue(s); isKnown {
				f.writeSample(name, s.Spider, value)
			}
		}
	}
	addGauge("last_run_time_seconds", "Unix time at which the last crawl ended.",
		func(s Schedule) (int64, bool) { return s.LastRun.Ended.Unix(), !s.LastRun.Ended.IsZero() })
	addGauge("last_run_duration_seconds", "Duration of the last crawl.", func(s Schedule) (int64, bool) {
		return int64(s.LastRun.Ended.Sub(s.LastRun.Started).Seconds()), !s.LastRun.Ended.IsZero()
	})
	addGauge("last_run_exit_status", "Exit status of the last crawl.",
		func(s Schedule) (int64, bool) { return int64(s.LastRun.Exit), !s.LastRun.Ended.IsZero() })
	addGauge("next_run_time_seconds", "Unix time at which the next crawl is due.",
		func(s Schedule) (int64, bool) { return s.NextDue.Unix(), !s.NextDue.IsZero() })
}

// checkHealth ignores a failed crawl, because restarting the process does not repair a site.
func checkHealth(schedules []Schedule) (status int, body string) {
	for _, s := range schedules {
		if s.IsStopped {
			return http.StatusServiceUnavailable, fmt.Sprintf("a usage error has ended the schedule of %s\n", s.Spider)
		}
	}
	return http.StatusOK, "ok\n"
}
