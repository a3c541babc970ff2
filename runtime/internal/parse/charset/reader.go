package charset

import (
	"bufio"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// headLength is the number of bytes of a stream that are read to detect its charset.
const headLength = 64 << 10

// NewXMLReader is the streaming form of DecodeXML.
func NewXMLReader(r io.Reader, contentType string) io.Reader {
	buffered, head := peekHead(r)
	return decodeStream(buffered, head, contentType, findInXML)
}

// NewTextReader is the streaming form of DecodeText.
func NewTextReader(r io.Reader, contentType string) io.Reader {
	buffered, head := peekHead(r)
	return decodeStream(buffered, head, dropWrongJSONCharset(contentType, head), nil)
}

// peekHead returns the start of a stream, without a character that is split at the end of the buffer.
func peekHead(r io.Reader) (*bufio.Reader, []byte) {
	buffered := bufio.NewReaderSize(&stickyReader{r: r}, headLength)
	head, _ := buffered.Peek(headLength) // The next read returns the error again.
	for end := len(head) - 1; len(head) == headLength && end >= headLength-utf8.UTFMax; end-- {
		if utf8.RuneStart(head[end]) {
			head = head[:end]
		}
	}
	return buffered, head
}

// stickyReader repeats its first error, which bufio.Reader reports only once.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

func decodeStream(r *bufio.Reader, head []byte, contentType string, findInBody declarationFinder) io.Reader {
	name, bomLength := findDeclaredCharset(head, contentType, findInBody)
	_, _ = r.Discard(bomLength) // The bytes are buffered, so this cannot fail.
	switch {
	case name == UTF8:
		return transform.NewReader(r, utf8Copier{getEncoding(name).NewDecoder()})
	case name != "":
		return transform.NewReader(r, getEncoding(name).NewDecoder())
	case utf8.Valid(head) || guessCharset(head) == UTF8:
		return transform.NewReader(r, utf8Copier{fallbackDecoder{}})
	}
	return transform.NewReader(r, charmap.Windows1252.NewDecoder())
}

// utf8Copier copies a chunk of valid UTF-8, and passes any other chunk to a slower, stateless decoder.
type utf8Copier struct{ transform.Transformer }

func (c utf8Copier) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return c.Transformer.Transform(dst, src, atEOF)
}

// fallbackDecoder copies valid UTF-8 and decodes any other byte as windows-1252. It is used for a stream whose head
// does not determine the charset.
type fallbackDecoder struct{ transform.NopResetter }

func (fallbackDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(src[read])
		}
		if written+utf8.RuneLen(r) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}
