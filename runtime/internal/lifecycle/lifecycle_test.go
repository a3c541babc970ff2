package lifecycle

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestEachShutdownCancelsItsOwnContextsAndThoseBelow(t *testing.T) {
	type cancelled struct{ run, inFlight, dispatch bool }
	for name, test := range map[string]struct {
		shutDown      func(*Lifecycle)
		expected      cancelled
		expectedLimit string
	}{
		"no error":         {func(l *Lifecycle) { l.AbortOnError(nil) }, cancelled{}, ""},
		"drain":            {func(l *Lifecycle) { l.Drain(ErrInterrupted) }, cancelled{dispatch: true}, ""},
		"first limit":      {func(l *Lifecycle) { l.DrainAtLimit("a"); l.DrainAtLimit("b") }, cancelled{dispatch: true}, "a"},
		"cancel in flight": {(*Lifecycle).CancelInFlight, cancelled{inFlight: true, dispatch: true}, ""},
		"error":            {func(l *Lifecycle) { l.AbortOnError(io.EOF) }, cancelled{true, true, true}, ""},
	} {
		l := New(t.Context())
		test.shutDown(l)
		actual := cancelled{
			l.Context().Err() != nil,
			l.InFlightContext().Err() != nil,
			l.DispatchContext().Err() != nil,
		}
		if actual != test.expected || l.ReachedLimit() != test.expectedLimit {
			t.Errorf(
				"%s: got %+v with limit %q, expected %+v with %q", name, actual, l.ReachedLimit(), test.expected,
				test.expectedLimit,
			)
		}
	}
}

func TestStopOnErrorAbortsOnlyForAnUnexplainedError(t *testing.T) {
	l := New(t.Context())
	l.Drain(ErrInterrupted)
	err := l.StopOnError(l.DispatchContext(), context.Canceled)
	if !errors.Is(err, ErrStopped) || l.Context().Err() != nil {
		t.Errorf("after a drain: got %v with run error %v, expected ErrStopped and a live run", err, l.Context().Err())
	}
	err = l.StopOnError(l.InFlightContext(), io.EOF)
	if !errors.Is(err, ErrStopped) || !errors.Is(context.Cause(l.Context()), io.EOF) {
		t.Errorf("got %v with cause %v, expected ErrStopped and EOF", err, context.Cause(l.Context()))
	}
}
