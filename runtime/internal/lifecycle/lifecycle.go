// Package lifecycle holds the shutdown state that the stages of one run share.
//
// A run has three nested contexts. Cancelling one also cancels those below it.
//
//	Context          cancelled by a fatal error or by the caller; nothing more is committed
//	InFlightContext  cancelled when the results of in-flight requests are no longer needed
//	DispatchContext  cancelled by a drain; no new request is sent, in-flight ones finish
package lifecycle

import (
	"context"
	"errors"
)

var (
	// ErrStopped ends work that a shutdown cut short. The request has not failed, and is requeued.
	ErrStopped = errors.New("the crawl has stopped")
	// ErrInterrupted is the cause of a shutdown that the caller or a signal asked for.
	ErrInterrupted = errors.New("interrupted")
)

// limitError is the cause of a drain at a limit. It is the name of the setting or flag.
type limitError string

func (e limitError) Error() string { return string(e) }

// Lifecycle is safe for concurrent use.
type Lifecycle struct {
	runCtx, inFlightCtx, dispatchCtx context.Context

	cancelRun, cancelDispatch context.CancelCauseFunc
	cancelInFlight            context.CancelFunc
}

// New returns the lifecycle of a run. It keeps the values of ctx, and ignores its cancellation.
func New(ctx context.Context) *Lifecycle {
	l := &Lifecycle{}
	l.runCtx, l.cancelRun = context.WithCancelCause(context.WithoutCancel(ctx))
	l.inFlightCtx, l.cancelInFlight = context.WithCancel(l.runCtx)
	l.dispatchCtx, l.cancelDispatch = context.WithCancelCause(l.inFlightCtx)
	return l
}

// Context is for operations on the frontier and the outputs.
func (l *Lifecycle) Context() context.Context { return l.runCtx }

// InFlightContext is for the download and the page function of a request that was sent.
func (l *Lifecycle) InFlightContext() context.Context { return l.inFlightCtx }

// DispatchContext is for seeding, and for the waits before a request is sent.
func (l *Lifecycle) DispatchContext() context.Context { return l.dispatchCtx }

// Abort stops the run immediately. The first cause is kept.
func (l *Lifecycle) Abort(cause error) { l.cancelRun(cause) }

// AbortOnError aborts the run if err is not nil, and reports whether it did.
func (l *Lifecycle) AbortOnError(err error) bool {
	if err != nil {
		l.Abort(err)
	}
	return err != nil
}

// StopOnError returns ErrStopped for the error of an operation under ctx. Unless ctx is cancelled,
// which explains err, it first aborts the run.
func (l *Lifecycle) StopOnError(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		l.Abort(err)
	}
	return ErrStopped
}

// Drain stops sending requests. The first cause is kept.
func (l *Lifecycle) Drain(cause error) { l.cancelDispatch(cause) }

// DrainAtLimit is Drain because of the named setting or flag.
func (l *Lifecycle) DrainAtLimit(name string) { l.Drain(limitError(name)) }

// CancelInFlight drains the run and also abandons the in-flight requests.
func (l *Lifecycle) CancelInFlight() { l.cancelInFlight() }

// ReachedLimit returns the name of the limit that drained the run, or "".
func (l *Lifecycle) ReachedLimit() string {
	name, _ := errors.AsType[limitError](context.Cause(l.dispatchCtx))
	return string(name)
}
