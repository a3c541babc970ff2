// Package frontier defines the state of a crawl: the queue of waiting requests, the duplicate filter, and the
// keys, counters and records that are committed with them.
//
// One invariant provides crash safety, on one machine and on many: a request is leased, not removed, and all
// effects of handling it are committed atomically with its completion, in one [Change].
//
// The implementations are in the packages memory, jobdir and redis.
package frontier

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// Frontier is one worker's handle on the state of a crawl. Its methods are safe for concurrent use. Any error from
// them ends the worker's crawl.
type Frontier interface {
	// Lease leases waiting requests, highest priority first. It does not block when none is ready.
	Lease(ctx context.Context, limits LeaseRequest) (LeaseResult, error)

	// TryLock acquires a lease on name, or returns zero if that is held. Like any lease, it is released by a
	// Change or when its worker exits.
	TryLock(ctx context.Context, name string) (LeaseID, error)

	// ClaimKeys reports for each key whether lease is the first to claim it. Other leases are denied the key from
	// now on, but it is stored only when lease is committed, and is released otherwise.
	ClaimKeys(ctx context.Context, lease LeaseID, keys []Key) ([]bool, error)

	// Commit applies changes in order, atomically and durably. It returns the indexes of the changes that had no
	// effect because their lease had expired. It retains the requests, so the caller must not modify them
	// afterwards.
	Commit(ctx context.Context, changes []Change) (lost []int, err error)

	// IsKnownDuplicate reports, without I/O, whether a request is certainly a duplicate. Commit also filters
	// duplicates; this check saves building the request. A caller that drops a request on this result adds it to
	// CounterDuplicates.
	IsKnownDuplicate(fingerprint request.Fingerprint) bool

	// GetRecord returns a committed record. Its Value is nil if the record does not exist.
	GetRecord(ctx context.Context, name string) (Record, error)

	// ListRecords returns the committed records whose names start with prefix, in no particular order. The caller
	// must not modify their values, and their versions are not set.
	ListRecords(ctx context.Context, prefix string) ([]Record, error)

	// ReadLog yields the committed entries of a log, from startIndex on. The caller owns them.
	ReadLog(ctx context.Context, name string, startIndex int64) iter.Seq2[[]byte, error]

	// PublishKeys makes the staged `only` keys last beyond this crawl, and discards those in excluded.
	PublishKeys(ctx context.Context, excluded []Key) error

	// ScanKeys calls visit with each `only` key of the crawl's params. visit must not use the frontier.
	ScanKeys(ctx context.Context, visit func(Key)) error

	// CountTaskRequests returns the request counts of each task in ids.
	CountTaskRequests(ctx context.Context, ids []string) ([]TaskCounts, error)

	// Status describes the whole crawl.
	Status(ctx context.Context) (Status, error)

	// Finish records the exit status of a crawl whose seeds are all committed and whose outputs are closed, so
	// that the next run starts a new crawl. It returns the status of the first worker that finished. While a
	// request is waiting or a lease is held, it records nothing and returns exit.
	Finish(ctx context.Context, exit int) (int, error)

	// Close requeues the requests that are still leased.
	Close() error
}

// Distributed is a Frontier that several workers share.
type Distributed interface {
	Frontier

	// AcquireHostSlot blocks until all workers together have fewer than limit requests in flight to host, host is
	// not paused, and the delay of the previous slot has elapsed. Call release when the download ends.
	AcquireHostSlot(ctx context.Context, host string, limit int, delay time.Duration) (release func(), err error)

	// PauseHost denies every worker a slot on host for duration.
	PauseHost(ctx context.Context, host string, duration time.Duration) error

	// ConsumeSeeds converts a batch of the seeds that other programs pushed to key into requests, and returns the
	// size of the batch. Each seed is committed exactly once, even across crashes. A seed for which parse fails is
	// moved to the list of malformed seeds. kind is list, set or zset, or empty to accept the type that key has.
	ConsumeSeeds(ctx context.Context, key, kind string, parse SeedParser) (int, error)
}

// SeedParser converts one pushed seed into requests.
type SeedParser = func(seed []byte) ([]*request.Request, error)

// Driver opens a frontier on a server. It is part of the server's backend.
type Driver interface {
	// CheckURL returns an error if url is malformed. It performs no I/O.
	CheckURL(url string) error
	Open(ctx context.Context, url string, options Options) (Distributed, error)
	// HasUnfinishedCrawl reports whether the server is known to hold a crawl that Open would resume.
	HasUnfinishedCrawl(ctx context.Context, url string, options Options) bool
}

// LeaseID identifies one lease of this worker. It is never zero.
type LeaseID uint64

// ErrNoLease is returned by ClaimKeys for a lease that was never granted or has ended.
var ErrNoLease = errors.New("a key was claimed without a lease")

// Lease is a request that this worker must end with a Change. The worker owns Request and may modify it.
type Lease struct {
	ID      LeaseID
	Request *request.Request
}

// LeaseRequest limits the number of requests that Lease returns. Hosts are named by [request.Request.Host].
type LeaseRequest struct {
	MaxTotal            int
	DefaultHostCapacity int            // for each host that is not in HostCapacity
	HostCapacity        map[string]int // read only during the call
}

// CapacityFor returns the maximum number of requests to lease for host.
func (r LeaseRequest) CapacityFor(host string) int {
	if capacity, ok := r.HostCapacity[host]; ok {
		return capacity
	}
	return r.DefaultHostCapacity
}

// LeaseResult is the result of Lease.
type LeaseResult struct {
	Leases []Lease
	// WaitingCount is the number of requests still in the queue, including delayed ones.
	WaitingCount int64
	// Idle is set if no request is waiting and no worker holds a lease or a lock. If all seeds were committed
	// before the call, the crawl is complete.
	Idle bool
	// PollAfter is the time after which more requests may be ready without a commit by this worker. Zero means
	// never.
	PollAfter time.Duration
	// RecordRevision changes whenever a record of a distributed crawl does.
	RecordRevision int64
}

// TaskCounts counts the requests that have a task's id. The task is complete when its seeds are committed and Open
// is zero.
type TaskCounts struct {
	Open   int64 // waiting or leased
	Failed int64
}

// Status describes a crawl.
type Status struct {
	Started  time.Time
	Resumed  bool // the crawl existed before this worker opened it
	Reopened bool // the crawl had finished, and was continued to retry or add requests
	Finished bool
	Exit     int // valid if Finished is set
	// FollowsClearedCrawl is set from when an unfinished crawl is cleared until a later one succeeds. Known pages then
	// do not mean that the pages behind them were crawled.
	FollowsClearedCrawl bool
	// LacksFileNotes is set for a crawl on Redis that a release started whose workers did not record which files
	// they write.
	LacksFileNotes bool

	Waiting  int64
	Leased   int64 // includes locks
	Failed   int64 // failed and not yet retried
	Workers  int64
	Counters map[string]int64
}

// FailedRequest is a request that failed permanently or ran out of retries.
type FailedRequest struct {
	Request *request.Request
	Reason  string
}
