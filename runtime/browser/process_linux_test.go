package browser

import (
	"log/slog"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func TestBrowserIsOutsideTheTerminalsProcessGroup(t *testing.T) {
	p, err := startBrowser(servers.FindProgram(t, "chromium"), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer p.stop()
	group, err := syscall.Getpgid(chromedp.FromContext(p.ctx).Browser.Process().Pid)
	if err != nil || group == syscall.Getpgrp() {
		t.Errorf("got process group %d, %v; expected one other than %d", group, err, syscall.Getpgrp())
	}
}
