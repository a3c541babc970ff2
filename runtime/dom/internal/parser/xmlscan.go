package parser

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxXMLTokenSize is the size limit in bytes of one tag, comment or text of a streamed document.
const maxXMLTokenSize = 64 << 20

type xmlToken uint8

const (
	xmlEnd xmlToken = iota
	xmlText
	xmlCDATA
	xmlComment
	xmlStartTag
	xmlEndTag
	xmlDeclaration // <!DOCTYPE ...[, <!ENTITY ...> and the like
	xmlInstruction
)

// xmlScanner splits XML into tokens. It rejects nothing: anything that is not markup is text. encoding/xml fails on the
// stray bytes and brackets of real feeds, even with Strict disabled.
type xmlScanner struct {
	reader io.Reader // nil when all of the input is in unread
	buffer []byte
	unread []byte
	offset int64
}

// nextToken returns a token without its delimiters, valid until the next call. A token that is truncated by the end of
// the input stays in unread.
func (s *xmlScanner) nextToken() (xmlToken, []byte, error) {
	for {
		kind, content, length := scanXMLToken(s.unread, s.reader == nil)
		if length > 0 {
			s.unread = s.unread[length:]
			s.offset += int64(length)
			return kind, content, nil
		}
		if s.reader == nil {
			return xmlEnd, nil, nil
		}
		if err := s.fillBuffer(); err != nil {
			return xmlEnd, nil, err
		}
	}
}

// fillBuffer at least doubles unread, so that a long token is rescanned only a few times.
func (s *xmlScanner) fillBuffer() error {
	if len(s.unread) > maxXMLTokenSize {
		return fmt.Errorf("XML: a tag or text at byte %d is longer than %d MiB", s.offset, maxXMLTokenSize>>20)
	}
	kept := len(s.unread)
	s.buffer = slices.Grow(append(s.buffer[:0], s.unread...), max(kept, 64<<10))
	s.unread = s.buffer
	for len(s.unread) < cap(s.buffer) {
		n, err := s.reader.Read(s.buffer[len(s.unread):cap(s.buffer)])
		s.unread = s.buffer[:len(s.unread)+n]
		if err == io.EOF {
			s.reader = nil
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanXMLToken returns the first token of text and its length, which is 0 if the token is incomplete.
func scanXMLToken(text []byte, atEOF bool) (kind xmlToken, content []byte, length int) {
	scanDelimited := func(kind xmlToken, opening int, closing string) (xmlToken, []byte, int) {
		content, _, found := bytes.Cut(text[opening:], []byte(closing))
		if !found {
			return kind, nil, 0
		}
		return kind, content, opening + len(content) + len(closing)
	}
	switch {
	case len(text) == 0 || len(text) < len("<![CDATA[") && !atEOF:
		return xmlEnd, nil, 0
	case text[0] != '<' || len(text) == 1:
	case text[1] == '/':
		return scanDelimited(xmlEndTag, 2, ">")
	case text[1] == '?':
		return scanDelimited(xmlInstruction, 2, ">")
	case isXMLNameStart(text[1]):
		if end := findTagEnd(text, '>'); end < 0 {
			return xmlStartTag, nil, 0
		} else if text[end] == '>' {
			return xmlStartTag, text[1:end], end + 1
		}
	case bytes.HasPrefix(text, []byte("<!--")):
		return scanDelimited(xmlComment, 4, "-->")
	case bytes.HasPrefix(text, []byte("<![CDATA[")):
		return scanDelimited(xmlCDATA, 9, "]]>")
	case text[1] == '!':
		if end := findTagEnd(text, '['); end < 0 {
			return xmlDeclaration, nil, 0
		} else if text[end] != '<' {
			return xmlDeclaration, text[2:end], end + 1
		}
	}
	length = 1 + bytes.IndexByte(text[1:], '<')
	if length == 0 && atEOF {
		length = len(text)
	}
	return xmlText, text[:length], length
}

func isXMLNameStart(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// findTagEnd returns the offset of the first >, < or terminator outside a quoted value, or -1.
func findTagEnd(text []byte, terminator byte) int {
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '>' || c == '<' || c == terminator:
			return i
		case (c == '"' || c == '\'') && (text[i-1] == '=' ||
			text[i-1] <= ' ' && (terminator != '>' || text[i-2] == '=')):
			length := bytes.IndexByte(text[i+1:], c)
			if length < 0 {
				return -1
			}
			i += length + 1
		}
	}
	return -1
}

const xmlSpace = " \t\r\n"

// skipXMLSpace is bytes.TrimLeft(text, xmlSpace), which builds a character set in each call.
func skipXMLSpace(text []byte) []byte {
	for len(text) > 0 && strings.IndexByte(xmlSpace, text[0]) >= 0 {
		text = text[1:]
	}
	return text
}

// cutXMLName splits a tag's content after its first name.
func cutXMLName(text []byte) (name, rest []byte) {
	for i, c := range text {
		if c <= ' ' || c == '=' || c == '/' {
			return text[:i], text[i:]
		}
	}
	return text, nil
}

// cutXMLValue splits text after its first value, quoted or not.
func cutXMLValue(text []byte) (value, rest []byte) {
	text = skipXMLSpace(text)
	if len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
		value, rest, _ = bytes.Cut(text[1:], text[:1])
		return value, rest
	}
	if end := bytes.IndexAny(text, xmlSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, nil
}
