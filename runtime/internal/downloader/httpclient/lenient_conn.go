package httpclient

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"
)

const maxHeadSize = 1 << 20

// lenientConn is the plaintext of an HTTP/1 connection. It repairs a response head that browsers accept and
// net/http rejects. A well-formed head and every body pass through with no copy.
type lenientConn struct {
	net.Conn
	awaitsHead atomic.Bool
	repaired   bytes.Buffer // is read before Conn
	// removedOrigin is cut from the next request line.
	removedOrigin string
}

// lenientTLSConn lets net/http report the TLS state of a lenientConn.
type lenientTLSConn struct {
	lenientConn
	state tls.ConnectionState
}

func (c *lenientTLSConn) ConnectionState() tls.ConnectionState { return c.state }

// NetConn returns the wrapped connection, as that of [tls.Conn] does.
func (c *lenientConn) NetConn() net.Conn { return c.Conn }

// startExchange must be called before req is written to the connection.
func (c *lenientConn) startExchange(req *http.Request, isForwarded bool) {
	c.awaitsHead.Store(true)
	// net/http can send some paths that start with "//" only in absolute form, which servers need not route.
	if !isForwarded && strings.HasPrefix(req.URL.Opaque, "//") {
		c.removedOrigin = req.URL.Scheme + "://" + req.URL.Host
	}
}

func (c *lenientConn) Write(p []byte) (int, error) {
	if c.removedOrigin == "" {
		return c.Conn.Write(p)
	}
	rewritten := bytes.Replace(p, []byte(c.removedOrigin), nil, 1)
	c.removedOrigin = ""
	if _, err := c.Conn.Write(rewritten); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *lenientConn) Read(p []byte) (int, error) {
	if c.repaired.Len() > 0 {
		return c.repaired.Read(p)
	}
	n, err := c.Conn.Read(p)
	if n == 0 || !c.awaitsHead.Swap(false) || hasWellFormedHead(p[:n]) {
		return n, err
	}
	rest := io.LimitReader(c.Conn, maxHeadSize)
	source := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(p[:n]), rest), n)
	if err := repairHeads(&c.repaired, source); err != nil {
		c.repaired.Reset()
		_ = c.Close() // the rest of the head must not be read as a response
		return 0, fmt.Errorf("the response head is cut short or longer than 1 MiB: %w", err)
	}
	buffered, _ := source.Peek(source.Buffered())
	c.repaired.Write(buffered)
	return c.repaired.Read(p)
}

// hasWellFormedHead reports whether data starts with a complete, final response head that needs no repair.
func hasWellFormedHead(data []byte) bool {
	statusLine, data, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.HasPrefix(statusLine, []byte("HTTP/")) || isInterimStatus(statusLine) {
		return false
	}
	codingCount := 0
	for line := range bytes.Lines(data) {
		if string(line) == "\r\n" {
			return codingCount <= 1
		}
		name, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\r\n")), []byte(":"))
		if len(name) == 0 || value == nil || slices.ContainsFunc(name, isSeparator) ||
			slices.ContainsFunc(value, isControl) {
			return false
		}
		switch {
		case hasName(name, "Content-Length") && !isLength(string(bytes.TrimSpace(value))):
			return false
		case hasName(name, "Transfer-Encoding"):
			codingCount++
			if string(value) != " chunked" {
				return false
			}
		}
	}
	return false
}

// repairHeads copies the interim heads and the final head of a response. It leaves a first line that is not a status
// line for net/http to report.
func repairHeads(out *bytes.Buffer, source *bufio.Reader) error {
	for {
		line, err := source.ReadBytes('\n')
		if err == nil && len(bytes.TrimSpace(line)) == 0 {
			continue // a stray line break after the previous body
		}
		out.Write(line)
		if len(line) > 0 && !bytes.HasPrefix(line, []byte("HTTP/")) {
			return nil
		}
		header, err := readLenientHeader(source) // source repeats an error of the first line
		if err != nil {
			return err
		}
		repairFraming(header)
		_ = header.Write(out) // writing to a buffer cannot fail
		out.WriteString("\r\n")
		if !isInterimStatus(line) {
			return nil
		}
	}
}

// readLenientHeader skips each line that has no valid name, and replaces control characters by spaces.
func readLenientHeader(source *bufio.Reader) (http.Header, error) {
	var fields [][]byte
	for {
		line, err := source.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			break
		}
		isContinuation := len(fields) > 0 && (line[0] == ' ' || line[0] == '\t')
		for i := range line {
			if isControl(line[i]) {
				line[i] = ' '
			}
		}
		if isContinuation {
			fields[len(fields)-1] = append(fields[len(fields)-1], line...)
		} else {
			fields = append(fields, line)
		}
	}
	header := http.Header{}
	for _, field := range fields {
		name, value, hasColon := strings.Cut(string(field), ":")
		if name = strings.TrimSpace(name); hasColon && httpguts.ValidHeaderFieldName(name) {
			header.Add(name, value)
		}
	}
	return header, nil
}

// repairFraming merges repeated lengths and codings. Values that conflict remain, and net/http rejects them,
// because the end of the body would be a guess.
func repairFraming(header http.Header) {
	lengths := splitDistinctValues(header["Content-Length"])
	if len(lengths) == 1 && !isLength(lengths[0]) {
		lengths = nil
	}
	header["Content-Length"] = lengths
	codings := splitDistinctValues(header["Transfer-Encoding"])
	header["Transfer-Encoding"] = slices.DeleteFunc(codings, func(coding string) bool { return coding == "identity" })
}

func splitDistinctValues(values []string) []string {
	isDelimiter := func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }
	elements := strings.FieldsFunc(strings.ToLower(strings.Join(values, ",")), isDelimiter)
	slices.Sort(elements)
	return slices.Compact(elements)
}

func isInterimStatus(statusLine []byte) bool {
	_, status, _ := bytes.Cut(statusLine, []byte(" "))
	return bytes.HasPrefix(status, []byte("1")) && !bytes.HasPrefix(status, []byte("101"))
}

func hasName(name []byte, expected string) bool {
	return len(name) == len(expected) && strings.EqualFold(string(name), expected)
}

func isLength(value string) bool {
	_, err := strconv.ParseUint(value, 10, 63)
	return err == nil
}

func isSeparator(b byte) bool { return !httpguts.IsTokenRune(rune(b)) }
func isControl(b byte) bool   { return b < ' ' && b != '\t' || b == 0x7f }
