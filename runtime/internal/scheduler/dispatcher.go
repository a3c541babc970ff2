// Package scheduler decides which requests a crawl sends, and when. The Seeder and the TaskFeeder
// put start requests into the frontier, and the Dispatcher leases requests from it.
package scheduler

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
)

// Signal wakes the Dispatcher. Notifications that arrive while it is busy count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Job is a leased request. Its receiver must end the lease by a commit, and close the reservation.
type Job struct {
	frontier.Lease
	Reservation *hostlimit.Reservation
	// RecordsChangedAt is when a change to the frontier's records was last seen. A session that was
	// loaded earlier may be stale.
	RecordsChangedAt time.Time
}

// DispatcherOptions are the dependencies of a Dispatcher.
type DispatcherOptions struct {
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier
	Limiter   *hostlimit.Limiter
	// Wake must be notified whenever the frontier or the limiter may have more to offer.
	Wake Signal
	// IsSeedingDone reports whether every start request is in the frontier.
	IsSeedingDone  func() bool
	MaxIdleWorkers int
}

// Dispatcher leases as many requests as the limiter has capacity for.
type Dispatcher struct {
	options      DispatcherOptions
	waitingCount atomic.Int64
	hostQueries  chan hostQuery
}

// hostQuery is a call of HasIdleHost.
type hostQuery struct {
	hosts []string
	reply chan bool
}

// NewDispatcher returns a dispatcher that has not started.
func NewDispatcher(options DispatcherOptions) *Dispatcher {
	return &Dispatcher{options: options, hostQueries: make(chan hostQuery, 1)}
}

// HasIdleHost reports whether one of hosts has capacity for a request, and has none waiting. It waits for the next
// lease. One goroutine may call it at a time.
func (d *Dispatcher) HasIdleHost(ctx context.Context, hosts []string) bool {
	if len(hosts) == 0 || ctx.Err() != nil {
		return false
	}
	query := hostQuery{hosts, make(chan bool, 1)}
	d.hostQueries <- query
	d.options.Wake.Notify()
	select {
	case isIdle := <-query.reply:
		return isIdle
	case <-ctx.Done():
		return false
	}
}

func (d *Dispatcher) answerHostQuery(limits frontier.LeaseRequest, leases []frontier.Lease) {
	if len(d.hostQueries) == 0 {
		return
	}
	query, leaseCounts := <-d.hostQueries, map[string]int{}
	for _, lease := range leases {
		leaseCounts[lease.Request.Host()]++
	}
	hasCapacity := func(host string) bool { return limits.CapacityFor(host) > leaseCounts[host] }
	query.reply <- len(leases) < limits.MaxTotal && slices.ContainsFunc(query.hosts, hasCapacity)
}

// CountWaiting returns the number of requests that were queued at the last lease.
func (d *Dispatcher) CountWaiting() int64 { return d.waitingCount.Load() }

// Run calls process concurrently for each leased request, until the run drains or the crawl is
// complete. It returns after the last call has.
func (d *Dispatcher) Run(process func(Job)) (isComplete bool) {
	workers := newWorkerPool(d.options.MaxIdleWorkers, process)
	defer workers.close()
	dispatchCtx := d.options.Lifecycle.DispatchContext()
	var recordRevision int64
	var recordsChangedAt time.Time

	for dispatchCtx.Err() == nil {
		isSeedingDone := d.options.IsSeedingDone() // before the lease, which then sees every seed
		var result frontier.LeaseResult
		leaseRequest := d.options.Limiter.LeaseRequest()
		if leaseRequest.MaxTotal > 0 {
			var err error
			result, err = d.options.Frontier.Lease(d.options.Lifecycle.Context(), leaseRequest)
			if d.options.Lifecycle.AbortOnError(err) {
				break
			}
			d.waitingCount.Store(result.WaitingCount)
			if result.RecordRevision != recordRevision {
				recordRevision, recordsChangedAt = result.RecordRevision, time.Now()
			}
		}
		d.answerHostQuery(leaseRequest, result.Leases)
		if isSeedingDone && result.Idle {
			return true
		}
		for _, lease := range result.Leases {
			workers.submit(Job{lease, d.options.Limiter.Reserve(lease.Request.Host()), recordsChangedAt})
		}
		var poll <-chan time.Time
		if result.PollAfter > 0 {
			poll = time.After(result.PollAfter)
		}
		select {
		case <-d.options.Wake:
		case <-poll:
		case <-dispatchCtx.Done():
		}
	}
	return false
}

// workerPool runs each job on its own goroutine. It reuses idle goroutines, because their stacks
// have already grown to the size that parsing needs.
type workerPool struct {
	process   func(Job)
	jobs      chan Job
	idleSlots chan struct{}
	workers   sync.WaitGroup
}

func newWorkerPool(maxIdle int, process func(Job)) *workerPool {
	return &workerPool{process: process, jobs: make(chan Job), idleSlots: make(chan struct{}, maxIdle)}
}

func (p *workerPool) submit(job Job) {
	select {
	case p.jobs <- job:
	default:
		p.startWorker(job)
	}
}

func (p *workerPool) startWorker(first Job) {
	p.workers.Go(func() {
		for job, ok := first, true; ok; job, ok = p.waitForJob() {
			p.process(job)
		}
	})
}

func (p *workerPool) waitForJob() (job Job, ok bool) {
	select {
	case p.idleSlots <- struct{}{}:
		job, ok = <-p.jobs
		<-p.idleSlots
	default:
	}
	return job, ok
}

// close waits for the running jobs.
func (p *workerPool) close() {
	close(p.jobs)
	p.workers.Wait()
}
