// Package metrics serves the statistics of running crawls in the Prometheus text format.
package metrics

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// addSampleFunc writes one sample of a metric. labels alternates between names and values.
type addSampleFunc func(value int64, labels ...string)

// formatter writes each metric for all of its summaries.
type formatter struct {
	summaries []*stats.Summary
	text      strings.Builder
}

// writeHeader declares a counter if name ends in _total, and otherwise a gauge.
func (f *formatter) writeHeader(name, help string) {
	metricType := "gauge"
	if strings.HasSuffix(name, "_total") {
		metricType = "counter"
	}
	fmt.Fprintf(&f.text, "# HELP spidergen_%s %s\n# TYPE spidergen_%[1]s %[3]s\n", name, help, metricType)
}

func (f *formatter) writeSample(name, spider string, value int64, labels ...string) {
	fmt.Fprintf(&f.text, `spidergen_%s{spider="%s"`, name, labelEscaper.Replace(spider))
	for label := range slices.Chunk(labels, 2) {
		fmt.Fprintf(&f.text, `,%s="%s"`, label[0], labelEscaper.Replace(label[1]))
	}
	fmt.Fprintf(&f.text, "} %d\n", value)
}

func (f *formatter) addMetric(name, help string, addSamples func(*stats.Summary, addSampleFunc)) {
	f.writeHeader(name, help)
	for _, s := range f.summaries {
		addSamples(s, func(value int64, labels ...string) { f.writeSample(name, s.Spider, value, labels...) })
	}
}

func (f *formatter) addScalar(name, help string, getValue func(*stats.Summary) int64) {
	f.addMetric(name, help, func(s *stats.Summary, addSample addSampleFunc) { addSample(getValue(s)) })
}

func (f *formatter) addLabeled(name, label, help string, getCounts func(*stats.Summary) stats.Counts) {
	f.addMetric(name, help, func(s *stats.Summary, addSample addSampleFunc) {
		counts := getCounts(s)
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			addSample(counts[key], label, key)
		}
	})
}

// formatMetrics returns the body of /metrics. No label holds a URL or a host, so the number of series
// is bounded.
func formatMetrics(snapshot Snapshot) string {
	f := formatter{summaries: snapshot.Summaries}
	f.addSchedules(snapshot.Schedules)
	f.addScalar("start_time_seconds", "Unix time at which the crawl started.",
		func(s *stats.Summary) int64 { return s.Started.Unix() })
	f.addScalar("requests_waiting", "Requests in the queue.",
		func(s *stats.Summary) int64 { return s.Waiting })
	f.addScalar("requests_under_way", "Requests in flight: taken from the queue and not yet committed.",
		func(s *stats.Summary) int64 { return s.UnderWay })
	f.addScalar("requests_total", "Requests sent, including retries and redirects.",
		func(s *stats.Summary) int64 { return s.Requests })
	f.addScalar("retries_total", "Retries sent.",
		func(s *stats.Summary) int64 { return s.Counts[stats.RequestsRetried] })
	f.addLabeled("responses_total", "status", "Responses received.",
		func(s *stats.Summary) stats.Counts { return s.Responses })
	f.addScalar("response_bytes_total", "Bytes of response bodies.",
		func(s *stats.Summary) int64 { return s.Bytes })
	f.addScalar("pages_total", "Pages processed.",
		func(s *stats.Summary) int64 { return s.Pages })
	f.addLabeled("given_up_total", "reason", "Requests that failed permanently.",
		func(s *stats.Summary) stats.Counts { return s.GivenUp })
	f.addLabeled("not_sent_total", "reason", "Requests not sent.",
		func(s *stats.Summary) stats.Counts { return s.NotSent })
	f.addLabeled("skipped_total", "reason", "Responses that were skipped without an error.",
		func(s *stats.Summary) stats.Counts { return s.Skipped })
	f.addMetric("items_total", "Items written.", func(s *stats.Summary, addSample addSampleFunc) {
		for _, t := range s.Types {
			addSample(t.Items, "item", t.Name)
		}
	})
	f.addMetric("fields_filled_total", "Written items in which the field is not empty.",
		func(s *stats.Summary, addSample addSampleFunc) {
			for _, t := range s.Types {
				for _, field := range t.Fields {
					addSample(field.Filled, "item", t.Name, "field", field.Name)
				}
			}
		})
	f.addScalar("items_rejected_total", "Items rejected.",
		func(s *stats.Summary) int64 { return s.Rejected })
	f.addScalar("field_errors_total", "Values that could not be converted.",
		func(s *stats.Summary) int64 { return s.FieldErrors })
	return f.text.String()
}
