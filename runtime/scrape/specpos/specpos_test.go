package specpos

import (
	"slices"
	"testing"
)

func TestAdvanceAccumulatesOffsets(t *testing.T) {
	cursor := NewCursor("shop.yaml")
	actual := []string{cursor.Advance(4), cursor.Advance(0), cursor.Advance(7)}
	expected := []string{"shop.yaml:4", "shop.yaml:4", "shop.yaml:11"}
	if !slices.Equal(actual, expected) {
		t.Errorf("positions = %q, expected %q", actual, expected)
	}
}
