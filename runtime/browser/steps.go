package browser

import (
	"errors"
	"fmt"
	"time"

	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// stepTarget is the result of the functions of page.js that choose an element and act on it.
type stepTarget struct {
	Problem string // why no element can take the action
	IsGone  bool   // the problem is that it is missing, hidden or disabled

	X, Y      float64 // where to click
	IsPicker  bool    // the field is one such as a date, whose value cannot be typed
	HasMoved  bool    // by scrolling
	Remaining int64   // the height that is left to scroll
}

// targetFinder returns the target of a step in a copy of the page.
type targetFinder func(root dom.Node) (stepTarget, error)

// runSteps runs the steps, and then the keys click, scroll and wait.
func (v *visit) runSteps() error {
	for number, step := range v.req.Render.Steps {
		if number > 0 {
			v.timeout.restart()
		}
		if err := v.runStep(number, step); err != nil {
			return v.newStepError(step, err)
		}
	}
	return v.runShorthand()
}

// newStepError names the step's position and its target, but not its value, which may be a secret.
func (v *visit) newStepError(step request.RenderStep, err error) error {
	if cause := v.explainError(err); !errors.Is(err, cause) {
		err = cause
	}
	name := fmt.Sprintf("%s %#q", step.Action, step.Target)
	if step.Action == request.ActionEval || step.Target == "" {
		name = string(step.Action)
	}
	if step.At != "" {
		name = step.At + ": " + name
	}
	return fmt.Errorf("%w: %s: %w", httpclient.ErrStepFailed, name, err)
}

func (v *visit) runStep(number int, step request.RenderStep) error {
	switch step.Action {
	case request.ActionClick:
		return v.runClick(step)
	case request.ActionFill:
		return v.runFill(step)
	case request.ActionSelect:
		return v.runSelect(step)
	case request.ActionPress:
		return v.runPress(step)
	case request.ActionWait:
		return v.runWait(step)
	case request.ActionScroll:
		return v.runScroll(number, step)
	case request.ActionEval:
		return v.runEval(step)
	case request.ActionScreenshot:
		return v.runScreenshot(step)
	}
	return fmt.Errorf("%w: unknown action", httpclient.ErrInvalidRequest)
}

// beginAction must precede each input, so that the page's response to it can be awaited.
func (v *visit) beginAction(step request.RenderStep) {
	v.mu.Lock()
	v.hasActed = true
	v.mu.Unlock()
	v.isConfirmed = false
	v.activity.reset()
	v.requests.beginAction(step.At, step.Repeat > 0 || step.Action == request.ActionScroll)
	_, _ = callPage[chromedp.Void](v.ctx, "beginAction") // the action reports a page that is gone
}

func (v *visit) addGap(at, format string, args ...any) {
	v.rendering.Gaps = append(v.rendering.Gaps, httpclient.RenderGap{At: at, Reason: fmt.Sprintf(format, args...)})
}

// newFinder returns the finder that calls a function of page.js with the matches of selector, and args.
func (v *visit) newFinder(selector, function string, args ...any) (targetFinder, error) {
	compiled, err := compileSelector(selector)
	return func(root dom.Node) (stepTarget, error) {
		return callPage[stepTarget](v.ctx, function, append([]any{listIndexes(compiled, root)}, args...)...)
	}, err
}

// findTarget makes one attempt. The error is not nil if the target has a problem.
func (v *visit) findTarget(find targetFinder) (stepTarget, error) {
	root, err := v.readIndexedDocument()
	if err != nil {
		return stepTarget{}, err
	}
	found, err := find(root)
	if err == nil && found.Problem != "" {
		err = errors.New(found.Problem)
	}
	return found, err
}

// waitForTarget waits until the page is quiet and has the target. If mayBeGone is true, it returns a target with IsGone
// once the page is idle without it.
func (v *visit) waitForTarget(find targetFinder, mayBeGone bool) (found stepTarget, err error) {
	if err := v.waitUntilQuiet(); err != nil {
		return found, err
	}
	isIdle := false
	err = v.pollUntil(func() (err error) {
		found, err = v.findTarget(find)
		if found.IsGone && mayBeGone && !isIdle {
			if err := v.waitUntilIdle(); err != nil {
				return err
			}
			isIdle = true
			found, err = v.findTarget(find)
		}
		if found.IsGone && mayBeGone {
			return nil
		}
		return err
	})
	return found, err
}

func (v *visit) runWait(step request.RenderStep) error {
	if duration, err := time.ParseDuration(step.Target); err == nil {
		v.timeout.extend(duration)
		return wait.Sleep(v.ctx, duration)
	}
	selector, err := compileSelector(step.Target)
	if err != nil {
		return err
	}
	find := func(root dom.Node) (stepTarget, error) {
		if selector.Exists(root) {
			return stepTarget{}, nil
		}
		return stepTarget{Problem: "no element matches", IsGone: true}, nil
	}
	if !step.Optional {
		// The match may be brief, so it is not preceded by a wait.
		err = v.pollUntil(func() error {
			_, err := v.findTarget(find)
			return err
		})
	} else if found, err := v.waitForTarget(find, true); err != nil || found.IsGone {
		return err
	}
	if err == nil {
		v.confirmPage()
	}
	return err
}

// confirmPage records that a wait has matched.
func (v *visit) confirmPage() {
	v.isConfirmed, v.hasWaitMatched = true, true
	v.requests.confirmActions()
}

func (v *visit) runEval(step request.RenderStep) error {
	if err := v.waitUntilQuiet(); err != nil {
		return err
	}
	v.beginAction(step)
	// The REPL mode allows await and repeated declarations, but does not await the result.
	params := cdpruntime.EvaluateParams{Expression: step.Target, ReplMode: new(true), AwaitPromise: new(true)}
	result, err := chromedp.Call(v.ctx, cdpruntime.Evaluate, params)
	exception := result.ExceptionDetails
	if err == nil && exception == nil && result.Result.Subtype == cdpruntime.RemoteObjectSubtypePromise {
		var awaited cdpruntime.AwaitPromiseResult
		awaited, err = chromedp.Call(v.ctx, cdpruntime.AwaitPromise,
			cdpruntime.AwaitPromiseParams{PromiseObjectID: result.Result.ObjectID})
		exception = awaited.ExceptionDetails
	}
	if exception != nil {
		return &chromedp.ExceptionError{ExceptionDetails: exception}
	}
	return err
}

// runShorthand runs the keys click, scroll and wait, which share one timeout.
func (v *visit) runShorthand() error {
	options := v.req.Render
	if len(options.Steps) > 0 {
		v.timeout.restart()
	}
	waitStep := request.RenderStep{Action: request.ActionWait, Target: options.Wait}
	pause, durationErr := time.ParseDuration(options.Wait)
	needsMatch := durationErr != nil && options.Wait != ""
	// hasMatched is also called before the other keys, which may remove the element again.
	hasMatched := func() bool {
		if needsMatch && v.hasMatch(options.Wait) {
			needsMatch, v.hasWaitMatched = false, true
		}
		return !needsMatch
	}

	for _, selector := range options.Click {
		step := request.RenderStep{Action: request.ActionClick, Target: selector}
		if err := v.runShorthandClick(step, hasMatched); err != nil {
			return v.newStepError(step, err)
		}
	}
	if pause > 0 {
		if err := errors.Join(v.waitUntilIdle(), wait.Sleep(v.ctx, pause)); err != nil {
			return v.newStepError(waitStep, err)
		}
	}
	if options.Scroll > 0 {
		if err := v.runShorthandScroll(options.Scroll, hasMatched); err != nil {
			return v.newStepError(request.RenderStep{Action: request.ActionScroll}, err)
		}
	}
	if needsMatch {
		if err := v.runWait(waitStep); err != nil {
			return v.newStepError(waitStep, err)
		}
	}
	return nil
}

// hasMatch treats an error as no match, since the wait for the selector reports it.
func (v *visit) hasMatch(selector string) bool {
	compiled, err := compileSelector(selector)
	if err != nil {
		return false
	}
	root, err := v.readIndexedDocument()
	return err == nil && compiled.Exists(root)
}
