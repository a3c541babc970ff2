// Package document defines how a page reads a format whose parser is linked only when a spec uses it. Generated code
// calls its subpackages.
package document

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Timeout limits the time to parse one document.
const Timeout = 3 * time.Minute

// ErrTimeout is the error of a parser that exceeds Timeout.
var ErrTimeout = fmt.Errorf("parsing the document exceeded the timeout of %v", Timeout)

// Parser converts a response body. An error fails the page.
type Parser func(ctx context.Context, source Source) (Content, error)

// Source is a response body.
type Source struct {
	Data        []byte
	ContentType string
	FetchTime   time.Time
}

// Content is what the selectors of a page read.
type Content struct {
	Tree *dom.Document // nil unless the format is markup
	JSON jsonv.Value
	// Errors has one entry for each part that is omitted because it cannot be read.
	Errors []error
}

// NewFormatError returns the error for a source that is not in the expected format, such as a login page.
func (s Source) NewFormatError(expected string) error {
	detected, _, _ := strings.Cut(http.DetectContentType(s.Data), ";")
	switch {
	case len(s.Data) == 0:
		detected = "an empty body"
	case detected == "text/html":
		detected = "an HTML page"
	}
	return fmt.Errorf("expected %s, found %s", expected, detected)
}
