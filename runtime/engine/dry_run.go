package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/secret"
)

// DryRun writes the start requests to w, one on each line, and sends none. Options.Limit bounds their number.
func (c *Crawler) DryRun(ctx context.Context, w io.Writer) error {
	if err := c.loadCursors(ctx); err != nil {
		return c.runner.Secrets.RedactError(err)
	}
	if err := c.runner.Start(c.settings, c.log, cmp.Or(c.options.Started, time.Now())); err != nil {
		return c.runner.Secrets.RedactError(err)
	}
	for _, entry := range c.runner.Spider.Start {
		if entry.Queue != nil || entry.Tasks != nil {
			c.log.Warn("a dry run does not read queues or task tables", "at", entry.At)
		}
	}
	var lineCount int64
	for req, err := range scheduler.StartRequests(ctx, c.runner, false) {
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(w, secret.RedactURLPasswords(c.Redact(formatRequestLine(req)))); err != nil {
			return err
		}
		lineCount++
		if lineCount == c.options.Limit {
			break
		}
	}
	return nil
}

func formatRequestLine(req *request.Request) string {
	line, body := cmp.Or(req.Method, http.MethodGet)+" "+req.URL, string(req.Body)
	switch {
	case body == "":
		return line
	case strings.ContainsFunc(body, unicode.IsControl):
		return line + " " + strconv.Quote(body)
	}
	return line + " " + body
}
