package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// executableNames are looked up on PATH, in this order.
var executableNames = []string{
	"headless-shell", "headless_shell", "chromium", "chromium-browser",
	"google-chrome", "google-chrome-stable", "chrome",
}

var disabledFeatures = []string{
	// These make each navigation build a frame or a process, or keep the previous page alive.
	"BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance", "PaintHolding",
	"SpareRendererForSitePerProcess",
	// These draw parts of the browser's own window as web pages, even when it is headless.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton",
	"PreloadTopChromeWebUI",
	// These are services for a person who browses.
	"Translate", "OptimizationHints", "MediaRouter", "HttpsUpgrades", "AutofillServerCommunication",
}

// process is a running Chromium.
type process struct {
	ctx  context.Context // canceled when Chromium exits
	stop func()
}

// startBrowser starts the browser at path or, if that is empty, the first installed one that starts. One may lack a
// usable sandbox where another has it, as on Ubuntu.
func startBrowser(path string, log *slog.Logger) (*process, error) {
	var firstErr error
	for _, candidate := range listExecutables(path) {
		p, err := startProcess(candidate, log)
		if err == nil {
			return p, nil
		}
		log.Debug("a browser did not start", "path", candidate, "error", err)
		firstErr = cmp.Or(firstErr, err)
	}
	if errors.Is(firstErr, exec.ErrNotFound) || errors.Is(firstErr, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w, and %s was not found: install Chromium, or set browser_path",
			httpclient.ErrNoBrowser, cmp.Or(path, "Chromium or Chrome"))
	}
	return nil, fmt.Errorf("%w, and it did not start (see browser_path): %w", httpclient.ErrNoBrowser, firstErr)
}

// listExecutables returns the paths to try. An empty one stands for the platform's usual locations.
func listExecutables(path string) (paths []string) {
	if path != "" {
		return []string{path}
	}
	for _, name := range executableNames {
		if found, err := exec.LookPath(name); err == nil {
			paths = append(paths, found)
		}
	}
	return append(paths, "")
}

// selectTempParent returns a directory with a short path: on Linux, Chromium exits if the path of a socket that it
// creates two levels below exceeds 107 bytes.
func selectTempParent() string {
	const maxLength = 40
	if runtime.GOOS == "linux" && len(os.TempDir()) > maxLength {
		return "/tmp"
	}
	return os.TempDir()
}

func startProcess(path string, log *slog.Logger) (*process, error) {
	// Chromium is killed, so it never removes its own temporary files.
	tempDir, err := os.MkdirTemp(selectTempParent(), "spidergen")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Env("TMPDIR="+tempDir),
		chromedp.ModifyCmdFunc(detachFromTerminal),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 1024),
		chromedp.Flag("screen-info", "{1280x1024}"),
		chromedp.Flag("disable-infobars", true),
		chromedp.Flag("disable-features", strings.Join(disabledFeatures, ",")),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-popup-blocking", false),
		// Block the traffic that interception misses: popups, shared and service workers, WebSockets, WebRTC and
		// Chromium's own requests.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	)
	if path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, kill := chromedp.NewExecAllocator(context.Background(), options...)
	stop := func() {
		kill()
		_ = os.RemoveAll(tempDir) // best effort
	}
	logDebug := func(format string, args ...any) { log.Debug("browser: " + fmt.Sprintf(format, args...)) }
	// stop cancels ctx too.
	ctx, _ := chromedp.NewContext(allocator, chromedp.WithLogf(logDebug), chromedp.WithErrorf(logDebug))
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, err
	}
	return &process{ctx, stop}, nil
}
