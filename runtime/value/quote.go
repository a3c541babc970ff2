package value

import "strconv"

// Quote quotes scraped text for a message, truncated to 80 characters.
func Quote(text string) string {
	const maxRunes = 80
	runeCount := 0
	for i := range text {
		runeCount++
		if runeCount > maxRunes {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}
