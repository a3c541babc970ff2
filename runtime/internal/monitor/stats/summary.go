package stats

import (
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// Summary is the statistics of a crawl at one time. --stats writes it as JSON.
type Summary struct {
	Version int    `json:"version"` // of the JSON format
	Spider  string `json:"spider"`
	Exit    int    `json:"exit"`
	// StoppedBy is the name of the limit that ended the crawl early, if any.
	StoppedBy string    `json:"stopped_by,omitempty"`
	Started   time.Time `json:"started"`
	Seconds   float64   `json:"seconds"` // the duration of this run only

	Pages       int64 `json:"pages"`
	Items       int64 `json:"items"`
	Requests    int64 `json:"requests"` // sent, including retries and redirects
	Bytes       int64 `json:"bytes"`
	Waiting     int64 `json:"waiting"` // queued requests
	UnderWay    int64 `json:"-"`       // requests in flight
	Failed      int64 `json:"failed"`  // requests that failed permanently
	Rejected    int64 `json:"rejected"`
	FieldErrors int64 `json:"field_errors"`

	Types        []ItemTypeStats `json:"item_types"`
	Responses    Counts          `json:"responses"`     // by HTTP status
	GivenUp      Counts          `json:"given_up"`      // failed requests, by reason
	NotSent      Counts          `json:"not_sent"`      // by reason
	Skipped      Counts          `json:"skipped"`       // by reason
	DroppedHosts Counts          `json:"dropped_hosts"` // out-of-scope links, by host

	Lost []PageLosses `json:"lost"` // by page
	// RepeatedKeys is the number of items of this run that had the key of an earlier one.
	RepeatedKeys int64 `json:"repeated_keys,omitempty"`
	// MainPattern is the URL pattern of most pages of this run, with its share, if there is one.
	MainPattern string `json:"main_pattern,omitempty"`

	// Changes counts the items that `only: changed` passed, by change.kind. It is nil without that step.
	Changes  Counts    `json:"changes,omitempty"`
	Baseline *Baseline `json:"baseline,omitempty"` // nil without an earlier successful run

	Problems []string `json:"problems"` // the reasons why the crawl failed
	Gaps     []string `json:"gaps"`     // the reasons why its data is incomplete
	Warnings []string `json:"warnings"`

	Counts Counts `json:"counters"` // every counter, including those by spec position

	isSetByPipeline map[string]bool // by Item.field
}

// ItemTypeStats is the statistics of one item type.
type ItemTypeStats struct {
	Name   string       `json:"name"`
	Items  int64        `json:"items"`
	Fields []FieldStats `json:"fields"` // without hidden fields
}

// FieldStats is the number of written items in which a field is not empty.
type FieldStats struct {
	Name   string `json:"name"`
	At     string `json:"at"` // the position in the spec
	Filled int64  `json:"filled"`
}

// NewSummary returns the summary of a crawl with the given status. Exit stays 0 until
// [Summary.ComputeExitStatus] or [Summary.RecordFailure] sets it.
func NewSummary(def *spider.Definition, status frontier.Status, elapsed time.Duration) *Summary {
	counts := Counts{}
	counts.Add(status.Counters)
	s := &Summary{
		Version: 1,
		Spider:  def.Name,
		Started: status.Started,
		Seconds: elapsed.Round(time.Millisecond).Seconds(),

		Pages:       counts[PagesProcessed],
		Items:       counts.groupBySuffix(WrittenPrefix).Total(),
		Requests:    counts[RequestsSent],
		Bytes:       counts[BytesReceived],
		Waiting:     status.Waiting,
		UnderWay:    status.Leased,
		Failed:      status.Failed,
		Rejected:    counts.countEvents(spider.EventItemRejected),
		FieldErrors: counts.countEvents(spider.EventFieldError),

		Responses:    counts.groupBySuffix(ResponsesPrefix),
		GivenUp:      counts.groupBySuffix(FailedPrefix),
		NotSent:      counts.groupBySuffix(NotSentPrefix),
		Skipped:      counts.groupBySuffix(SkippedPrefix),
		DroppedHosts: counts.groupBySuffix(DroppedHostPrefix),
		Counts:       counts,

		// Not nil, so that the JSON has [] and not null.
		Types: []ItemTypeStats{}, Problems: []string{}, Gaps: []string{}, Warnings: []string{},
		Lost: []PageLosses{},
	}
	if duplicateCount := counts[frontier.CounterDuplicates]; duplicateCount > 0 {
		s.NotSent["duplicate"] = duplicateCount
	}
	// A distributed frontier fails a request on which workers repeatedly crash, and no worker counts it.
	if uncounted := s.Failed - s.GivenUp.Total(); uncounted > 0 {
		s.GivenUp[ReasonLostWorker] = uncounted
	}
	s.isSetByPipeline = map[string]bool{}
	for _, t := range def.Items {
		typeStats := ItemTypeStats{Name: t.Name, Items: counts[WrittenPrefix+t.Name]}
		for _, f := range t.Fields {
			if f.SetByPipeline {
				s.isSetByPipeline[t.Name+"."+f.Name] = true
			}
			if !f.Hidden {
				filledCount := counts[formatFilledCounterName(t.Name, f.Name)]
				typeStats.Fields = append(typeStats.Fields, FieldStats{Name: f.Name, At: f.At, Filled: filledCount})
			}
		}
		s.Types = append(s.Types, typeStats)
	}
	return s
}

// Errors returns the number of failed requests, rejected items and field errors.
func (s *Summary) Errors() int64 { return s.Failed + s.Rejected + s.FieldErrors }
