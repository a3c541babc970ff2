package spider

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spidergen/spidergen/runtime/dom"
)

// Recordings store a page's warnings and errors. Package replay classifies them by the prefixes
// "field error", "item rejected" and "assert failed", so those must not be reworded.

// abortError is the panic value that ends a unit from inside generated code, which returns no errors.
type abortError struct {
	err   error
	retry bool
}

// zipMemberError is the panic value that ends the handling of one member of a ZIP archive.
type zipMemberError struct{ err error }

func (p *Page) abort(err error) { panic(abortError{err: p.addPosition(err)}) }

func (p *Page) abortIfCanceled() {
	if err := p.ctx.Err(); err != nil {
		panic(abortError{err: err})
	}
}

func (p *Page) addPosition(err error) error {
	if p.at == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.at, err)
}

// newFailedResult converts a recovered panic value to a result.
func (p *Page) newFailedResult(cause any) *Result {
	switch cause := cause.(type) {
	case abortError:
		return &Result{Err: cause.err, Retry: cause.retry}
	case zipMemberError:
		return &Result{Err: p.addPosition(cause.err)}
	case dom.EvalError:
		return &Result{Err: p.addPosition(cause.Err)}
	}
	p.runner.log.Error("panic", "at", p.at, "url", p.publicURL,
		"cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
	return &Result{Err: p.addPosition(fmt.Errorf("panic: %v", cause))}
}

// Check returns v, unless evaluating it recorded an error. Check then reports a field error that
// starts with label, and returns the zero value, which means missing.
func (p *Page) Check[T any](at, label string, v T) T {
	if p.reportPendingError(at, label) {
		var missing T
		return missing
	}
	return v
}

// reportPendingError reports the error that evaluation has recorded, and returns whether there was one.
func (p *Page) reportPendingError(at, label string) bool {
	err := p.TakeError()
	if err != nil {
		p.reportFieldError(at, label, err)
	}
	return err != nil
}

func (p *Page) reportFieldError(at, label string, err error) {
	if p.in.Preview {
		return
	}
	if label != "" {
		err = fmt.Errorf("%s: %w", label, err)
	}
	if p.mode == modeDefinition {
		p.at = at
		p.abort(err)
	}
	p.countEvent(EventFieldError, at)
	p.runner.log.Warn("field error", "at", at, "url", p.publicURL, "error", err.Error())
}

// Assert returns ok. If ok is false, the page fails: the caller must return, none of the page's items
// or requests take effect, and with retry its request is retried.
func (p *Page) Assert(at string, ok bool, message string, retry bool) bool {
	if !ok && p.failedAssert == nil {
		err := errors.New(at + ": assert failed")
		if message != "" {
			err = fmt.Errorf("%w: %s", err, message)
		}
		p.failedAssert = &abortError{err, retry && !p.request.IsLogin}
	}
	return ok
}
