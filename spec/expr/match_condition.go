package expr

import "slices"

// minDocumentFields is the number of fields that an item must take from the response to be considered empty.
const minDocumentFields = 2

// MatchTest is a condition that is true only if a selector of Field matched.
type MatchTest struct {
	Field     *Field
	Condition *Term
}

// ListMatchTests returns conditions, to be evaluated after the fields, of which one is true if a selector of one of
// record's fields matched. It returns nil if the item cannot be empty.
func (p *Provenance) ListMatchTests(record *Record) []MatchTest {
	finder := selectionFinder{Provenance: p, resultByVar: map[*Var]bool{}}
	// The tests that read a field come first, which spares most items the second evaluation of a selector.
	var fieldTests, selectorTests []MatchTest
	documentFieldCount := 0
	for _, assign := range record.Assigns {
		if !p.ReadsResponse(assign.Value) {
			continue
		}
		documentFieldCount++
		earlierCount := len(finder.selections)
		if finder.visit(assign.Value, nil) {
			return nil
		}
		field := SelectField(RefVar(record.Var), assign.Field)
		for _, selection := range finder.selections[earlierCount:] {
			if selection == assign.Value && !selection.isPathCall() && !selection.isMatchTest() {
				fieldTests = append(fieldTests, MatchTest{assign.Field, newMatchTest(field)})
			} else {
				selectorTests = append(selectorTests, MatchTest{assign.Field, newMatchTest(selection)})
			}
		}
		if fieldTests == nil && assign.Field.Type.Optional && finder.isMissingWithoutMatch(assign.Value) {
			fieldTests = []MatchTest{{assign.Field, Not(newMissingTest(field))}}
		}
	}
	if documentFieldCount < minDocumentFields || len(finder.selections) == 0 {
		return nil
	}
	return append(fieldTests, selectorTests...)
}

// selectionFinder finds the selections of terms: the innermost operations on the response whose result can be missing
// or empty. It goes by types, so it needs no list of the functions that select.
type selectionFinder struct {
	*Provenance
	selections  []*Term
	resultByVar map[*Var]bool
}

// visit adds the selections in t, and reports whether t uses the response in a way that none of them covers. params
// holds the variables of the function literals around t, which do not exist where the condition is evaluated.
func (f *selectionFinder) visit(t *Term, params []*Var) (isUncovered bool) {
	if f.isDocument(t) {
		return true
	}
	if value := f.values[t.Var]; value != nil {
		if _, isVisited := f.resultByVar[t.Var]; !isVisited {
			f.resultByVar[t.Var] = f.visit(value, nil)
		}
		return f.resultByVar[t.Var]
	}
	innerParams := slices.Concat(params, t.Params)
	if t.Record != nil {
		innerParams = append(innerParams, t.Record.Var)
	}
	isUncovered = t.isHeaderLookup()
	for _, operand := range t.listOperands() {
		isUncovered = f.visit(operand, innerParams) || isUncovered
	}
	if !isUncovered || !t.canFindNothing() || !t.canRepeat(params) {
		return isUncovered
	}
	if !slices.Contains(f.selections, t) {
		f.selections = append(f.selections, t)
	}
	return false
}

// canFindNothing reports whether the result of t can show that there was no match.
func (t *Term) canFindNothing() bool {
	return t.Op != OpLambda && (t.Type.Optional || t.Type.Kind == JSON || t.Type.Kind == List || t.isMatchTest())
}

// isMatchTest reports whether t is true if a selector or a pattern matches.
func (t *Term) isMatchTest() bool {
	return t.Type.Kind == Bool && !t.Type.Optional &&
		(t.Op == OpMethod && t.Args[0].Op == OpShared || t.isPageCall("Matches"))
}

// canRepeat reports whether t can be evaluated again without params, and without calling a hook or logging an error.
func (t *Term) canRepeat(params []*Var) bool {
	return t.Pkg != HooksPkg && t.Pkg != ReplayPkg && t.Op != OpAddress && t.Record == nil &&
		!t.isPageCall("Check") && !slices.Contains(params, t.Var) &&
		!slices.ContainsFunc(t.Args, func(arg *Term) bool { return !arg.canRepeat(params) })
}

// isMissingWithoutMatch reports whether t only converts a selection, with no fallback.
func (f *selectionFinder) isMissingWithoutMatch(t *Term) bool {
	switch {
	case !t.Type.Optional && t.Type.Kind != JSON:
		return false
	case slices.Contains(f.selections, t):
		return true
	case t.Op == OpFunc && t.Pkg == OptPkg && (t.Name == "Map" || t.Name == "FlatMap"):
		return f.isMissingWithoutMatch(t.Args[0])
	case t.Op == OpMethod && len(t.Args) <= 2, t.isPageCall("Check"):
		return f.isMissingWithoutMatch(t.Args[len(t.Args)-1])
	}
	return false
}

func newMatchTest(selection *Term) *Term {
	if selection.isMatchTest() {
		return selection
	}
	if selection.isPathCall() && selection.Name == "First" { // First does not distinguish null from no match
		selection = CallMethod(ListOf(jsonType), selection.Args[0], "Nodes", selection.Args[1])
	}
	if selection.Type.Kind != List {
		return Not(newMissingTest(selection))
	}
	return applyOperator(boolType, ">", CallFunc(Of(GoInt), "", "len", OrZero(selection)), newIntLiteral(0))
}
