package memory

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// Ref identifies a queued request. Refs increase in the order of insertion.
type Ref int64

// Journal stores the waiting requests for a Store, and receives every change that must be persisted.
type Journal interface {
	AddRequest(r *request.Request, dueTime time.Time) Ref
	LoadRequest(Ref) (*request.Request, error)
	RemoveRequest(Ref)
	AddFailure(frontier.FailedRequest)
	MarkSeen(request.Fingerprint)
	StoreKey(frontier.Key)
	AddToCounter(name string, delta int64)
	StoreRecord(frontier.Record)
	AddLogEntry(frontier.LogEntry) Ref
	// AddProvisionalData stores data that becomes an entry of a log only by ConfirmLogEntry.
	AddProvisionalData(data []byte) Ref
	ConfirmLogEntry(name string, ref Ref)
	LoadLogEntry(Ref) ([]byte, error)
	PublishKeys(excluded []frontier.Key)
}

// lease is a leased request, or a lock.
type lease struct {
	entry
	task     string
	lockName string
	claims   []frontier.Key
}

// Store implements [frontier.Frontier] in memory. With a Journal, it is also the in-memory part of a job.
type Store struct {
	// Tables may be accessed directly only while no method of Store is running.
	Tables

	mu                 sync.RWMutex
	journal            Journal   // may be nil
	spill              spillFile // used only without a journal
	overflow           overflow
	queue              *queue
	provisionalEntries []provisionalEntry
	lastRef            Ref
	lastID             frontier.LeaseID
	leases             map[frontier.LeaseID]*lease
	locks              map[string]bool
	claimed            map[frontier.Key]bool
	tasks              map[string]frontier.TaskCounts
}

// NewStore returns a Store with an empty queue. journal may be nil.
func NewStore(tables Tables, lifo bool, journal Journal) *Store {
	return &Store{
		Tables:   tables,
		journal:  journal,
		queue:    newQueue(lifo),
		overflow: overflow{residentSizes: map[Ref]int{}, offsets: map[Ref]int64{}},
		leases:   map[frontier.LeaseID]*lease{},
		locks:    map[string]bool{},
		claimed:  map[frontier.Key]bool{},
		tasks:    map[string]frontier.TaskCounts{},
	}
}

func (s *Store) Lease(_ context.Context, limits frontier.LeaseRequest) (frontier.LeaseResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := frontier.LeaseResult{PollAfter: s.queue.promoteDueEntries()}
	entries := s.queue.popEntries(limits)
	result.Leases = make([]frontier.Lease, len(entries))
	for i, e := range entries {
		var err error
		e.request, err = s.loadRequest(e)
		if err != nil {
			return frontier.LeaseResult{}, err
		}
		id := s.addLease(&lease{entry: e, task: e.request.Task})
		result.Leases[i] = frontier.Lease{ID: id, Request: e.request}
	}
	result.WaitingCount, result.Idle = s.queue.size, s.isIdle()
	return result, nil
}

func (s *Store) addLease(active *lease) frontier.LeaseID {
	s.lastID++
	s.leases[s.lastID] = active
	return s.lastID
}

func (s *Store) isIdle() bool { return s.queue.size == 0 && len(s.leases) == 0 }

func (s *Store) TryLock(_ context.Context, name string) (frontier.LeaseID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locks[name] {
		return 0, nil
	}
	s.locks[name] = true
	return s.addLease(&lease{lockName: name}), nil
}

func (s *Store) ClaimKeys(_ context.Context, id frontier.LeaseID, keys []frontier.Key) ([]bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	active := s.leases[id]
	if active == nil {
		return nil, frontier.ErrNoLease
	}
	isFirst := make([]bool, len(keys))
	for i, key := range keys {
		if !s.claimed[key] && !s.hasKey(key) {
			isFirst[i] = true
			s.claimed[key] = true
			active.claims = append(active.claims, key)
		}
	}
	return isFirst, nil
}

func (s *Store) Commit(_ context.Context, changes []frontier.Change) ([]int, error) {
	if slices.ContainsFunc(changes, func(c frontier.Change) bool { return len(c.Rows) > 0 }) {
		return nil, errors.New("committing Change.Rows requires a frontier on Redis")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var lost []int
	for i := range changes {
		change := &changes[i]
		if change.Lease != 0 {
			active := s.leases[change.Lease]
			if active == nil {
				lost = append(lost, i)
				continue
			}
			s.applyOutcome(active, change)
		}
		s.applyEffects(change)
	}
	return lost, s.spill.flushIfFull()
}

func (s *Store) PublishKeys(_ context.Context, excluded []frontier.Key) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal != nil && len(s.StagedKeys) > 0 {
		s.journal.PublishKeys(excluded)
	}
	s.MergeStagedKeys(excluded)
	return nil
}

func (s *Store) applyOutcome(active *lease, change *frontier.Change) {
	for _, key := range active.claims {
		delete(s.claimed, key)
	}
	var storedKeys []frontier.Key
	storedKeys, active.claims = change.PartitionClaims(active.claims)
	for _, key := range active.claims {
		s.claimed[key] = true
	}
	for _, key := range storedKeys {
		s.StoreKey(key)
		if s.journal != nil {
			s.journal.StoreKey(key)
		}
	}
	if change.Outcome == frontier.KeepLease {
		return
	}
	delete(s.leases, change.Lease)
	if active.request == nil {
		delete(s.locks, active.lockName)
		return
	}
	s.addTaskCounts(active.task, -1, 0)
	if s.journal != nil {
		s.journal.RemoveRequest(active.ref)
	}
	r := cmp.Or(change.Request, active.request)
	switch change.Outcome {
	case frontier.Requeue:
		var dueTime time.Time
		if change.RequeueDelay > 0 {
			dueTime = time.Now().Add(change.RequeueDelay)
		}
		s.enqueue(r, dueTime)
	case frontier.Fail:
		s.addFailure(frontier.FailedRequest{Request: r, Reason: change.FailureReason})
	}
}

func (s *Store) addFailure(failure frontier.FailedRequest) {
	s.RestoreFailure(failure.Request)
	if s.journal != nil {
		s.journal.AddFailure(failure)
	}
}

func (s *Store) applyEffects(change *frontier.Change) {
	var duplicateCount int64
	for _, r := range change.NewRequests {
		if r.UsesDuplicateFilter() {
			fingerprint := r.Fingerprint()
			if _, seen := s.Seen[fingerprint]; seen {
				duplicateCount++
				continue
			}
			s.Seen[fingerprint] = false
			if s.journal != nil {
				s.journal.MarkSeen(fingerprint)
			}
		}
		s.enqueue(r, time.Time{})
	}
	for _, failure := range change.Failures {
		s.addFailure(failure)
	}
	s.addToCounter(frontier.CounterQueued, int64(len(change.NewRequests))-duplicateCount)
	s.addToCounter(frontier.CounterDuplicates, duplicateCount)
	for name, delta := range change.Counters {
		s.addToCounter(name, delta)
	}
	s.applyLogs(change)
	for _, record := range change.Records {
		record.Value = slices.Clone(record.Value)
		s.StoreRecord(record)
		if s.journal != nil {
			s.journal.StoreRecord(record)
		}
	}
}

func (s *Store) addToCounter(name string, delta int64) {
	if delta == 0 {
		return
	}
	s.Tables.Status.Counters[name] += delta
	if s.journal != nil {
		s.journal.AddToCounter(name, delta)
	}
}

func (s *Store) enqueue(r *request.Request, dueTime time.Time) {
	if s.journal != nil {
		s.RestoreRequest(r, s.journal.AddRequest(r, dueTime), dueTime)
		return
	}
	s.lastRef++
	s.queue.add(r.Host(), entry{r.Priority, s.lastRef, s.storeRequest(s.lastRef, r)}, dueTime)
	s.addTaskCounts(r.Task, 1, 0)
}

func (s *Store) addTaskCounts(id string, openDelta, failedDelta int64) {
	if id == "" {
		return
	}
	task := s.tasks[id]
	task.Open += openDelta
	task.Failed += failedDelta
	if task == (frontier.TaskCounts{}) {
		delete(s.tasks, id)
	} else {
		s.tasks[id] = task
	}
}

// RestoreRequest queues a request that is already in the journal. Like RestoreFailure and ListRefs, it may be
// called only by the journal's owner, while no other method is running.
func (s *Store) RestoreRequest(r *request.Request, ref Ref, dueTime time.Time) {
	s.queue.add(r.Host(), entry{priority: r.Priority, ref: ref}, dueTime)
	s.addTaskCounts(r.Task, 1, 0)
}

// RestoreFailure counts r as failed.
func (s *Store) RestoreFailure(r *request.Request) {
	s.Tables.Status.Failed++
	s.addTaskCounts(r.Task, 0, 1)
}

// ListRefs returns a pointer to the Ref of each waiting or leased request, so that a journal can update them when
// it compacts. The update must preserve their order.
func (s *Store) ListRefs() []*Ref {
	s.mu.RLock()
	defer s.mu.RUnlock()
	refs := make([]*Ref, 0, int(s.queue.size)+len(s.leases))
	for _, h := range s.queue.hosts {
		for i := range h.entries.items {
			refs = append(refs, &h.entries.items[i].ref)
		}
	}
	for i := range s.queue.delayedEntries.items {
		refs = append(refs, &s.queue.delayedEntries.items[i].ref)
	}
	for _, active := range s.leases {
		if active.request != nil {
			refs = append(refs, &active.ref)
		}
	}
	return refs
}

func (s *Store) IsKnownDuplicate(fingerprint request.Fingerprint) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, seen := s.Seen[fingerprint]
	return seen
}

func (s *Store) GetRecord(_ context.Context, name string) (frontier.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	record := s.Records[name]
	record.Name, record.Value = name, slices.Clone(record.Value)
	return record, nil
}

func (s *Store) ListRecords(_ context.Context, prefix string) (records []frontier.Record, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for name, record := range s.Records {
		if strings.HasPrefix(name, prefix) {
			records = append(records, frontier.Record{Name: name, Value: record.Value})
		}
	}
	return records, nil
}

func (s *Store) CountTaskRequests(_ context.Context, ids []string) ([]frontier.TaskCounts, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	tasks := make([]frontier.TaskCounts, len(ids))
	for i, id := range ids {
		tasks[i] = s.tasks[id]
	}
	return tasks, nil
}

func (s *Store) Status(context.Context) (frontier.Status, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	status := s.Tables.Status
	status.Waiting, status.Leased, status.Workers = s.queue.size, int64(len(s.leases)), 1
	status.Counters = maps.Clone(status.Counters)
	return status, nil
}

func (s *Store) Finish(_ context.Context, exit int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := &s.Tables.Status
	if !s.isIdle() {
		return exit, nil
	}
	if !status.Finished {
		status.Finished, status.Exit = true, exit
	}
	return status.Exit, nil
}

// Close removes the temporary file. The leases end with the process.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spill.close()
}
