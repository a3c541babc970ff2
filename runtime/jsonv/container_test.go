package jsonv

import "testing"

func TestHasContainer(t *testing.T) {
	for _, test := range []struct {
		path, document string
		expected       bool
	}{
		{"$.rows[*]", `{"rows": []}`, true},
		{"$.rows[*]", `{"rows": null}`, true},
		{"$.rows[*]", `{"error": "busy"}`, false},
		{"$.data.rows", `{"data": null}`, false},
		{"$..rows[*]", `{"a": {"rows": []}}`, true},
		{"$..rows[*]", `{"a": {}}`, false},
		{"$[*]", `[]`, true},
		{"$[*]", `{"17": {"id": 17}}`, true},
		{"$[*]", `{"error": "busy"}`, false},
		{"$", `{"message": "busy"}`, false},
	} {
		document, err := Parse(test.document)
		if actual := MustPath(test.path).HasContainer(document); err != nil || actual != test.expected {
			t.Errorf("%s in %s: got %t, %v; expected %t", test.path, test.document, actual, err, test.expected)
		}
	}
}
