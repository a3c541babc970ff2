package expr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/suggest"
	"github.com/spidergen/spidergen/spec/source"
)

// This file checks loops: each, for, and the values that are built from an each.

// CheckEach checks an each, and returns the list of its elements.
func (s Scope) CheckEach(n *source.Node) *Term {
	found := s.selectOrCompute(n)
	list, ok := convertToList(found)
	if !ok {
		s.Errors.Add(n.Pos, "each needs a list, got %s", found.Type)
		return NewInvalid()
	}
	return OrZero(list)
}

func newElementVar(list *Term, name string) *Var {
	if list.IsInvalid() {
		return &Var{Name: name}
	}
	return &Var{Name: name, Type: *list.Type.Elem}
}

// CheckRows checks the each of an emit or a request. It returns a slice or a sequence, and the variable for its
// element.
func (s Scope) CheckRows(n *source.Node) (*Term, *Var) {
	at := NewString(n.Pos.String())
	list := s.CheckEach(n)
	element := newElementVar(list, "row")
	element.isRecord = s.Current == nil && (strings.TrimSpace(n.Text) == "$" || strings.TrimSpace(n.Text) == "$[*]")
	if list.Op == OpMethod && list.Name == "All" && list.Args[1].Op == OpMethod && list.Args[1].Args[0].Op == OpPage &&
		s.canStream(n) {
		s.Doc.StreamedReadCount++
		method := map[string]string{"Root": "Each", "JSON": "EachJSON"}[list.Args[1].Name]
		return CallPageMethod(Of(Opaque), method, at, list.Args[0]), element
	}
	return countRows(list, n), element
}

func countRows(list *Term, each *source.Node) *Term {
	at := each.Pos.String()
	return CallMethod(list.Type, RefPage(), "CountMatches", NewString(at), WrapFieldError(list, at, "each"))
}

// canStream reports whether the selector n can be evaluated while the document is streamed.
func (s Scope) canStream(n *source.Node) bool {
	if IsTemplate(n.Text) {
		return false
	}
	sel := newSelector(n.Text, n.Pos, Bare)
	if sel.language != JSONPath {
		_, matcher := s.compileMarkup(sel, false)
		return matcher.IsStreamable()
	}
	_, path := s.compilePath(sel)
	if s.Doc.Format == "csv" || s.Doc.Format == "jsonl" {
		return path.CanStreamRecords()
	}
	return path.CanStream()
}

// CheckSequence checks one list of a for. It returns a sequence, and the variable for its element.
func (s Scope) CheckSequence(n *source.Node, name string) (*Term, *Var) {
	s.AllowFiles = true
	var list *Term
	if n.Is(source.Scalar) && !s.isLoneElement(n.Text) {
		list = s.CheckExpression(n)
	} else {
		list = s.CheckData(n)
	}
	sequence := list.iterator
	if list.Type.isScalar() {
		list = newList(list)
	}
	if all, ok := convertToList(list); ok {
		// Nodes stay nodes, so that selectors can run from them.
		if list = OrZero(all); !list.Type.Equal(nodesType) {
			list = ToPlainValue(list)
		}
	} else {
		s.Errors.Add(n.Pos, "for needs a list, got %s", list.Type)
		list = NewInvalid()
	}
	if sequence == nil {
		sequence = CallFunc(Of(Opaque), "slices", "Values", list)
	}
	element := newElementVar(list, name)
	if sequence.Op == OpMethod && sequence.Name == "ReadCSV" {
		element.csvCall = sequence
	}
	for i, item := range n.Items {
		if item.Plain && intRangePattern.MatchString(item.Text) {
			s.Errors.Add(item.Pos,
				"in a YAML list this is text; "+
					"write the range with no brackets, or join several with concat(1..5, 8..9)")
		}
		if kind := InferLiteralKind(item); i == 0 && kind != Nil {
			element.InferredKind = kind
		} else if kind != element.InferredKind {
			element.InferredKind = Invalid
		}
	}
	return CallMethod(Of(Opaque), RefPage(), "Iterate", WrapFieldError(sequence, n.Pos.String(), name)), element
}

var intRangePattern = regexp.MustCompile(`^\d+\.\.\d+$`)

var plainWordsPattern = regexp.MustCompile(`^([\pL\d_]+)[\pL\d_ -]*$`)

// isLoneElement reports whether text, such as Oslo or 2024-03-09, is a one-element list and not a variable or a
// misspelling of one.
func (s Scope) isLoneElement(text string) bool {
	words := plainWordsPattern.FindStringSubmatch(text)
	if words == nil || s.Has(words[1]) {
		return false
	}
	_, near := suggest.Closest(words[1], s.listNames())
	return !near || strings.ToLower(text) != text
}

// FormatDigest returns an element as text, for comparing a page with the previous one.
func FormatDigest(element *Term) *Term {
	if element.Type.Kind == Node {
		return CallMethod(stringType, element, "HTML")
	}
	return CallMethod(stringType, toJSON(element), "String")
}

// CheckExprStep checks a value's expr step, with it bound to previous. If expectsList is true and the expression
// yields a single value, it is applied to each element of previous.
func (s Scope) CheckExprStep(n *source.Node, previous *Term, expectsList bool) *Term {
	if previous == nil {
		return s.CheckExpression(n)
	}
	it, listed := *previous, false
	it.usedAsList = &listed
	result := s.With("it", &it).CheckExpression(n)
	computeElement := func(element *Term) *Term { return s.With("it", element).CheckExpression(n) }
	switch {
	case !expectsList || !previous.Type.Selection:
	case result.Type.isScalar(), result.Type.Kind == Map && !listed:
		return mapList(asList(previous), computeElement)
	case result.Type.Kind == JSON && !listed:
		// A result that is an array is flattened into the list.
		lists := mapList(asList(previous), func(element *Term) *Term {
			return CallMethod(ListOf(jsonType), toJSON(computeElement(element)), "AsList")
		})
		return CallFunc(ListOf(jsonType), FnPkg, "Flatten", lists)
	}
	return result
}

// BuildStructs builds a struct from each element of from if isList is true, and otherwise from from itself. If from is
// nil, the current node is used.
func (s Scope) BuildStructs(from *Term, isList bool, build func(Scope) *Record) *Term {
	if from == nil {
		record := build(s)
		return newTerm(OpInvoke, record.Var.Type, "", "", newRecordLambda(record))
	}
	element := &Var{Name: "row", Type: firstMatch(from).Type.NonOptional()}
	if isList {
		element = newElementVar(from, "row")
		s.loopElement = element
	}
	body := newRecordLambda(build(s.WithElement(element)), element)
	if isList {
		return CallFunc(ListOf(body.Type), FnPkg, "Map", from, body)
	}
	return CallFunc(body.Type.AsOptional(), OptPkg, "Map", ToOptional(toOptionalJSON(firstMatch(from))), body)
}

// BuildMap builds a map with an entry for each row that has both a key and a value.
func (s Scope) BuildMap(rows *Term, at source.Pos, key, value func(Scope) *Term) *Term {
	row := newElementVar(rows, "row")
	s = s.WithLoopElement(row)
	keys := ToOptional(s.convertToText(key(s), at))
	values := ToOptional(toOptionalJSON(s.ToOutputValue(value(s), at)))
	getKey, getValue := NewLambda(keys, row), NewLambda(values, row)
	if row.Index != nil {
		return CallFunc(MapOf(values.Type), FnPkg, "PairsWithIndex", rows,
			addIndexParam(getKey), addIndexParam(getValue))
	}
	return CallFunc(MapOf(values.Type), FnPkg, "Pairs", rows, getKey, getValue)
}

// requireColumn records that the page reads the member name of from, if that is a top-level record.
func (s Scope) requireColumn(from *Term, name string) {
	if from.Op == OpVar && from.Var.isRecord && name != "" && !s.HasFallback && !slices.Contains(s.Doc.Columns, name) {
		s.Doc.Columns = append(s.Doc.Columns, name)
	}
}
