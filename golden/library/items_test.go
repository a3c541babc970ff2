package library

import (
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	nested "github.com/spidergen/spidergen/golden/generated/nested/items"
	operators "github.com/spidergen/spidergen/golden/generated/operators/items"
)

func TestItemMarshalsIdenticallyByValueAndByPointer(t *testing.T) {
	price := new(decimal.RequireFromString("1.5"))
	lot := operators.Lot{Price: price, MarkedUp: price} // Price is the hidden field _price
	byValue, byPointer := string(marshalJSON(t, lot)), string(marshalJSON(t, &lot))
	if byValue != byPointer {
		t.Errorf("by value:\n%s\nby pointer:\n%s", byValue, byPointer)
	}
	if !strings.Contains(byValue, `"marked_up":1.5,`) || strings.Contains(byValue, "_price") {
		t.Errorf("JSON = %s, expected marked_up as a number and no _price", byValue)
	}
}

func TestNestedStructOmitsHiddenFields(t *testing.T) {
	actual := string(marshalJSON(t, nested.HutBeds{Kind: new("bunk"), Night: new(decimal.NewFromInt(20))}))
	if expected := `{"kind":"bunk","week":null,"perks":null}`; actual != expected {
		t.Errorf("JSON = %s, expected %s", actual, expected)
	}
}
