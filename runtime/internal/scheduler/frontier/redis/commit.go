package redis

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

func (w *worker) Commit(ctx context.Context, changes []frontier.Change) ([]int, error) {
	listKeys, err := w.collectListKeys(changes)
	if err != nil {
		return nil, err
	}
	w.commitMu.Lock()
	defer w.commitMu.Unlock()

	args := []any{w.commitCount + 1, frontier.CounterQueued, frontier.CounterDuplicates, len(listKeys)}
	args = append(args, listKeys...)
	args = append(args, len(changes))
	sent := make([][]request.Fingerprint, len(changes))
	for i := range changes {
		// Each change starts with its argument count, so that the script can skip one whose lease has expired.
		start := len(args)
		args = append(args, 0, uint64(changes[i].Lease))
		args = w.appendOutcome(args, &changes[i])
		args, sent[i] = w.appendEffects(args, &changes[i])
		args[start] = len(args) - start - 2
	}
	// Count the commit even if the call fails. If it did not arrive, Redis treats the gap in the numbering as a
	// rollback and requeues this worker's leases.
	w.commitCount++
	reply, err := w.callScript(ctx, "commit", args...).Slice()
	if err != nil {
		return nil, err
	}
	w.handleRollback(reply[0].(int64))

	var lost []int
	for _, i := range castElements[int64](reply[1]) {
		lost = append(lost, int(i))
		sent[i] = nil
		w.mu.Lock()
		delete(w.leases, changes[i].Lease)
		w.mu.Unlock()
	}
	w.seen.add(sent)
	w.lastStatus.addChanges(changes, lost)
	return lost, nil
}

// collectListKeys returns the distinct keys of the rows in changes.
func (w *worker) collectListKeys(changes []frontier.Change) ([]any, error) {
	_, isCluster := w.client.(*goredis.ClusterClient)
	itemsKey := w.options.Schema.Spider + ":items"
	var listKeys []any
	for i := range changes {
		for _, row := range changes[i].Rows {
			if slices.Contains(listKeys, any(row.Key)) {
				continue
			}
			if isCluster && extractHashTag(row.Key) != itemsKey {
				return nil, fmt.Errorf("on Redis Cluster the output key must be %s or contain {%s}, "+
					"to be in the crawl's slot; got %s", itemsKey, itemsKey, row.Key)
			}
			listKeys = append(listKeys, row.Key)
		}
	}
	return listKeys, nil
}

// extractHashTag returns the part of key that determines its Cluster slot.
func extractHashTag(key string) string {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
		return tag
	}
	return key
}

// appendOutcome appends the outcome of the lease and of its claims, in the order that applyChange in lease.lua
// reads.
func (w *worker) appendOutcome(args []any, change *frontier.Change) []any {
	w.mu.Lock()
	defer w.mu.Unlock()
	var body []byte
	var endedKeys, storedKeys []frontier.Key
	if active := w.leases[change.Lease]; active != nil {
		if active.request != nil && (change.Outcome == frontier.Requeue || change.Outcome == frontier.Fail) {
			r := *active.request
			if change.Request != nil {
				r = *change.Request
			}
			if change.Outcome == frontier.Fail {
				r.ResetAttempts()
			}
			body = encodeBody(&r)
		}
		var heldKeys []frontier.Key
		storedKeys, heldKeys = change.PartitionClaims(slices.Collect(maps.Keys(active.claims)))
		for key := range active.claims {
			if !slices.Contains(heldKeys, key) {
				endedKeys = append(endedKeys, key)
				delete(active.claims, key)
			}
		}
		if change.Outcome != frontier.KeepLease {
			delete(w.leases, change.Lease)
		}
	}
	args = append(args, int(change.Outcome), body, toMilliseconds(change.RequeueDelay), change.FailureReason)
	for _, keys := range [][]frontier.Key{endedKeys, storedKeys} {
		args = append(args, len(keys))
		for _, key := range keys {
			args = append(args, encodeKey(key))
		}
	}
	return args
}

// appendEffects appends the requests, records, rows and counters of change. It also returns the fingerprints that
// Redis has once the change is applied.
func (w *worker) appendEffects(args []any, change *frontier.Change) ([]any, []request.Fingerprint) {
	var sent []request.Fingerprint
	start, knownCount := len(args), 0
	args = append(args, 0)
	for _, r := range change.NewRequests {
		var hash []byte
		isSeed := r.Kind == request.KindStart || r.ResendCount > 0 // scheduler_persist does not filter these
		if r.UsesDuplicateFilter() {
			fingerprint := r.Fingerprint()
			if !isSeed && w.IsKnownDuplicate(fingerprint) {
				knownCount++
				continue
			}
			hash = fingerprint[:hashSize]
			sent = append(sent, fingerprint)
		}
		args = append(args, hash, isSeed, encodeBody(r))
	}
	args[start] = len(change.NewRequests) - knownCount

	args = append(args, len(change.Failures))
	for _, failure := range change.Failures {
		args = append(args, encodeBody(failure.Request), failure.Reason)
	}
	args = append(args, len(change.Records))
	for _, record := range change.Records {
		args = append(args, record.Name, record.Version, record.Value)
	}
	args = append(args, len(change.Logs))
	for _, entry := range change.Logs {
		args = append(args, entry.Name, entry.Data)
	}
	args = append(args, len(change.Rows))
	for _, row := range change.Rows {
		args = append(args, row.Key, row.JSON)
	}
	args = append(args, len(change.Counters)+1, frontier.CounterDuplicates, knownCount)
	for name, n := range change.Counters {
		args = append(args, name, n)
	}
	return args, sent
}

// encodeBody encodes r, prefixed with the fields that the scripts read: score, host and task.
func encodeBody(r *request.Request) []byte {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 256), math.Float64bits(0-float64(r.Priority)))
	for _, text := range [...]string{r.Host(), r.Task} {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
	}
	return r.AppendEncoded(b)
}

func (w *worker) IsKnownDuplicate(fingerprint request.Fingerprint) bool {
	return w.seen.contains(fingerprint)
}
