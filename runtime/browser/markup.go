package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// indexAttribute identifies each element in the result of getIndexedMarkup in page.js.
const indexAttribute = "data-spidergen-index"

var errNotParsed = errors.New("the document has not loaded")

// markup is the result of getMarkup in page.js.
type markup struct {
	URL, HTML       string
	Length          int64
	IsParsed        bool
	HasInlineScript bool
	HasLostRows     bool // the list whose rows were collected is no longer in the page
}

// evaluate calls the JavaScript function with args, which are passed as JSON, and awaits its result.
func evaluate[T any](ctx context.Context, function string, args ...any) (T, error) {
	encodedArgs, _ := json.Marshal(append([]any{}, args...)) // they are strings, numbers and collections of those
	expression := function + "(..." + string(encodedArgs) + ")"
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// callPage calls a function of page.js.
func callPage[T any](ctx context.Context, name string, args ...any) (T, error) {
	return evaluate[T](ctx, "window[Symbol.for('spidergen')]."+name, args...)
}

// readMarkup calls getMarkup or getIndexedMarkup. It cancels the visit if the page exceeds download_maxsize.
func (v *visit) readMarkup(function string, args ...any) (markup, error) {
	maxLength := cmp.Or(v.settings.DownloadMaxsize, math.MaxInt32)
	result, err := callPage[markup](v.ctx, function, append([]any{maxLength}, args...)...)
	switch {
	case err != nil:
		return result, err
	case result.Length > maxLength:
		v.cancel(fmt.Errorf("%w: the rendered page has over %d bytes (see download_maxsize)",
			httpclient.ErrTooLarge, maxLength))
		return result, context.Cause(v.ctx)
	case isBlankURL(result.URL):
		return result, errNotParsed
	}
	return result, nil
}

// readIndexedDocument returns a copy of the page, on which the spec's own selector engine can run.
func (v *visit) readIndexedDocument() (dom.Node, error) {
	result, err := v.readMarkup("getIndexedMarkup")
	if err != nil {
		return dom.Node{}, err
	}
	document, err := dom.ParseHTML([]byte(result.HTML), "text/html; charset=utf-8", nil)
	if err != nil {
		return dom.Node{}, err
	}
	return document.Root(), nil
}

// listIndexes returns the indexes by which page.js knows the elements that selector matches in root. It is never nil.
func listIndexes(selector *dom.Selector, root dom.Node) []int {
	indexes := []int{}
	for _, node := range selector.All(root) {
		if text := node.Attr(indexAttribute); text != nil {
			if index, err := strconv.Atoi(*text); err == nil {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

func compileSelector(source string) (*dom.Selector, error) {
	selector, err := dom.CompileSelector(source)
	if err != nil {
		return nil, fmt.Errorf("%w: invalid selector: %w", httpclient.ErrInvalidRequest, err)
	}
	return selector, nil
}

// pollUntil calls attempt until it returns nil, across navigations. If the visit is canceled first, the error includes
// the last one of attempt.
func (v *visit) pollUntil(attempt func() error) error {
	var lastErr error
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if v.ctx.Err() == nil {
			lastErr = err
		}
		if cause := v.activity.waitForChange(v.ctx, pollInterval); cause != nil {
			if lastErr == nil || !errors.Is(cause, httpclient.ErrTimeout) {
				return cause
			}
			return fmt.Errorf("%w: %w", lastErr, cause)
		}
	}
}

// readFinalMarkup waits until the page is complete, and returns its markup with the collected rows.
func (v *visit) readFinalMarkup() (result markup, err error) {
	if err := v.waitUntilComplete(); err != nil {
		return result, err
	}
	err = v.pollUntil(func() error {
		rowIndexesByStep := map[int][]int{}
		if len(v.collectByStep) > 0 {
			root, err := v.readIndexedDocument()
			if err != nil {
				return err
			}
			for number, rows := range v.collectByStep {
				rowIndexesByStep[number] = listIndexes(rows, root)
			}
		}
		if result, err = v.readMarkup("getMarkup", rowIndexesByStep); err == nil && !result.IsParsed {
			return errNotParsed
		}
		return err
	})
	if result.HasLostRows {
		v.addGap("", "a later step removed the list whose rows were collected")
	}
	return result, err
}
