package goname

import (
	"go/token"
	"testing"
)

func TestIdentifiers(t *testing.T) {
	for _, test := range []struct{ name, exported, unexported string }{
		{"in_stock", "InStock", "inStock"},
		{"sale-price (net)", "SalePriceNet", "salePriceNet"},
		{"imageUrl", "ImageUrl", "imageUrl"},
		{"image_url", "ImageURL", "imageURL"},
		{"ISBN", "ISBN", "isbn"},
		{"größe", "Größe", "größe"},
		{"3d-view", "X3dView", "x3dView"},
		{"価格", "X価格", "価格"},
		{"--", "X", "x"},
	} {
		if got := Exported(test.name); got != test.exported {
			t.Errorf("Exported(%q) = %q, expected %q", test.name, got, test.exported)
		}
		if got := Unexported(test.name); got != test.unexported {
			t.Errorf("Unexported(%q) = %q, expected %q", test.name, got, test.unexported)
		}
	}
}

func TestSetAvoidsCollisions(t *testing.T) {
	set := NewSet("page")
	for _, test := range []struct{ id, expected string }{
		{"title", "title"},
		{"title", "title2"},
		{"title", "title3"},
		{"page", "page2"},
		{"range", "range2"},
		{"string", "string2"},
	} {
		if got := set.Reserve(test.id); got != test.expected {
			t.Errorf("identifier for %q = %q, expected %q", test.id, got, test.expected)
		}
	}
}

func FuzzIdentifiersAreValid(f *testing.F) {
	for _, name := range []string{"", "func", "_", "9", "a b", "ß", "\xff"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if id := Exported(name); !token.IsIdentifier(id) || !token.IsExported(id) {
			t.Errorf("Exported(%q) = %q, expected an exported identifier", name, id)
		}
		if id := NewSet().Reserve(Unexported(name)); !token.IsIdentifier(id) || token.IsExported(id) {
			t.Errorf("Unexported(%q) = %q, expected an unexported identifier", name, id)
		}
	})
}
