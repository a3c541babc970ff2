package sink

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/spidergen/spidergen/runtime/item"
)

// A textFormat encodes a file as a header, rows and a trailer.
type textFormat interface {
	header() []byte
	appendRow(dst []byte, t *table, values []item.Value, state formatState) []byte
	trailer() string
	// planAppend determines how to append rows to an existing file that is not blank.
	planAppend(existing fileSample) (appendPlan, error)
}

// formatState is what the encoding of a row needs to know about the preceding content.
type formatState struct {
	HasRows   bool `json:"filled,omitempty"`
	Separator byte `json:"separator,omitempty"`
	CRLF      bool `json:"crlf,omitempty"`
}

func (s formatState) newline() string {
	if s.CRLF {
		return "\r\n"
	}
	return "\n"
}

// An appendPlan is the edit that prepares an existing file for new rows.
type appendPlan struct {
	trimLength int    // bytes to remove from the end
	prefix     string // text to write before the first new row
	state      formatState
}

func newTextFormat(kind string, tables tableGroup, options *Options) textFormat {
	switch kind {
	case "json":
		return jsonArrayFormat{}
	case "csv":
		return newDelimitedFormat(',', tables, options.KeepsFormulas)
	case "tsv":
		return newDelimitedFormat('\t', tables, options.KeepsFormulas)
	case "xml":
		return &xmlFormat{}
	}
	return jsonLinesFormat{} // also the spool of an assembled format
}

const whitespace = " \t\r\n"

type jsonLinesFormat struct{}

func (jsonLinesFormat) header() []byte  { return nil }
func (jsonLinesFormat) trailer() string { return "" }

func (jsonLinesFormat) appendRow(dst []byte, t *table, values []item.Value, _ formatState) []byte {
	return append(t.appendJSON(dst, values), '\n')
}

func (jsonLinesFormat) planAppend(existing fileSample) (appendPlan, error) {
	if !bytes.HasPrefix(bytes.TrimLeft(existing.head, whitespace), []byte("{")) {
		return appendPlan{}, errors.New("the file does not start with a JSON object")
	}
	plan := appendPlan{state: formatState{HasRows: true}}
	start := bytes.LastIndexByte(existing.tail, '\n') + 1
	switch lastLine := existing.tail[start:]; {
	case len(lastLine) == 0:
	case start > 0 && lastLine[0] == '{' && !json.Valid(lastLine):
		plan.trimLength = len(lastLine) // an incomplete line from a killed process
	default:
		plan.prefix = "\n"
	}
	return plan, nil
}

type jsonArrayFormat struct{}

func (jsonArrayFormat) header() []byte  { return []byte("[") }
func (jsonArrayFormat) trailer() string { return "\n]\n" }

func (jsonArrayFormat) appendRow(dst []byte, t *table, values []item.Value, state formatState) []byte {
	if state.HasRows {
		dst = append(dst, ',')
	}
	return t.appendJSON(append(dst, '\n'), values)
}

func (jsonArrayFormat) planAppend(existing fileSample) (appendPlan, error) {
	body, isClosed := bytes.CutSuffix(bytes.TrimRight(existing.tail, whitespace), []byte("]"))
	body = bytes.TrimRight(body, whitespace)
	hasRows := bytes.HasSuffix(body, []byte("}"))
	isEmpty := string(bytes.TrimLeft(body, whitespace)) == "["
	if !isClosed || !hasRows && !isEmpty || !bytes.HasPrefix(bytes.TrimLeft(existing.head, whitespace), []byte("[")) {
		return appendPlan{}, errors.New("the file is not a complete JSON array of objects")
	}
	return appendPlan{trimLength: len(existing.tail) - len(body), state: formatState{HasRows: hasRows}}, nil
}
