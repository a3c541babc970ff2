package browser

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

const (
	maxScreenshotSide  = 16384 // pixels
	maxConsoleErrors   = 50
	diagnosticsTimeout = 5 * time.Second
)

func (v *visit) runScreenshot(step request.RenderStep) error {
	if err := v.waitUntilComplete(); err != nil {
		return err
	}
	png, err := v.takeScreenshot(v.ctx)
	v.rendering.Screenshots = append(v.rendering.Screenshots, httpclient.Screenshot{Step: step, PNG: png})
	return err
}

// takeScreenshot returns a PNG image of the whole page. If a step has a secret, the text fields are masked.
func (v *visit) takeScreenshot(ctx context.Context) ([]byte, error) {
	if slices.ContainsFunc(v.req.Render.Steps, func(step request.RenderStep) bool { return step.HasSecret }) {
		if _, err := callPage[chromedp.Void](ctx, "maskFields"); err != nil {
			return nil, err
		}
	}
	metrics, err := chromedp.Call(ctx, cdppage.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	size := metrics.CSSContentSize
	result, err := chromedp.Call(ctx, cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{
		CaptureBeyondViewport: new(true),
		Clip: &cdppage.Viewport{
			Width: min(size.Width, maxScreenshotSide), Height: min(size.Height, maxScreenshotSide), Scale: 1,
		},
	})
	return result.Data, err
}

// recordConsoleErrors collects the page's uncaught exceptions and logged errors until the visit ends.
func (v *visit) recordConsoleErrors() error {
	messages := chromedp.Console(v.ctx)
	go func() {
		for message, err := range messages {
			if err != nil { // the visit has ended
				return
			}
			isError := message.IsException() || message.Type == chromedp.ConsoleError
			v.mu.Lock()
			if isError && len(v.consoleErrors) < maxConsoleErrors {
				v.consoleErrors = append(v.consoleErrors, message.Text)
			}
			v.mu.Unlock()
		}
	}()
	return call(v.ctx, cdpruntime.Enable, cdp.Empty{})
}

// addDiagnostics returns err with the state of the failed page, if the options ask for that.
func (v *visit) addDiagnostics(ctx context.Context, err error) error {
	if !v.options.KeepsDiagnostics {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosticsTimeout)
	defer cancel()
	png, _ := v.takeScreenshot(ctx) // a page that hangs has none
	v.mu.Lock()
	defer v.mu.Unlock()
	return &httpclient.RenderError{Err: err, PNG: png, ConsoleErrors: slices.Clone(v.consoleErrors)}
}
