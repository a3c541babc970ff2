package expr

import (
	"slices"
	"strconv"
)

// The import paths of the packages that terms call.
const (
	Runtime      = "github.com/spidergen/spidergen/runtime/"
	CrawlPkg     = Runtime + "crawl"
	ScrapePkg    = Runtime + "scrape"
	DomPkg       = Runtime + "dom"
	FnPkg        = Runtime + "fn"
	JSONPkg      = Runtime + "jsonv"
	OptPkg       = Runtime + "opt"
	MarkdownPkg  = Runtime + "dom/markdown"
	BacktrackPkg = Runtime + "regex/backtrack"
	RegexPkg     = Runtime + "regex"
	URLPkg       = Runtime + "weburl"
	ValuePkg     = Runtime + "value"
	ReplayPkg    = Runtime + "tool/replay"
	NotifyPkg    = Runtime + "scrape/notify"
	DecimalPkg   = "github.com/shopspring/decimal"
	// HooksPkg is a placeholder for the hooks package, whose import path only the generator knows.
	HooksPkg = "hooks"
)

// Op is a term's operation.
type Op int

// The operations. Each comment gives the generated Go code.
const (
	OpInvalid     Op = iota
	OpLiteral        // Name, the text of a string, number or bool
	OpMissing        // the zero value of Type
	OpVar            // Var
	OpPage           // the current page
	OpName           // Pkg.Name
	OpFunc           // Pkg.Name(Args...)
	OpMember         // Args[0].Name
	OpMethod         // Args[0].Name(Args[1:]...)
	OpOperator       // Name Args[0], or Args[0] Name Args[1]
	OpLambda         // func(Params...) Type { return Args[0] }, or with Record as its body
	OpInvoke         // Args[0]()
	OpConditional    // if Args[0] then Args[1] else Args[2]
	OpAddress        // new(Args[0])
	OpCast           // Type(Args[0])
	OpList           // Type{Args...}
	OpComposite      // Pkg.Name{Keys[0]: Args[0], ...}
	OpShared         // a package variable that holds Args[0]
)

// Term is a typed computation.
type Term struct {
	Op        Op
	Type      Type
	Pkg, Name string
	Args      []*Term
	Keys      []string
	Var       *Var
	Params    []*Var
	Record    *Record
	// MayFail is true if evaluating the term may record an error on the page.
	MayFail bool
	// Variadic is true if the called function is variadic, so it cannot be passed as a func of one argument.
	Variadic bool

	// firstMatch computes a selection's first match without computing the others.
	firstMatch *Term
	// isSingular is true for a JSONPath that selects at most one value.
	isSingular bool
	// iterator is an iterator over a list's elements, which avoids building the list.
	iterator *Term
	// orEmpty is the equivalent of an optional list that yields an empty list instead of a missing one.
	orEmpty *Term
	// usedAsList, if non-nil, is set to true when the selection is used as a list.
	usedAsList *bool
	// size is the number of terms in this tree. A shared subterm counts once for each use.
	size int
}

// StorageClass is the storage class of a variable in generated code.
type StorageClass int

// The storage classes.
const (
	Local StorageClass = iota
	// Global variables are the params and the top-level lets: fields of the spider.
	Global
	// Carried is the local variable that holds what a request carried to its page.
	Carried
)

// Var is a variable. Name is the preferred Go identifier; the generator changes it on a collision.
type Var struct {
	Name    string
	Type    Type
	Storage StorageClass
	Secret  bool
	// InferredKind is the kind to which the variable's text converts implicitly: Decimal for 1.10, Date for
	// 2024-03-09. Nil, for a param whose default is null, allows both.
	InferredKind Kind
	// Index is the variable for the index of this element in its list. It is nil unless the spec reads it.
	Index *Var
	// csvCall is the call that reads the CSV file of which this variable is a row. Each column that the spec reads is
	// appended to its arguments.
	csvCall *Term
	// isRecord is true for an element of the response's top-level array.
	isRecord bool
}

// Record builds a struct. Assigns is in dependency order: each value may read the previous fields.
type Record struct {
	Var     *Var
	Assigns []Assign
	// Guard, if non-nil, must be true for the struct to be completed and used. It reads the first BeforeGuard
	// fields.
	Guard       *Term
	BeforeGuard int
}

// Assign assigns a value to a field.
type Assign struct {
	Field *Field
	Value *Term
}

// NewInvalid returns the placeholder term for an error that has been reported.
func NewInvalid() *Term { return &Term{} }

// IsInvalid reports whether the term stands for an error that has been reported.
func (t *Term) IsInvalid() bool { return t.Type.Contains(Invalid) }

// References reports whether the term may read a variable.
func (t *Term) References(v *Var) bool {
	return t.Var == v || t.Record != nil || slices.ContainsFunc(t.Args, func(arg *Term) bool {
		return arg.References(v)
	})
}

func anyInvalid(terms ...*Term) bool { return slices.ContainsFunc(terms, (*Term).IsInvalid) }

// maxTermSize limits the exponential growth of an expression that uses a subterm twice at every level.
const maxTermSize = 50_000

func newTerm(op Op, typ Type, pkg, name string, args ...*Term) *Term {
	if anyInvalid(args...) {
		return NewInvalid()
	}
	fails := slices.ContainsFunc(args, func(arg *Term) bool { return arg.MayFail })
	size := 1
	for _, arg := range args {
		size = min(size+arg.size, maxTermSize)
	}
	return &Term{Op: op, Type: typ, Pkg: pkg, Name: name, Args: args, MayFail: fails, size: size}
}

// NewString returns a string literal.
func NewString(text string) *Term { return newTerm(OpLiteral, stringType, "", text) }

// newIntLiteral returns an int literal.
func newIntLiteral(n int64) *Term { return newTerm(OpLiteral, intType, "", strconv.FormatInt(n, 10)) }

// NewGoIntList returns a []int literal.
func NewGoIntList(numbers []int) *Term {
	elements := make([]*Term, len(numbers))
	for i, number := range numbers {
		elements[i] = withType(newIntLiteral(int64(number)), Of(GoInt))
	}
	return newListLiteral(Of(GoInt), elements...)
}

// NewBool returns a bool literal.
func NewBool(b bool) *Term { return newTerm(OpLiteral, boolType, "", strconv.FormatBool(b)) }

// NewMissing returns the missing value of a type.
func NewMissing(typ Type) *Term { return newTerm(OpMissing, typ.AsOptional(), "", "") }

// RefVar returns a reference to v.
func RefVar(v *Var) *Term { return &Term{Op: OpVar, Type: v.Type, Var: v} }

// SelectField returns a field access. The struct must not be optional.
func SelectField(receiver *Term, field *Field) *Term {
	return newTerm(OpMember, field.Type, "", field.GoName, receiver)
}

// CallFunc returns a call of the function pkg.name.
func CallFunc(result Type, pkg, name string, args ...*Term) *Term {
	return newTerm(OpFunc, result, pkg, name, bindIndexes(args)...)
}

// CallMethod returns a method call on receiver.
func CallMethod(result Type, receiver *Term, name string, args ...*Term) *Term {
	return newTerm(OpMethod, result, "", name, append([]*Term{receiver}, args...)...)
}

// RefPage returns the current page.
func RefPage() *Term { return newTerm(OpPage, Of(Opaque), "", "") }

// CallPageMethod returns a call of a page method that cannot fail.
func CallPageMethod(result Type, name string, args ...*Term) *Term {
	return CallMethod(result, RefPage(), name, args...)
}

// callFallible returns a call of a page method that may record an error.
func callFallible(result Type, name string, args ...*Term) *Term {
	return markFallible(CallPageMethod(result, name, args...))
}

func markFallible(t *Term) *Term {
	t.MayFail = true
	return t
}

func markVariadic(t *Term) *Term {
	t.Variadic = true
	return t
}

func refName(pkg, name string) *Term { return newTerm(OpName, Of(Opaque), pkg, name) }

func applyOperator(result Type, op string, args ...*Term) *Term {
	return newTerm(OpOperator, result, "", op, args...)
}

func newCast(to Type, t *Term) *Term { return newTerm(OpCast, to, "", "", t) }

// newListLiteral returns a list of terms that all have the type elem.
func newListLiteral(elem Type, elements ...*Term) *Term {
	return newTerm(OpList, ListOf(elem), "", "", elements...)
}

func newComposite(pkg, name string, keys []string, values ...*Term) *Term {
	t := newTerm(OpComposite, Of(Opaque), pkg, name, values...)
	t.Keys = keys
	return t
}

// newPackageVar returns t as a package-level variable, which is initialized once at start-up.
func newPackageVar(t *Term) *Term { return newTerm(OpShared, t.Type, "", "", t) }

// NewLambda returns a function literal.
func NewLambda(body *Term, params ...*Var) *Term {
	t := newTerm(OpLambda, body.Type, "", "", body)
	t.Params = params
	return t
}

// newRecordLambda returns a function that builds a struct.
func newRecordLambda(record *Record, params ...*Var) *Term {
	return &Term{Op: OpLambda, Type: record.Var.Type, Params: params, Record: record}
}

// newUnaryLambda returns a function literal with one parameter of type elem.
func newUnaryLambda(elem Type, body func(*Term) *Term) *Term {
	param := &Var{Name: suggestVarName(elem), Type: elem}
	return NewLambda(body(RefVar(param)), param)
}

// suggestVarName returns a name for a generated variable of type t.
func suggestVarName(t Type) string {
	switch {
	case t.isNumber():
		return "n"
	case t.isDateOrTime():
		return "t"
	case t.Kind == String:
		return "text"
	case t.Kind == Node:
		return "node"
	case t.Kind == List:
		return "list"
	}
	return "v"
}

// withType returns the same Go expression with another language type.
func withType(t *Term, typ Type) *Term {
	if t.IsInvalid() {
		return t
	}
	copied := *t
	copied.Type = typ
	// The alternative forms of t have its old type.
	copied.firstMatch, copied.iterator, copied.orEmpty, copied.usedAsList = nil, nil, nil, nil
	copied.isSingular = false
	return &copied
}

// WrapFieldError wraps t so that a run-time error is logged and counted as a field error, and the result is missing.
func WrapFieldError(t *Term, at, label string) *Term {
	if !t.MayFail || t.IsInvalid() {
		return t
	}
	checked := CallMethod(t.Type, RefPage(), "Check", NewString(at), NewString(label), t)
	checked.MayFail = false
	return checked
}
