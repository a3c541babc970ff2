package spec

import (
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
	"github.com/spidergen/spidergen/spec/source"
)

// requestOption is a request key whose value goes unchanged into one field of scrape.Request.
// The field is named after the key: dont_filter is DontFilter.
type requestOption struct {
	keySchema
	// check returns the field's value, or nil to leave the field at its zero value.
	check func(c *checker, scope expr.Scope, n *source.Node, keyName string) *expr.Term
}

// requestOptions is the only place in the compiler that names these keys. The grammar, the JSON Schema,
// the checks and the generated code derive from it.
var requestOptions = []requestOption{
	{
		keySchema{"priority", numberType, "The request's priority. Higher values are sent first."},
		(*checker).checkIntOption,
	},
	{keySchema{"timeout", numberType, "Seconds, or a duration such as 250ms."}, (*checker).checkDurationOption},
	{keySchema{"proxy", textType, "The URL of a proxy."}, (*checker).checkTextOption},
	{
		keySchema{"session", textType, "The session to use; new starts a private cookie jar."},
		(*checker).checkSessionOption,
	},
	{keySchema{"dont_filter", boolType, "Sends the request even if it is a duplicate."}, (*checker).checkBoolOption},
	{
		keySchema{"accept_status", oneOrMany(numberType), "Error statuses that the page also handles."},
		(*checker).checkStatusOption,
	},
}

func listOptionKeys() []keySchema {
	keys := make([]keySchema, len(requestOptions))
	for i, option := range requestOptions {
		keys[i] = option.keySchema
	}
	return keys
}

// checkOptions returns the options that the request entry n sets, in the order of requestOptions.
func (c *checker) checkOptions(scope expr.Scope, n *source.Node) []Option {
	// A missing option value does not stop pagination.
	scope.RequireValue = nil
	var options []Option
	for _, option := range requestOptions {
		valueNode := n.Get(option.name)
		if valueNode == nil {
			continue
		}
		if value := option.check(c, scope, valueNode, option.name); value != nil {
			options = append(options, Option{GoName: goname.Exported(option.name), Value: value})
		}
	}
	return options
}

func (c *checker) checkIntOption(scope expr.Scope, n *source.Node, keyName string) *expr.Term {
	return expr.OrZero(c.checkInt(scope, n, keyName))
}

func (c *checker) checkDurationOption(scope expr.Scope, n *source.Node, keyName string) *expr.Term {
	return expr.OrZero(expr.WrapFieldError(scope.CheckDuration(n), n.Pos.String(), keyName))
}

// checkTextOption checks a template, which may contain secrets.
func (c *checker) checkTextOption(scope expr.Scope, n *source.Node, keyName string) *expr.Term {
	return c.checkText(scope.WithSecrets(), n, keyName)
}

func (c *checker) checkBoolOption(_ expr.Scope, n *source.Node, _ string) *expr.Term {
	if !c.parseBool(n) {
		return nil
	}
	return expr.NewBool(true)
}

func (c *checker) checkSessionOption(_ expr.Scope, n *source.Node, keyName string) *expr.Term {
	sessionNames := listEntryNames(c.parseNonNullEntries(c.root.Get("sessions"), "sessions"))
	return expr.NewString(c.parseChoice(n, keyName, append(sessionNames, "new")))
}

// checkStatusOption checks a list of HTTP status codes.
func (c *checker) checkStatusOption(_ expr.Scope, n *source.Node, _ string) *expr.Term {
	var statuses []int
	for _, status := range n.Elements() {
		statuses = append(statuses, c.parseInt(status, 100, 999))
	}
	if statuses == nil {
		return nil
	}
	return expr.NewGoIntList(statuses)
}
