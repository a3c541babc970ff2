package recording

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// bodyFile locates a stored response body. Text is stored with LF line endings, and is
// restored to the original bytes even if git or an editor has converted them.
type bodyFile struct {
	File string `json:"file"`
	// CRLF lists the lines that were served with CR LF, as "1-20 25".
	CRLF string `json:"crlf,omitempty"`
}

const binaryExtension = ".bin"

var lf, crlf = []byte("\n"), []byte("\r\n")

var gzipMagic = []byte{0x1f, 0x8b}

func encodeBody(name string, r *replay.Response) (bodyFile, []byte) {
	if bytes.Contains(r.Body, []byte{0}) || bytes.Contains(r.Body, []byte("\r\r\n")) || bytes.HasPrefix(r.Body, gzipMagic) {
		return bodyFile{File: name + ".body" + binaryExtension}, r.Body
	}
	var ranges [][2]int
	lineNumber := 0
	for line := range bytes.Lines(r.Body) {
		lineNumber++
		switch {
		case !bytes.HasSuffix(line, crlf):
		case len(ranges) > 0 && ranges[len(ranges)-1][1] == lineNumber-1:
			ranges[len(ranges)-1][1] = lineNumber
		default:
			ranges = append(ranges, [2]int{lineNumber, lineNumber})
		}
	}
	var rangeTexts []string
	for _, lineRange := range ranges {
		text := strconv.Itoa(lineRange[0])
		if lineRange[1] > lineRange[0] {
			text += "-" + strconv.Itoa(lineRange[1])
		}
		rangeTexts = append(rangeTexts, text)
	}
	fileName := name + ".body" + getExtension(r.Headers["Content-Type"])
	return bodyFile{fileName, strings.Join(rangeTexts, " ")}, bytes.ReplaceAll(r.Body, crlf, lf)
}

func getExtension(contentType string) string {
	for _, kind := range []string{"html", "xml", "json", "csv"} {
		if strings.Contains(strings.ToLower(contentType), kind) {
			return "." + kind
		}
	}
	return ".txt"
}

func (b bodyFile) read(dir string) ([]byte, error) {
	if !sampleFilePattern.MatchString(b.File) {
		return nil, fmt.Errorf("%s: invalid body file name %q", dir, b.File)
	}
	content, err := os.ReadFile(filepath.Join(dir, b.File))
	if err != nil || filepath.Ext(b.File) == binaryExtension {
		return content, err
	}
	var body []byte
	ranges, lineNumber := strings.Fields(b.CRLF), 0
	for line := range bytes.Lines(bytes.ReplaceAll(content, crlf, lf)) {
		lineNumber++
		text, hasNewline := bytes.CutSuffix(line, lf)
		if hasNewline && len(ranges) > 0 {
			first, last, isRange := strings.Cut(ranges[0], "-")
			if from, _ := strconv.Atoi(first); lineNumber >= from {
				line = append(text[:len(text):len(text)], crlf...)
				if to, _ := strconv.Atoi(last); !isRange || lineNumber >= to {
					ranges = ranges[1:]
				}
			}
		}
		body = append(body, line...)
	}
	return body, nil
}
