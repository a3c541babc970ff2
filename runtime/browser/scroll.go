package browser

import (
	"cmp"
	"errors"

	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

// defaultMaxLoads ends the scrolling of an endless feed, if the step has no repeat.
const defaultMaxLoads = 1000

// scrollExtent is the result of measureScroll in page.js.
type scrollExtent struct {
	Height       int64
	Remaining    int64 // below the visible part
	ElementCount int
}

// runScroll scrolls screen by screen until the end, and until no more content loads there.
func (v *visit) runScroll(number int, step request.RenderStep) error {
	rows, isFound, err := v.prepareScroll(number, step)
	if err != nil || !isFound {
		return err
	}
	maxLoads := cmp.Or(step.Repeat, defaultMaxLoads)
	extent, err := v.collectRows(rows, false)
	for loadCount := int64(0); err == nil && !v.requests.isFailingRepeatedly(); {
		if loadCount > maxLoads {
			v.addGap(step.At, "scrolling still loads more after %d times (see repeat)", maxLoads)
			break
		}
		v.timeout.restart()
		var scrolled stepTarget
		if scrolled, err = v.scrollDown(step, false); err != nil {
			break
		}
		previous := extent
		extent, err = v.collectRows(rows, true)
		// A list that drops its first rows keeps its height, and moves the position back.
		hasLoaded := extent.Height > previous.Height || extent.Remaining > scrolled.Remaining+1
		if hasLoaded || !scrolled.HasMoved && extent.ElementCount > previous.ElementCount {
			loadCount++
		} else if (extent.Remaining <= 1 || !scrolled.HasMoved) && extent.ElementCount <= previous.ElementCount {
			break
		}
	}
	if err == nil && rows == nil {
		v.checkRemovedRows(step)
	}
	return err
}

// prepareScroll waits for the step's target. rows is nil unless the step collects.
func (v *visit) prepareScroll(number int, step request.RenderStep) (rows *dom.Selector, isFound bool, err error) {
	var container *dom.Selector
	if step.Target != "" {
		if container, err = compileSelector(step.Target); err != nil {
			return nil, false, err
		}
	}
	if step.Collect != "" {
		if rows, err = compileSelector(step.Collect); err != nil {
			return nil, false, err
		}
	}
	found, err := v.waitForTarget(func(root dom.Node) (stepTarget, error) {
		var indexes []int
		if container != nil {
			indexes = listIndexes(container, root)
		}
		if rows == nil {
			return callPage[stepTarget](v.ctx, "prepareScroll", indexes, nil)
		}
		return callPage[stepTarget](v.ctx, "prepareScroll", indexes, number, listIndexes(rows, root))
	}, step.Optional)
	if rows != nil && !found.IsGone {
		v.collectByStep[number] = rows
	}
	return rows, !found.IsGone, err
}

// collectRows waits for the page's response to scrolling, and keeps the matches of rows, which may be nil.
func (v *visit) collectRows(rows *dom.Selector, hasScrolled bool) (scrollExtent, error) {
	if err := v.waitUntilQuiet(); err != nil {
		return scrollExtent{}, err
	}
	extent, err := callPage[scrollExtent](v.ctx, "measureScroll")
	if err == nil && hasScrolled && extent.Remaining <= 1 { // only an idle page shows that this is the end
		if err := v.waitUntilIdle(); err != nil {
			return extent, err
		}
		extent, err = callPage[scrollExtent](v.ctx, "measureScroll")
	}
	if err != nil || rows == nil {
		return extent, err
	}
	root, err := v.readIndexedDocument()
	if err == nil {
		_, err = callPage[chromedp.Void](v.ctx, "collectRows", listIndexes(rows, root))
	}
	return extent, err
}

func (v *visit) scrollDown(step request.RenderStep, toEnd bool) (stepTarget, error) {
	v.beginAction(step)
	result, err := callPage[stepTarget](v.ctx, "scrollDown", toEnd)
	if result.Problem != "" {
		return result, errors.New(result.Problem)
	}
	return result, err
}

// checkRemovedRows reports a virtualized list, unless the rows may come from captured responses.
func (v *visit) checkRemovedRows(step request.RenderStep) {
	hasRemovedRows, _ := callPage[bool](v.ctx, "hasRemovedRows") // reading the page reports an error
	if hasRemovedRows && len(v.req.Render.Captures) == 0 {
		v.addGap(step.At, "the list removed rows as it scrolled; keep them with a step such as "+
			"{scroll: true, collect: .row}")
	}
}

// runShorthandScroll jumps to the end up to maxLoads times. It stops when no content loads and checkWait holds.
func (v *visit) runShorthandScroll(maxLoads int64, checkWait func() bool) error {
	step := request.RenderStep{Action: request.ActionScroll}
	if err := v.waitUntilIdle(); err != nil {
		return err
	}
	if _, _, err := v.prepareScroll(0, step); err != nil {
		return err
	}
	for loadCount := int64(0); loadCount < maxLoads; {
		hasMatched := checkWait()
		before, err := callPage[scrollExtent](v.ctx, "measureScroll")
		if err == nil {
			_, err = v.scrollDown(step, true)
		}
		if err != nil {
			return err
		}
		after, err := v.collectRows(nil, true)
		if err != nil {
			return err
		}
		if after.Height != before.Height || after.ElementCount != before.ElementCount {
			loadCount++
		} else if hasMatched {
			break
		}
	}
	v.checkRemovedRows(step)
	return nil
}
