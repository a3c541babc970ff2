package secret

import (
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// ConcealRow applies [Vault.Conceal] to each string in row, at any depth. It does not modify row.
func (v *Vault) ConcealRow(row item.Row) item.Row { return v.mapRowStrings(row, v.Conceal) }

// RevealRow undoes [Vault.ConcealRow].
func (v *Vault) RevealRow(concealed item.Row) item.Row { return v.mapRowStrings(concealed, v.Reveal) }

func (v *Vault) mapRowStrings(row item.Row, convert func(string) string) item.Row {
	if !v.canConceal() {
		return row
	}
	var mapValue func(item.Value) item.Value
	mapValue = func(current item.Value) item.Value {
		switch current.Kind() {
		case item.StringKind:
			return item.String(convert(current.Text()))
		case item.JSONKind:
			text := current.JSON().AppendJSON(nil)
			if mapped := string(v.mapJSONStrings(text, convert)); mapped != string(text) {
				data, _ := jsonv.Parse(mapped) // only strings have changed
				return item.JSON(data)
			}
		case item.ListKind:
			if elements := current.Elements(); len(elements) > 0 { // List takes nil for null
				return item.List(elements, mapValue)
			}
		case item.StructKind:
			return item.Struct(item.List(current.Elements(), mapValue).Elements()...)
		case item.MapKind:
			var entries value.Map[item.Value]
			for key, element := range current.Entries() {
				entries.Set(convert(key), element)
			}
			return item.Map(entries, mapValue)
		}
		return current
	}
	row.Values = item.List(row.Values, mapValue).Elements()
	return row
}
