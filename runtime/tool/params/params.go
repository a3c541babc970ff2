// Package params resolves and parses the params of a spec, for crawlers and for the spidergen command.
package params

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// Param is an entry of the spec's params.
type Param struct {
	Name string
	// Type is string, url, int, float, decimal, bool, date, datetime, json, or "list of " and one of them.
	Type string
	// Env names the environment variable that is read when no argument sets the param.
	Env              string
	Description      string
	Default          string // as the spec writes it; it identifies a stored crawl, and is never evaluated
	Secret, Required bool
}

// Lookup returns the text of p from args or else from its environment variable, unless that is
// empty. If neither sets p, found is false, and err is non-nil if p is required.
func (p Param) Lookup(args map[string]string) (text string, found bool, err error) {
	if text, ok := args[p.Name]; ok {
		return text, true, nil
	}
	if text := os.Getenv(p.Env); text != "" {
		return text, true, nil
	}
	switch {
	case !p.Required:
		return "", false, nil
	case p.Env != "":
		return "", false, fmt.Errorf("the param %s is required: give -a %[1]s=VALUE or set %s", p.Name, p.Env)
	}
	return "", false, fmt.Errorf("the param %s is required: give -a %[1]s=VALUE", p.Name)
}

// Parse converts text to the type of p. The error omits text if p is secret.
func (p Param) Parse(text string) (jsonv.Value, error) {
	value, err := parseValue(p.Type, text)
	switch {
	case err == nil:
		return value, nil
	case p.Secret:
		return jsonv.Value{}, fmt.Errorf("the param %s must be %w", p.Name, err)
	}
	return jsonv.Value{}, fmt.Errorf("the param %s must be %w, not %q", p.Name, err, text)
}

// Argument is a param that the command line or the environment sets.
type Argument struct {
	Param
	Text  string
	Value jsonv.Value
}

// Resolve looks up and parses each declared param. The error lists every param that is missing,
// invalid or unknown.
func Resolve(declared []Param, args map[string]string) ([]Argument, error) {
	var resolved []Argument
	var names []string
	var errs []error
	for _, param := range declared {
		names = append(names, param.Name)
		text, found, err := param.Lookup(args)
		if found {
			var value jsonv.Value
			value, err = param.Parse(text)
			resolved = append(resolved, Argument{Param: param, Text: text, Value: value})
		}
		errs = append(errs, err)
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(names, name) {
			errs = append(errs, newUnknownParamError(name, names))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return resolved, nil
}

func newUnknownParamError(name string, declared []string) error {
	if hint := suggest.FormatHint(name, declared); hint != "" {
		return fmt.Errorf("unknown param %q%s", name, hint)
	}
	if len(declared) == 0 {
		return fmt.Errorf("unknown param %q; this spider has none", name)
	}
	return fmt.Errorf("unknown param %q; the params are %s", name, strings.Join(declared, ", "))
}
