package browser

import (
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/tool/keyboard"
)

// maxTypedLength is the length up to which a text is typed key by key. A longer one is pasted.
const maxTypedLength = 200

func (v *visit) runClick(step request.RenderStep) error {
	find, err := v.newFinder(step.Target, "prepareClick")
	if err != nil {
		return err
	}
	for clickCount := int64(0); ; clickCount++ {
		found, err := v.waitForTarget(find, step.Optional || step.Repeat > 0)
		if clickCount == 0 && step.Repeat > 0 && !step.Optional {
			v.rendering.MatchesByPosition[step.At] = !found.IsGone
		}
		switch {
		case err != nil || found.IsGone || v.requests.isFailingRepeatedly():
			return err
		case clickCount > 0 && clickCount == step.Repeat:
			v.addGap(step.At, "%#q is still there after %d clicks (see repeat)", step.Target, clickCount)
			return nil
		}
		if err := v.clickAt(step, found); err != nil || step.Repeat == 0 {
			return err
		}
		v.timeout.restart()
		if err := v.waitForPage(func(page pageState) bool { return page.HasMutated }, networkIdleTime); err != nil {
			return err
		}
	}
}

// runShorthandClick also clicks an element that a user could not reach, by script.
func (v *visit) runShorthandClick(step request.RenderStep, checkWait func() bool) error {
	findPoint, err := v.newFinder(step.Target, "prepareClick")
	if err != nil {
		return err
	}
	clickByScript, _ := v.newFinder(step.Target, "clickByScript") // the selector is valid
	if err := v.waitUntilIdle(); err != nil {
		return err
	}
	checkWait()
	return v.pollUntil(func() error {
		if found, err := v.findTarget(findPoint); err == nil {
			return v.clickAt(step, found)
		}
		_, err := v.findTarget(v.beginActionOnMatch(step, clickByScript))
		return err
	})
}

// beginActionOnMatch wraps a finder that also acts on its target.
func (v *visit) beginActionOnMatch(step request.RenderStep, find targetFinder) targetFinder {
	selector, _ := compileSelector(step.Target) // newFinder has checked it
	return func(root dom.Node) (stepTarget, error) {
		if selector.Exists(root) {
			v.beginAction(step)
		}
		return find(root)
	}
}

func (v *visit) clickAt(step request.RenderStep, point stepTarget) error {
	v.beginAction(step)
	for _, event := range []input.DispatchMouseEventParams{
		{Type: input.DispatchMouseEventTypeMouseMoved},
		{Type: input.DispatchMouseEventTypeMousePressed, Button: input.MouseButtonLeft, Buttons: 1, ClickCount: 1},
		{Type: input.DispatchMouseEventTypeMouseReleased, Button: input.MouseButtonLeft, ClickCount: 1},
	} {
		event.X, event.Y = point.X, point.Y
		if err := call(v.ctx, input.DispatchMouseEvent, event); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) runFill(step request.RenderStep) error {
	find, err := v.newFinder(step.Target, "prepareFill")
	if err != nil {
		return err
	}
	found, err := v.waitForTarget(find, step.Optional)
	if err != nil || found.IsGone {
		return err
	}
	if err := v.checkSecretOrigin(step); err != nil {
		return err
	}
	v.beginAction(step)
	switch {
	case found.IsPicker:
		result, err := callPage[stepTarget](v.ctx, "setPickerValue", step.Value)
		if result.Problem != "" {
			return errors.New(result.Problem)
		}
		return err
	case step.Value == "":
		return v.pressKey([]rune(kb.Delete)[0], 0)
	case len(step.Value) > maxTypedLength:
		return call(v.ctx, input.InsertText, input.InsertTextParams{Text: step.Value})
	}
	for _, character := range step.Value {
		// As a key, a line break or a tab would submit the form or leave the field.
		if keyboard.IsPrintable(character) {
			err = v.pressKey(character, 0)
		} else {
			err = call(v.ctx, input.InsertText, input.InsertTextParams{Text: string(character)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) checkSecretOrigin(step request.RenderStep) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	origin, allowed := v.document.URL.Origin(), v.options.SecretOrigin
	if step.HasSecret && allowed != "" && origin != allowed {
		return fmt.Errorf("%w: the value has a secret for %s, and the page is at %s",
			httpclient.ErrInvalidRequest, allowed, origin)
	}
	return nil
}

func (v *visit) runSelect(step request.RenderStep) error {
	selectOption, err := v.newFinder(step.Target, "selectOption", step.Value)
	if err != nil {
		return err
	}
	_, err = v.waitForTarget(v.beginActionOnMatch(step, func(root dom.Node) (stepTarget, error) {
		if err := v.checkSecretOrigin(step); err != nil {
			v.cancel(err)
			return stepTarget{}, err
		}
		return selectOption(root)
	}), step.Optional)
	return err
}

func (v *visit) runPress(step request.RenderStep) error {
	key, modifiers, err := keyboard.ParseKey(step.Target)
	if err != nil {
		return fmt.Errorf("%w: %w", httpclient.ErrInvalidRequest, err)
	}
	if err := v.waitUntilQuiet(); err != nil {
		return err
	}
	v.beginAction(step)
	return v.pressKey(key, modifiers)
}

// pressKey sends the text of a key with its keyDown event, so that a page which cancels that event gets no text.
func (v *visit) pressKey(key rune, modifiers keyboard.Modifiers) error {
	events := kb.Encode(key)
	down, up := *events[0], *events[len(events)-1]
	if isShortcut := modifiers&^keyboard.Shift != 0; kb.Keys[key].Print && !isShortcut {
		down.Text, down.UnmodifiedText = kb.Keys[key].Text, kb.Keys[key].Unmodified
	}
	down.Modifiers |= int64(modifiers)
	up.Modifiers = down.Modifiers
	if err := call(v.ctx, input.DispatchKeyEvent, down); err != nil {
		return err
	}
	return call(v.ctx, input.DispatchKeyEvent, up)
}
