// Package asciifold searches bytes for ASCII strings case-insensitively, without allocating.
package asciifold

import "bytes"

// HasPrefix reports whether text starts with word, which must be in lower case.
func HasPrefix(text []byte, word string) bool {
	if len(text) < len(word) {
		return false
	}
	for i := range len(word) {
		c := text[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != word[i] {
			return false
		}
	}
	return true
}

// Index returns the offset of word in text, or -1. word must be in lower case. The search scans for the first byte of
// word, so it is fastest when that byte is rare.
func Index(text []byte, word string) int {
	lower, upper := word[0], word[0]
	if 'a' <= lower && lower <= 'z' {
		upper -= 'a' - 'A'
	}
	// Search in blocks, so that the scan for a letter case that never occurs stops soon after a match.
	const blockSize = 4096
	for start := 0; start < len(text); start += blockSize {
		end := min(start+blockSize, len(text))
		found := searchRange(text, start, end, lower, word)
		if found >= 0 {
			end = found
		}
		if upper != lower {
			if earlier := searchRange(text, start, end, upper, word); earlier >= 0 {
				return earlier
			}
		}
		if found >= 0 {
			return found
		}
	}
	return -1
}

func searchRange(text []byte, offset, end int, first byte, word string) int {
	for ; ; offset++ {
		i := bytes.IndexByte(text[offset:end], first)
		if i < 0 {
			return -1
		}
		offset += i
		if HasPrefix(text[offset:], word) {
			return offset
		}
	}
}
