package secret_test

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

func TestConcealRowCoversNestedValues(t *testing.T) {
	const key = `7f3a9c1e"&`
	var entries value.Map[string]
	entries.Set(key, "a "+key)
	row := item.Row{Values: []item.Value{
		item.String(key), {}, item.Int(1), item.List([]string{}, item.String), item.Map(entries, item.String),
		item.Struct(item.List([]string{key}, item.String)),
		item.JSON(assert.RequireValue(jsonv.Parse(`{"a":[1.50,"7f3a9c1e\"&",""]}`))),
	}}
	row.Type = &item.Type{Fields: make([]item.Field, len(row.Values))}
	vault, original := secret.New(map[string]string{"key": key}), string(row.AppendBinary(nil))
	concealed := vault.ConcealRow(row)
	assert.Equal(t, strings.Contains(string(concealed.AppendBinary(nil)), "7f3a9c1e"), false, "has the secret")
	assert.Equal(t, string(vault.RevealRow(concealed).AppendBinary(nil)), original, "revealed row")
	assert.Equal(t, string(row.AppendBinary(nil)), original, "argument")
}

func TestConcealJSONLeavesNumbers(t *testing.T) {
	concealed := secret.New(map[string]string{"pin": "123456"}).ConcealJSON([]byte(`[123456,"123456"]`))
	assert.Equal(t, string(concealed), `[123456,"spidergen.echo.0.pin."]`)
}
