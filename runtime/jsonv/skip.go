package jsonv

import "strings"

// Each function in this file validates JSON at index i of text and returns the index after it, or invalidIndex. It
// accepts nothing that a parser with allowsControlChars rejects.

const invalidIndex = -1

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

func skipValue(text string, i, depth int) int {
	if i = skipSpace(text, i); i == len(text) {
		return invalidIndex
	}
	switch text[i] {
	case '"':
		return skipString(text, i)
	case '{':
		return skipContainer(text, i, depth, '}')
	case '[':
		return skipContainer(text, i, depth, ']')
	case 't', 'f', 'n':
		return skipKeyword(text, i)
	}
	if end, ok := scanNumber(text, i); ok {
		return end
	}
	return invalidIndex
}

func skipKeyword(text string, i int) int {
	for _, keyword := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(text[i:], keyword) {
			return i + len(keyword)
		}
	}
	return invalidIndex
}

func skipString(text string, i int) int {
	for i = findSpecialByte(text, i+1, 0); i < len(text); i = findSpecialByte(text, i, 0) {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			_, size := decodeEscape(text[i:])
			if size == 0 {
				return invalidIndex
			}
			i += size
		default:
			i++
		}
	}
	return invalidIndex
}

func skipContainer(text string, i, depth int, closing byte) int {
	if depth == maxDepth {
		return invalidIndex
	}
	if i = skipSpace(text, i+1); i < len(text) && text[i] == closing {
		return i + 1
	}
	for {
		if closing == '}' {
			if i = skipName(text, i); i == invalidIndex {
				return invalidIndex
			}
		}
		if i = skipValue(text, i, depth+1); i == invalidIndex {
			return invalidIndex
		}
		switch i = skipSpace(text, i); {
		case i < len(text) && text[i] == ',':
			i++
		case i < len(text) && text[i] == closing:
			return i + 1
		default:
			return invalidIndex
		}
	}
}

// skipName skips the name of a member, and its colon.
func skipName(text string, i int) int {
	if i = skipSpace(text, i); i == len(text) || text[i] != '"' {
		return invalidIndex
	}
	if i = skipString(text, i); i == invalidIndex {
		return invalidIndex
	}
	if i = skipSpace(text, i); i == len(text) || text[i] != ':' {
		return invalidIndex
	}
	return i + 1
}
