package runstate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

const (
	// A webhook gets a message for each of the first maxItemMessages items of a run, and one for all the others, which
	// lists at most maxListedItems.
	maxItemMessages = 20
	maxListedItems  = 100
	// Unsent messages are discarded after maxMessageAge, and the oldest beyond maxOutboxLength.
	maxMessageAge   = 7 * 24 * time.Hour
	maxOutboxLength = 500
)

// message is a notification that is not sent yet. Its key is its idempotency key.
type message struct {
	To       string          `json:"to"` // with placeholders for secrets
	Created  time.Time       `json:"created"`
	Position int             `json:"position"` // among the messages with the same Created
	Body     json.RawMessage `json:"body"`
}

// computeMessageID is the same for a message that a resumed run or another worker makes again.
func (s *Session) computeMessageID(to string, content []byte) state.Key {
	return hashKey(fmt.Sprintf("%x %d %q %s", s.id, s.options.Started.UnixNano(), to, content))
}

func (s *Session) encodeMessage(id state.Key, m message) state.Write {
	return state.Write{Bucket: s.nameBucket(outboxBucket), Key: id, Value: encodeJSON(m)}
}

// queueItemMessages adds the journal's messages to the outbox.
func (p *publication) queueItemMessages(ctx context.Context) error {
	now := time.Now()
	queueMessage := func(id state.Key, to string, body []byte) {
		p.writes = append(p.writes, p.encodeMessage(id, message{to, now, len(p.writes), body}))
	}
	isQueued, counts, listedBodies := map[state.Key]bool{}, map[string]int{}, map[string][][]byte{}
	err := p.forEachRecord(ctx, state.OpNotify, func(record state.Record) bool {
		to, id := record.Name, p.computeMessageID(record.Name, record.Data)
		if isQueued[id] {
			return true
		}
		isQueued[id] = true
		counts[to]++
		if counts[to] <= maxItemMessages {
			queueMessage(id, to, record.Data)
		} else if len(listedBodies[to]) < maxListedItems {
			listedBodies[to] = append(listedBodies[to], slices.Clone(record.Data))
		}
		return true
	})
	for _, notification := range p.options.Runner.Spider.Notify {
		if to := notification.To; listedBodies[to] != nil && notification.DescribeRest != nil {
			body := notification.DescribeRest(p.options.Schema.Spider, counts[to]-maxItemMessages, listedBodies[to])
			queueMessage(p.computeMessageID(to, body), to, body)
			delete(listedBodies, to)
		}
	}
	return err
}

// listEvents returns the events of a run, the most specific first.
func listEvents(exit, previousExit int) []string {
	switch {
	case exit == stats.ExitGaps:
		return []string{spider.RunHadGaps}
	case exit != stats.ExitComplete:
		return []string{spider.RunFailed}
	case previousExit != stats.ExitComplete:
		return []string{spider.RunRecovered, spider.RunSucceeded}
	}
	return []string{spider.RunSucceeded}
}

// describeRun returns the messages about a run, by their keys.
func (s *Session) describeRun(summary *stats.Summary) map[state.Key]message {
	messages, events := map[state.Key]message{}, listEvents(summary.Exit, s.header.ReportedExit)
	for position, notification := range s.options.Runner.Spider.Notify {
		if notification.DescribeRun == nil || notification.To == "" {
			continue
		}
		if body := notification.DescribeRun(events, encodeJSON(summary)); body != nil {
			id := s.computeMessageID(notification.To, fmt.Append(nil, position, summary.Exit))
			messages[id] = message{notification.To, time.Now(), position, body}
		}
	}
	return messages
}

// sendOutbox sends the stored messages, and deletes each one as soon as its webhook has it.
func (s *Session) sendOutbox(ctx context.Context, summary *stats.Summary) error {
	bucket := s.nameBucket(outboxBucket)
	var messages map[state.Key]message
	err := s.retry(ctx, func() (err error) {
		messages, err = scanJSON[message](ctx, s.options.Store, bucket)
		return err
	})
	if err != nil {
		return err
	}
	return s.sendMessages(ctx, summary, messages, func(id state.Key) error {
		return s.commitBatch(ctx, state.NewBatch(state.Write{Bucket: bucket, Key: id}))
	})
}

// sendMessages sends messages in their order, and reports those that fail as warnings of summary.
func (s *Session) sendMessages(
	ctx context.Context, summary *stats.Summary, messages map[state.Key]message, deleteMessage func(state.Key) error,
) error {
	ids := slices.SortedFunc(maps.Keys(messages), func(a, b state.Key) int {
		return cmp.Or(messages[a].Created.Compare(messages[b].Created), messages[a].Position-messages[b].Position)
	})
	runner := s.options.Runner
	notifications := runner.Spider.Notify
	failures, unsentCounts, discardedCount := map[int]error{}, map[int]int{}, 0
	for position, id := range ids {
		m := messages[id]
		index := slices.IndexFunc(notifications, func(n spider.Notification) bool { return n.To == m.To })
		isExpired := time.Since(m.Created) > maxMessageAge || len(ids)-position > maxOutboxLength
		isSent := false
		// After one failure, a webhook is not tried again in this run, unless it only rejected that message.
		if index >= 0 && (failures[index] == nil || errors.Is(failures[index], spider.ErrMessageRejected)) {
			err := notifications[index].Send(ctx, runner.Secrets.Fill(m.To), fmt.Sprintf("%x", id), m.Body)
			isSent, failures[index] = err == nil, cmp.Or(err, failures[index])
		}
		switch {
		case !isSent && !isExpired:
			unsentCounts[index]++
			continue
		case !isSent:
			discardedCount++
		}
		if err := deleteMessage(id); err != nil {
			return err
		}
	}
	for index, notification := range notifications {
		if count := unsentCounts[index]; count > 0 {
			cause := runner.Secrets.Redact(failures[index].Error())
			s.options.Log.Error("cannot send a notification", "at", notification.At, "error", cause)
			summary.AddWarning("%s: %s not sent (%s); a run that has this state tries again",
				notification.At, humanize.FormatCount(count, "notification"), cause)
		}
	}
	if discardedCount > 0 {
		summary.AddWarning("%s discarded, because no webhook accepted them in time",
			humanize.FormatCount(discardedCount, "old notification"))
	}
	return nil
}

// ReportFailure notifies of a run that could not use its state. options needs only Runner and Log.
func ReportFailure(ctx context.Context, options Options, summary *stats.Summary) {
	options.Started = summary.Started
	s := &Session{options: options}
	_ = s.sendMessages(ctx, summary, s.describeRun(summary), func(state.Key) error { return nil }) // nothing can fail
}
