package frontier

import (
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// Outcome is the effect of a Change on its lease. The Redis scripts depend on the numeric values.
type Outcome uint8

const (
	Done      Outcome = iota // the request is complete, or the lock is released
	KeepLease                // the lease continues: the change is a batch of seeds or part of a large page
	Requeue                  // the request returns to the queue, and its claims are released
	Fail                     // the request is added to the failed requests
)

// Change is all the effects of handling one request.
type Change struct {
	Lease         LeaseID // zero if the change belongs to no lease
	Outcome       Outcome
	Request       *request.Request // Requeue, Fail: if not nil, stored instead of the leased request
	RequeueDelay  time.Duration    // Requeue: the minimum time until the next lease
	KeepsClaims   bool             // Requeue: the claims are stored, as for Fail
	FailureReason string           // Fail only
	// StagesKeys makes the `only` keys of the lease count for this crawl alone, until [Frontier.PublishKeys].
	StagesKeys bool

	NewRequests  []*request.Request // queued unless they are duplicates
	Failures     []FailedRequest    // requests that had ended as Done, to add to the failed requests
	ReleasedKeys []Key              // claims to release, because their item was not written
	Counters     map[string]int64   // added to the crawl's counters
	Records      []Record
	Logs         []LogEntry
	LogMode      LogMode
	Rows         []Row // requires a Distributed frontier
}

// PartitionClaims returns the claims of c.Lease that are stored now, and those that the lease continues to hold.
// The others are released.
func (c *Change) PartitionClaims(claims []Key) (stored, held []Key) {
	if c.Outcome == Requeue && !c.KeepsClaims {
		return nil, nil
	}
	isReleased := make(map[Key]bool, len(c.ReleasedKeys))
	for _, key := range c.ReleasedKeys {
		isReleased[key] = true
	}
	for _, key := range claims {
		switch {
		case isReleased[key]:
		case key.Kind == IncrementalKey && c.StagesKeys:
			key.Kind = StagedKey
			stored = append(stored, key)
		case key.Kind != FinalURLKey || c.Outcome == Done:
			stored = append(stored, key)
		case c.Outcome == KeepLease:
			held = append(held, key)
		}
	}
	return stored, held
}

// The names of the counters that a frontier increments itself.
const (
	CounterQueued         = "requests/queued"
	CounterDuplicates     = "requests/duplicate"
	CounterMalformedSeeds = "seeds/malformed"
)

// KeyKind determines the namespace and lifetime of a Key. The numeric values are stored.
type KeyKind uint8

const (
	// FinalURLKey is the fingerprint of a response's URL after redirects. Only Done stores it, and it then also
	// filters requests.
	FinalURLKey KeyKind = iota
	// DedupeKey is the key of a `dedupe` step. It lasts for one crawl.
	DedupeKey
	// IncrementalKey is the key of an `only` step. It lasts across crawls, and can be claimed again with another
	// Digest.
	IncrementalKey
	// StagedKey is how an IncrementalKey is stored until it is published. It is never claimed.
	StagedKey
)

// Key is a value that at most one lease can claim.
type Key struct {
	Kind   KeyKind
	Hash   request.Fingerprint
	Digest uint64 // IncrementalKey: a hash of the item's content, or zero
}

// Record is a small named value that lasts as long as the crawl, such as the seed cursor, a session or the output
// checkpoint.
type Record struct {
	Name  string
	Value []byte // empty deletes the record
	// A write is ignored if the stored Version is higher, so that a slow page cannot overwrite a newer login.
	Version int64
}

// Row is an item for a list on the Redis server that stores the crawl.
type Row struct {
	Key  string
	JSON []byte
}
