package suggest

import "testing"

func TestClosest(t *testing.T) {
	choices := []string{"follow", "paginate", "emit", "download_delay", "re"}
	for word, expected := range map[string]string{
		"folow": "follow", "EMIT": "emit", "emti": "emit", "DOWNLOAD_DELY": "download_delay",
		"x": "", "id": "", "unrelated": "",
	} {
		if got, ok := Closest(word, choices); got != expected || ok != (expected != "") {
			t.Errorf("Closest(%q) = %q, %v; expected %q", word, got, ok, expected)
		}
	}
}
