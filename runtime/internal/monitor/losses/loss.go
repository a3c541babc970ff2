// Package losses tracks the requests of a crawl that gave no data, and decides which of them count as given up.
//
// Whether a dead link or an empty page matters depends on how many there are, which is known only at the end. So
// each loss is a record of the frontier, committed with its request, and [Resolve] evaluates them all. The result is
// therefore the same in memory, in a resumed job and on Redis.
package losses

import (
	"encoding/json"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

const (
	recordPrefix  = "lost/"
	formatVersion = 1
)

// The causes that are not the reason of a failed download. They are stored.
const (
	CauseEmptyPage      = "empty_page"
	CauseSharedRedirect = "shared_redirect"
	CauseNoRows         = "no_rows"
	// CauseEmptyLastPage is the usual end of some paginations, so it only makes the next crawl send the request.
	CauseEmptyLastPage = "empty_last_page"
)

// Loss is a request that gave no data, or that did so if enough others have its RedirectTarget.
type Loss struct {
	Request *request.Request `json:"-"`
	// Cause is the last part of a counter's name. It is empty if only RedirectTarget can make the request a loss.
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message,omitempty"`
	// RedirectTarget is the URL, without secrets, at which a temporary redirect ended.
	RedirectTarget string `json:"redirect_target,omitempty"`
	// Counter is the counter that the request was added to. It is decremented if the request is given up later.
	Counter   string `json:"counter,omitempty"`
	IsGivenUp bool   `json:"given_up,omitempty"`
	// IsDropped is set if the loss has no effect on the exit status, as when an earlier crawl lost the request too.
	IsDropped bool `json:"dropped,omitempty"`
}

// IsNotFound reports whether the response had the status 404 or 410.
func (l Loss) IsNotFound() bool { return l.Cause == "http_404" || l.Cause == "http_410" }

type storedLoss struct {
	Version int `json:"version"`
	Loss
	EncodedRequest []byte `json:"request"`
}

// EncodeRecord returns the record that stores l under the LossID of its request.
func (l Loss) EncodeRecord() frontier.Record {
	value, _ := json.Marshal(storedLoss{formatVersion, l, l.Request.AppendEncoded(nil)}) // no field can fail
	return frontier.Record{Name: recordPrefix + l.Request.LossID, Value: value}
}

// NewDeletionRecord returns the record that deletes the loss with the given ID.
func NewDeletionRecord(lossID string) frontier.Record {
	return frontier.Record{Name: recordPrefix + lossID}
}

func decodeRecord(record frontier.Record) (loss Loss, err error) {
	var stored storedLoss
	if err := json.Unmarshal(record.Value, &stored); err != nil {
		return loss, frontier.NewIncompatibleStateError("its record %q is malformed: %v", record.Name, err)
	}
	if stored.Version != formatVersion {
		return loss, frontier.NewIncompatibleStateError(
			"its record %q has format version %d, expected %d", record.Name, stored.Version, formatVersion)
	}
	stored.Request, err = request.Decode(stored.EncodedRequest)
	return stored.Loss, err
}
