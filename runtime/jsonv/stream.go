package jsonv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/theory/jsonpath/spec"
)

var (
	errConsumerStopped = errors.New("the consumer stopped the iteration")
	errTrailingData    = errors.New("unexpected data after the first value; for JSON Lines, set `parse: jsonl`")
)

// streamPlan is a query split at its first wildcard or filter.
type streamPlan struct {
	names         []string  // the path from the root to one container
	childSelector *selector // the wildcard or filter over its children; nil if the query has only names
	rest          query     // runs on each selected child
}

func (p *Path) planStream() (plan streamPlan, canStream bool) {
	for i, s := range p.segments {
		if s.descendant || len(s.selectors) > 1 {
			return plan, false
		}
		switch parsed := s.selectors[0].Selector.(type) {
		case spec.Name:
			plan.names = append(plan.names, string(parsed))
		case spec.Index, spec.SliceSelector:
			return plan, false
		default:
			plan.childSelector, plan.rest = &s.selectors[0], p.segments[i+1:]
			return plan, !slices.ContainsFunc(p.segments, segment.usesRoot)
		}
	}
	return plan, true
}

func (s segment) usesRoot() bool {
	return slices.ContainsFunc(s.selectors, func(sel selector) bool { return sel.usesRoot })
}

// CanStream reports whether [Path.Stream] supports the query: names, optionally followed by a wildcard or
// filter and any further segments, with no $ in a filter.
func (p *Path) CanStream() bool {
	_, ok := p.planStream()
	return ok
}

// CanStreamRecords reports whether [Path.StreamRecords] supports the query: CanStream is true, and the query
// does not start with a name.
func (p *Path) CanStreamRecords() bool {
	plan, ok := p.planStream()
	return ok && len(plan.names) == 0
}

// Stream yields what [Path.All] would return for the JSON document in r, with one child of the selected
// container in memory at a time. An error ends the sequence. CanStream must be true.
func (p *Path) Stream(r io.Reader) iter.Seq2[Value, error] {
	plan, _ := p.planStream()
	return p.StreamRecords(func(yield func(Value, error) bool) {
		s := &streamDecoder{scanner: newScanner(r), selectsChildren: plan.childSelector != nil, yield: yield}
		s.parser.allowsControlChars = true
		err := s.readDocument(plan.names)
		switch {
		case err == nil, errors.Is(err, errConsumerStopped):
		case errors.Is(err, io.EOF):
			yield(Value{}, errTruncated)
		default:
			yield(Value{}, fmt.Errorf("reading JSON at byte %d: %w", s.offset, err))
		}
	})
}

// StreamRecords yields what [Path.All] would return for an array of the records, and forwards their errors.
// CanStreamRecords must be true.
func (p *Path) StreamRecords(records iter.Seq2[Value, error]) iter.Seq2[Value, error] {
	plan, _ := p.planStream()
	mayUnwrap := plan.childSelector != nil && p.UnwrapsSingleArray()
	return func(yield func(Value, error) bool) {
		emit := func(v Value) bool { return v.IsNull() || yield(v, nil) }
		// An array that is the only match is unwrapped, so a first match that is an array is deferred.
		var deferred Value
		matchCount := 0
		visit := func(v Value) bool {
			matchCount++
			if matchCount == 1 && mayUnwrap && v.Kind() == ArrayKind {
				deferred = v
				return true
			}
			first := deferred
			deferred = Value{}
			return emit(first) && emit(v)
		}
		for record, err := range records {
			if err != nil {
				if !yield(Value{}, err) {
					return
				}
				continue
			}
			isSelected := plan.childSelector == nil || plan.childSelector.matches(record, Value{})
			if isSelected && !plan.rest.walk(record, Value{}, visit) {
				return
			}
		}
		for _, element := range deferred.elements() {
			if !emit(element) {
				return
			}
		}
	}
}

// streamDecoder descends to one container, and yields its children.
type streamDecoder struct {
	scanner
	selectsChildren bool // the query has a wildcard or filter; otherwise only an array is split
	parser          parser
	yield           func(Value, error) bool
}

func (s *streamDecoder) readDocument(names []string) error {
	if err := s.descend(names); err != nil {
		return err
	}
	next, err := s.peek()
	if next == ';' {
		s.discard(1)
		_, err = s.peek()
	}
	if err == io.EOF {
		return nil
	}
	return cmp.Or(err, errTrailingData)
}

// descend reads the next value, and emits what the path names selects in it.
func (s *streamDecoder) descend(names []string) error {
	opening, err := s.peek()
	switch {
	case err != nil:
		return err
	case len(names) > 0 && opening == '{':
		isFound := false
		return s.readChildren(opening, func(name string) error {
			if name != names[0] {
				return s.skipValue()
			}
			if isFound {
				return fmt.Errorf("duplicate member name %q", name)
			}
			isFound = true
			return s.descend(names[1:])
		})
	case len(names) > 0:
		return s.skipValue()
	case opening == '[', opening == '{' && s.selectsChildren:
		return s.readChildren(opening, func(string) error { return s.emitValue() })
	case s.selectsChildren:
		return s.skipValue()
	}
	return s.emitValue()
}

// readChildren reads the array or object that starts with opening. readChild must consume one value; its name is ""
// in an array.
func (s *streamDecoder) readChildren(opening byte, readChild func(name string) error) error {
	closing := byte(']')
	if opening == '{' {
		closing = '}'
	}
	s.discard(1)
	s.isAtRoot = false
	for {
		next, err := s.peek()
		if err != nil {
			return err
		}
		if next == closing {
			s.discard(1)
			return nil
		}
		name := ""
		if opening == '{' {
			if name, err = s.readName(); err != nil {
				return err
			}
		}
		if err := readChild(name); err != nil {
			return err
		}
		if next, _ := s.peek(); next != closing { // expect reports an error
			if err := s.expect(','); err != nil {
				return err
			}
		}
	}
}

func (s *streamDecoder) expect(delimiter byte) error {
	next, err := s.peek()
	if err != nil {
		return err
	}
	if next != delimiter {
		return fmt.Errorf("invalid character %q, expected %q", next, delimiter)
	}
	s.discard(1)
	return nil
}

func (s *streamDecoder) readName() (string, error) {
	text, err := s.scanValue(true)
	if err != nil {
		return "", err
	}
	name := string(text)
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') {
		name = unquoteScriptString(text)
	}
	return name, s.expect(':')
}

func (s *streamDecoder) skipValue() error {
	if next, _ := s.peek(); next == ',' || next == '}' || next == ']' { // scanValue reports an error
		return fmt.Errorf("invalid character %q, expected a value", next)
	}
	_, err := s.scanValue(false)
	return err
}

func (s *streamDecoder) emitValue() error {
	text, err := s.scanValue(true)
	if err != nil {
		return err
	}
	v, err := s.parser.parse(string(text))
	if err != nil && !errors.Is(err, errTooDeep) {
		if literal, scriptErr := parseScript(string(text)); scriptErr == nil {
			v, err = literal, nil
		}
	}
	if err != nil {
		return err
	}
	if !s.yield(v, nil) {
		return errConsumerStopped
	}
	return nil
}
