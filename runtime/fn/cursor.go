package fn

import "github.com/spidergen/spidergen/runtime/jsonv"

// NonFalse returns nil for the JSON value false, which some APIs give as the cursor after the last page.
func NonFalse(v *jsonv.Value) *jsonv.Value {
	if v != nil && v.Kind() == jsonv.BoolKind && v.String() == "false" {
		return nil
	}
	return v
}
