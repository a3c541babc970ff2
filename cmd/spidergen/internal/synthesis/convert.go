package synthesis

import (
	"time"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Convert returns the canonical text of v as the type typ, or "" if it is missing. ok is false for a field error.
func Convert(env *fn.Env, typ string, v jsonv.Value) (text string, ok bool) {
	switch typ {
	case "int":
		text = formatOptional(env.IntOf(v), fn.FormatInt)
	case "decimal", "float":
		if number := env.DecimalOf(v); number != nil {
			text = number.String()
		}
	case "bool":
		text = formatOptional(env.BoolOf(v), fn.FormatBool)
	case "date":
		text = formatOptional(env.DateOf(v), fn.FormatDate)
	case "datetime":
		text = formatOptional(env.DatetimeOf(v), func(t time.Time) string { return fn.FormatTime(t.UTC()) })
	case "size":
		text = formatOptional(env.SizeOf(v), fn.FormatInt)
	case "url", "image":
		text = formatOptional(env.AbsURL(v.String()), CollapseSpace)
	default:
		text = formatOptional(v.Text(), CollapseSpace)
	}
	return text, env.TakeError() == nil
}

func formatOptional[T any](value *T, format func(T) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}
