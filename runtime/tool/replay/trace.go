package replay

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// EmptyField identifies the step that left a field without a value.
type EmptyField struct {
	Field, At, Step string
	// Input, Error and Blank describe the first occurrence.
	Input string // the result of the previous step, if there is one
	Error string
	Blank bool // the step returned blank text, as opposed to no value
	// The field was empty at this step in Count of its Total evaluations.
	Count, Total int
}

// Probe evaluates a field up to one of its steps.
type Probe struct {
	at, step string
	evaluate func() any
}

// Step returns the probe for one step of a field. Generated code calls it.
func Step[T any](at, step string, evaluate func() T) Probe {
	return Probe{at, step, func() any { return evaluate() }}
}

type tracerKey struct{}

// tracer collects the empty fields of one page run.
type tracer struct {
	emptyFields      []*EmptyField
	evaluationCounts map[string]int // by field
	// isProbing prevents a probe that evaluates a struct again from counting its fields twice.
	isProbing bool
}

// Trace returns v, the value of field. If v is empty and the page's context has a tracer, it runs the
// probes to find the step that caused that. Generated code calls it.
func Trace[T any](p *spider.Page, field string, v T, probes ...Probe) T {
	t, _ := p.Context().Value(tracerKey{}).(*tracer)
	if t == nil || t.isProbing {
		return v
	}
	if t.evaluationCounts == nil {
		t.evaluationCounts = map[string]int{}
	}
	t.evaluationCounts[field]++
	if text, isPresent := formatValue(v); isPresent && strings.TrimSpace(text) != "" {
		return v
	}
	t.isProbing = true
	empty := findEmptyStep(p, probes)
	t.isProbing = false
	empty.Field = field
	t.addEmptyField(empty)
	return v
}

func (t *tracer) addEmptyField(empty EmptyField) {
	for _, known := range t.emptyFields {
		if known.Field == empty.Field && known.At == empty.At && known.Step == empty.Step {
			known.Count++
			return
		}
	}
	empty.Count = 1
	t.emptyFields = append(t.emptyFields, &empty)
}

func (t *tracer) listEmptyFields() []*EmptyField {
	for _, empty := range t.emptyFields {
		empty.Total = t.evaluationCounts[empty.Field]
	}
	return t.emptyFields
}

// findEmptyStep returns the step that fails, or else the first step after which every result is empty.
func findEmptyStep(p *spider.Page, probes []Probe) EmptyField {
	if pending := p.TakeError(); pending != nil { // it belongs to the value that contains this field
		defer p.Fail(pending)
	}
	var firstEmpty EmptyField
	input := ""
	for _, probe := range probes {
		text, isPresent := formatValue(probe.evaluate())
		step := EmptyField{At: probe.at, Step: probe.step, Input: input, Blank: isPresent}
		if err := p.TakeError(); err != nil {
			step.Error = err.Error()
			return step
		}
		if isPresent && strings.TrimSpace(text) != "" {
			firstEmpty = EmptyField{}
			input = value.Quote(text)
		} else if firstEmpty.Step == "" {
			firstEmpty = step
		}
	}
	if firstEmpty.Step != "" {
		return firstEmpty
	}
	last := probes[len(probes)-1]
	return EmptyField{
		At: last.at, Step: last.step, Error: "its result " + input + " cannot be converted to the field's type",
	}
}

// formatValue returns v as text. For a list it returns the first element that is not blank.
func formatValue(v any) (text string, isPresent bool) {
	switch v := v.(type) {
	case dom.Node:
		return v.Text(), true
	case jsonv.Value:
		if text := v.Text(); text != nil {
			return *text, true
		}
		return "", false
	case interface{ Len() int }:
		return fmt.Sprintf("a map of %d", v.Len()), v.Len() > 0
	}
	switch reflected := reflect.ValueOf(v); reflected.Kind() {
	case reflect.Pointer:
		if reflected.IsNil() {
			return "", false
		}
		return formatValue(reflected.Elem().Interface())
	case reflect.Slice:
		for i := 0; i < reflected.Len() && strings.TrimSpace(text) == ""; i++ {
			text, _ = formatValue(reflected.Index(i).Interface())
		}
		return text, reflected.Len() > 0
	}
	return fmt.Sprint(v), true
}
