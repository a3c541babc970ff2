package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRevealUndoesConceal(t *testing.T) {
	const key = "sk/live+7f3a9c1e"
	vault := New(map[string]string{"key": key, "word": "spider"})
	// A site that forges a placeholder must get its own text back, and not the secret.
	pieces := append(ListEncodings(key), vault.Conceal(key), echoPrefix, "spider", "gen.", "echo.", "0.key.", ".", "x")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text string
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		concealed := vault.Conceal(text)
		if strings.Contains(concealed, "7f3a9c1e") || vault.Reveal(concealed) != text {
			t.Fatalf("%q was concealed as %q, and revealed as %q", text, concealed, vault.Reveal(concealed))
		}
	}
}
