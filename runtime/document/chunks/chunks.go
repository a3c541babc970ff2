// Package chunks divides Markdown or plain text into pieces of a limited length.
package chunks

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split returns text in pieces of at most maxLength characters. Each heading starts a piece, unless it directly follows
// another. A longer section is split between paragraphs, or else between lines, sentences, words or characters.
func Split(env interface{ Fail(error) }, text string, maxLength int64) []string {
	if maxLength < 1 {
		env.Fail(fmt.Errorf("chunks: max_length is %d, expected at least 1", maxLength))
		return nil
	}
	p := packer{maxLength: int(min(maxLength, int64(len(text)))), chunks: []string{}}
	for _, b := range parseBlocks(text) {
		if b.isHeading && !p.hasOnlyHeadings {
			p.flush()
		}
		p.addBlock(b)
		p.hasOnlyHeadings = b.isHeading
	}
	p.flush()
	return p.chunks
}

// packer joins consecutive parts of a text while they fit in a chunk.
type packer struct {
	maxLength       int
	chunks          []string
	current         strings.Builder
	length          int // of current, in characters
	hasOnlyHeadings bool
}

func (p *packer) flush() {
	if chunk := strings.TrimRightFunc(p.current.String(), unicode.IsSpace); chunk != "" {
		p.chunks = append(p.chunks, strings.TrimLeft(chunk, "\n"))
	}
	p.current.Reset()
	p.length = 0
}

func (p *packer) write(text string) {
	p.current.WriteString(text)
	p.length += utf8.RuneCountInString(text)
}

func (p *packer) addBlock(b block) {
	if p.length > 0 {
		p.write(b.separator)
	}
	length := utf8.RuneCountInString(b.text)
	switch {
	case b.fence != "" && length > p.maxLength:
		p.addLongCode(b)
	case b.fence == "" && !b.isHeading && p.hasOnlyHeadings && p.length+length > p.maxLength:
		p.addParts(b.text, 0) // A heading stays with the start of its section.
	default:
		p.add(b.text, 0)
	}
}

// add appends text to the current chunk or to a new one. If it fits in neither, splitters[level] divides it.
func (p *packer) add(text string, level int) {
	length := utf8.RuneCountInString(strings.TrimRightFunc(text, unicode.IsSpace))
	if length > p.maxLength {
		if level == 0 && !p.hasOnlyHeadings {
			p.flush()
		}
		p.addParts(text, level)
		return
	}
	if p.length+length > p.maxLength {
		if p.hasOnlyHeadings && level > 0 && level < wordLevel {
			p.addParts(text, level)
			return
		}
		p.flush()
	}
	p.write(text)
	p.hasOnlyHeadings = false
}

func (p *packer) addParts(text string, level int) {
	for text != "" {
		end := splitters[level](text)
		p.add(text[:end], level+1)
		text = text[end:]
	}
}

// addLongCode splits a code block, and encloses each part in the block's fences.
func (p *packer) addLongCode(b block) {
	opening, code, _ := strings.Cut(b.text, "\n")
	closing := "\n" + b.fence
	inner := packer{maxLength: p.maxLength - utf8.RuneCountInString(opening+closing) - 1}
	if inner.maxLength < p.maxLength/2+1 {
		p.add(b.text, 0)
		return
	}
	if before, last, _ := strings.CutLast(code, "\n"); isClosingFence(last, b.fence) {
		code = before
	}
	inner.addParts(code, 0)
	inner.flush()
	for _, part := range inner.chunks {
		p.add(opening+"\n"+part+closing, 0)
		p.flush()
	}
}

// splitters return the length in bytes of the first line, sentence, word or character of a text that is not empty.
var splitters = [...]func(string) int{findLineEnd, findSentenceEnd, findWordEnd, findCharacterEnd}

// wordLevel is the level of a part that findWordEnd returned.
const wordLevel = 3

func findLineEnd(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end + 1
	}
	return len(text)
}

func findSentenceEnd(text string) int {
	for i, r := range text {
		switch r {
		case '。', '！', '？':
			return i + utf8.RuneLen(r)
		case '.', '!', '?':
			if strings.HasPrefix(text[i+1:], " ") {
				return i + 2
			}
		}
	}
	return len(text)
}

func findWordEnd(text string) int {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return end + 1
	}
	return len(text)
}

func findCharacterEnd(text string) int {
	_, size := utf8.DecodeRuneInString(text)
	return size
}
