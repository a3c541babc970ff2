package spider

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/csv"
	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const (
	// streamThreshold is the size in bytes above which a document is streamed, if its page allows it.
	streamThreshold = 1 << 20
	// maxInvalidRecords is the number of consecutive invalid records that fails a page: its document
	// is then probably in another format.
	maxInvalidRecords = 100
)

// Each yields the matches of selector in the document, which is streamed if it is large. If there are readScopes, the
// caller reads no content of a match outside the XML elements with those local names.
func (p *Page) Each(at string, selector *dom.Selector, readScopes ...string) iter.Seq[dom.Node] {
	if d := p.doc; d.isStreamed() && d.format == XML && selector.IsStreamable() {
		return p.streamMatches(at, dom.StreamXML(d.body.Open(), d.contentType, selector, readScopes...))
	}
	return slices.Values(p.CountMatches(at, selector.All(p.Root())))
}

// EachJSON yields the matches of path in the document, which is streamed if it is large.
func (p *Page) EachJSON(at string, path *jsonv.Path) iter.Seq[jsonv.Value] {
	switch d := p.doc; {
	case d.isStreamed() && d.hasRecords() && path.CanStreamRecords():
		return p.streamMatches(at, path.StreamRecords(d.readRecords()))
	case d.isStreamed() && d.format == JSON && path.CanStream() && d.isPlainJSON():
		return p.streamMatches(at, recordio.Prefetch(charset.NewTextReader(d.body.Open(), d.contentType), path.Stream))
	}
	return slices.Values(p.CountMatches(at, path.All(p.JSON())))
}

// streamMatches yields matches, and flushes the page's items in batches.
func (p *Page) streamMatches[T any](at string, matches iter.Seq2[T, error]) iter.Seq[T] {
	return func(yield func(T) bool) {
		matched := false
		for match := range p.Iterate(p.doc.stopAtError(matches)) {
			matched = true
			if !yield(match) {
				break
			}
			if len(p.pendingItems) >= batchSize {
				p.flushResult()
			}
		}
		p.countSelector(at, matched)
	}
}

// isStreamed reports whether the document is read incrementally instead of being loaded into memory.
func (d *document) isStreamed() bool {
	return d.page.handler.Streams && d.body.Size() > streamThreshold && d.format != HTML && !d.hasLinkedFormat()
}

// isPlainJSON distinguishes JSON from JSONP, which cannot be streamed.
func (d *document) isPlainJSON() bool {
	head := bytes.TrimLeft(d.body.Head(), "\uFEFF \t\r\n")
	return bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))
}

func (d *document) hasRecords() bool { return d.format == CSV || d.format == JSONL }

func (d *document) readRecords() iter.Seq2[jsonv.Value, error] {
	text := charset.NewTextReader(d.body.Open(), d.contentType)
	if d.format == CSV {
		options := csv.Options{Separator: d.page.handler.Separator, OnSeparator: d.page.SetCSVSeparator}
		return requireColumns(d.skipInvalidRecords(csv.ReadWith(text, options)), d.page.handler.Columns)
	}
	return d.skipInvalidRecords(recordio.Prefetch(text, jsonv.ReadLines))
}

// skipInvalidRecords reports each invalid record as a field error, and continues with the next.
// It yields an error if no record is valid, or after maxInvalidRecords consecutive invalid ones.
func (d *document) skipInvalidRecords(records iter.Seq2[jsonv.Value, error]) iter.Seq2[jsonv.Value, error] {
	return func(yield func(jsonv.Value, error) bool) {
		var unreported []error
		hasValidRecord := false
		for record, err := range records {
			if _, isRecordError := errors.AsType[jsonv.RecordError](err); isRecordError {
				unreported = append(unreported, err)
				if len(unreported) < maxInvalidRecords {
					continue
				}
				yield(record, fmt.Errorf("%d bad records in a row, starting with %w", len(unreported), unreported[0]))
				return
			}
			d.reportInvalidRecords(unreported)
			unreported = nil
			hasValidRecord = true
			if !yield(record, err) {
				return
			}
		}
		if !hasValidRecord && len(unreported) > 0 {
			yield(jsonv.Value{}, unreported[0])
			return
		}
		d.reportInvalidRecords(unreported)
	}
}

func (d *document) reportInvalidRecords(errs []error) {
	if d.page.mode == modeUnexpectedResponse {
		return
	}
	for _, err := range errs {
		d.page.reportFieldError(d.page.handler.At, "skipped a record", err)
	}
}

// stopAtError yields the values of a parser up to its first error, which it reports as a read error.
func (d *document) stopAtError[T any](values iter.Seq2[T, error]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for v, err := range values {
			if err != nil {
				d.reportReadError(err)
				return
			}
			if !yield(v) {
				return
			}
		}
	}
}
