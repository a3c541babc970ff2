package frontier

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/secret"
)

// ErrIncompatibleState is wrapped by the usage errors for a stored crawl that cannot continue with the current
// spec, params or flags.
var ErrIncompatibleState = errors.New("stored crawl state is incompatible with this run")

// NewIncompatibleStateError returns an error that wraps ErrIncompatibleState and states the reason.
func NewIncompatibleStateError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrIncompatibleState, fmt.Sprintf(format, args...))
}

// Schema is the part of a spec that a stored crawl depends on. It excludes selectors, so one can be fixed in the
// middle of a crawl.
type Schema struct {
	Spider string            `json:"spider"`
	Params map[string]string `json:"params"` // as passed, without secrets
	Pages  []PageSchema      `json:"pages"`  // the first is the default
	// Defaults are the params that were not passed, as the spec writes them.
	Defaults map[string]string `json:"defaults,omitempty"`
	// Invariants are the other values that must not change. The keys appear in error messages, such as "item Book"
	// for its fields and "outputs" for their paths.
	Invariants map[string]string `json:"shape"`
}

// PageSchema is a page that stored requests may refer to.
type PageSchema struct {
	Name    string `json:"name"`
	Carries string `json:"carries,omitempty"` // names and types of its carried values
}

// Check returns ErrIncompatibleState unless a crawl started with stored can continue with s. It skips the pages,
// which matter only while a stored request refers to them.
func (s Schema) Check(stored Schema) error {
	if s.Spider != stored.Spider {
		return NewIncompatibleStateError("the crawl belongs to the spider %s, not %s", stored.Spider, s.Spider)
	}
	return errors.Join(s.CheckParams(stored), compareValues("", stored.Invariants, s.Invariants))
}

// EffectiveParams returns each param as it was passed, or else as the spec writes its default.
func (s Schema) EffectiveParams() map[string]string {
	params := map[string]string{}
	maps.Copy(params, s.Defaults)
	maps.Copy(params, s.Params)
	return RedactParams(params)
}

// RedactParams returns a copy of params without the passwords of URLs, which are neither stored nor compared.
func RedactParams(params map[string]string) map[string]string {
	redacted := maps.Clone(params)
	for name, text := range redacted {
		redacted[name] = secret.RedactURLPasswords(text)
	}
	return redacted
}

// MarshalJSON returns the stored form of s.
func (s Schema) MarshalJSON() ([]byte, error) {
	type plainSchema Schema
	s.Params, s.Defaults = RedactParams(s.Params), RedactParams(s.Defaults)
	return json.Marshal(plainSchema(s))
}

// CheckParams returns ErrIncompatibleState unless s and stored have the same params. A default that only one of them
// has is no difference: the param was added to the spec or removed from it.
func (s Schema) CheckParams(stored Schema) error {
	listComparableParams := func(schema, other Schema) map[string]string {
		params, otherParams := schema.EffectiveParams(), other.EffectiveParams()
		maps.DeleteFunc(params, func(name, _ string) bool {
			_, isPassed := schema.Params[name]
			_, isShared := otherParams[name]
			return !isPassed && !isShared
		})
		return params
	}
	return compareValues("param ", listComparableParams(stored, s), listComparableParams(s, stored))
}

// CheckPage returns ErrIncompatibleState unless s can handle a request that was stored for the page.
func (s Schema) CheckPage(stored PageSchema) error {
	i := slices.IndexFunc(s.Pages, func(p PageSchema) bool { return p.Name == stored.Name })
	switch {
	case i < 0:
		return NewIncompatibleStateError("the crawl has requests for the page %s, which the spec no longer has",
			stored.Name)
	case s.Pages[i] != stored:
		return NewIncompatibleStateError("stored requests carry %q to the page %s, which now reads %q",
			stored.Carries, stored.Name, s.Pages[i].Carries)
	}
	return nil
}

func compareValues(label string, stored, current map[string]string) error {
	formatValue := func(values map[string]string, name string) string {
		if value, ok := values[name]; ok {
			return fmt.Sprintf("%q", value)
		}
		return "not set"
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(stored)), maps.Keys(current))
	slices.Sort(names)
	for _, name := range names {
		storedValue, currentValue := formatValue(stored, name), formatValue(current, name)
		if storedValue != currentValue {
			return NewIncompatibleStateError("%s%s was %s and is now %s", label, name, storedValue, currentValue)
		}
	}
	return nil
}
