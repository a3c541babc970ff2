package pdf

import (
	"math"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"
)

// A cell is a run of words. Its position is the start of its baseline, in points from the top left of the page.
type cell struct {
	text []byte
	x, y int
}

// A line has at least one cell.
type line []cell

// lineEndHyphen is what PDFium substitutes for a hyphen and the line break after it.
const lineEndHyphen = '\x02'

// pageReader reads the pages of one document.
type pageReader struct {
	instance       pdfium.Pdfium
	characterCount int

	page          requests.Page
	text          references.FPDF_TEXTPAGE
	width, height int
}

func (r *pageReader) readLines(page requests.Page) ([]line, error) {
	size, err := r.instance.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return nil, err
	}
	loaded, err := r.instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, err
	}
	r.page, r.text = page, loaded.TextPage
	r.width, r.height = int(math.Round(size.Width)), int(math.Round(size.Height))
	defer func() { _, _ = r.instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	characters, err := r.readCharacters()
	if err != nil {
		return nil, err
	}
	if isMostlyUnmapped(characters) {
		return nil, errUnmapped
	}
	lines, err := r.splitLines(characters)
	if err == nil && len(lines) == 0 {
		err = r.checkHasNoImage()
	}
	return lines, err
}

// readCharacters returns the characters of the page, by PDFium's index.
func (r *pageReader) readCharacters() ([]rune, error) {
	count, err := r.instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: r.text})
	if err != nil {
		return nil, err
	}
	if r.characterCount += count.Count; r.characterCount > maxCharacters {
		return nil, nil
	}
	characters := make([]rune, max(count.Count, 0))
	for i := range characters {
		character, err := r.instance.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: r.text, Index: i})
		if err != nil {
			return nil, err
		}
		characters[i] = rune(character.Unicode)
		if i > 0 && utf16.IsSurrogate(characters[i-1]) {
			characters[i-1], characters[i] = utf16.DecodeRune(characters[i-1], characters[i]), 0
		}
	}
	return characters, nil
}

// isMostlyUnmapped detects text whose characters are glyph indexes.
func isMostlyUnmapped(characters []rune) bool {
	unmappedCount, count := 0, 0
	for _, c := range characters {
		if c == 0 || unicode.IsSpace(c) {
			continue
		}
		count++
		if !unicode.IsGraphic(c) || c == utf8.RuneError {
			unmappedCount++
		}
	}
	return 3*unmappedCount > count
}

func (r *pageReader) splitLines(characters []rune) (lines []line, err error) {
	startsLine, startsWord := true, false
	previousIndex := 0
	for i, c := range characters {
		if unicode.IsSpace(c) || unicode.IsControl(c) && c != lineEndHyphen {
			startsLine = startsLine || c == '\n' || c == '\r'
			startsWord = startsWord || unicode.IsSpace(c)
			continue
		}
		startsCell := startsLine
		if startsLine {
			lines = append(lines, nil)
		} else if startsWord {
			if startsCell, err = r.hasWideGap(previousIndex, i); err != nil {
				return nil, err
			}
		}
		cells := &lines[len(lines)-1]
		if startsCell {
			x, y, err := r.getPosition(i)
			if err != nil {
				return nil, err
			}
			*cells = append(*cells, cell{x: x, y: y})
		}
		text := &(*cells)[len(*cells)-1].text
		if startsWord && !startsCell {
			*text = append(*text, ' ')
		}
		*text = appendCharacter(*text, c)
		startsLine, startsWord, previousIndex = c == lineEndHyphen, false, i
	}
	return lines, nil
}

func appendCharacter(text []byte, c rune) []byte {
	switch {
	case c == lineEndHyphen:
		return append(text, '-')
	case 0xFB00 <= c && c <= 0xFB06: // Latin ligatures
		return append(text, norm.NFKC.String(string(c))...)
	}
	return utf8.AppendRune(text, c)
}

// hasWideGap reports whether two characters are farther apart than the size of the font, as the columns of a table are.
func (r *pageReader) hasWideGap(firstIndex, secondIndex int) (bool, error) {
	var boxes [2]structs.FPDF_FS_RECTF
	for i, index := range [...]int{firstIndex, secondIndex} {
		box, err := r.instance.FPDFText_GetLooseCharBox(
			&requests.FPDFText_GetLooseCharBox{TextPage: r.text, Index: index})
		if err != nil {
			return false, err
		}
		boxes[i] = box.Rect
	}
	a, b := boxes[0], boxes[1]
	gap := max(b.Left-a.Right, a.Left-b.Right, b.Bottom-a.Top, a.Bottom-b.Top)
	return gap > max(a.Top-a.Bottom, a.Right-a.Left, b.Top-b.Bottom, b.Right-b.Left), nil
}

// getPosition returns the origin of a character on the page as it is displayed, after cropping and rotation.
func (r *pageReader) getPosition(index int) (x, y int, err error) {
	origin, err := r.instance.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: r.text, Index: index})
	if err != nil {
		return 0, 0, err
	}
	position, err := r.instance.FPDF_PageToDevice(&requests.FPDF_PageToDevice{
		Page: r.page, SizeX: r.width, SizeY: r.height, PageX: origin.X, PageY: origin.Y,
	})
	if err != nil {
		return 0, 0, err
	}
	return position.DeviceX, position.DeviceY, nil
}

// checkHasNoImage returns errScanned if the page has an image, or a form object, in which scanners also wrap images.
func (r *pageReader) checkHasNoImage() error {
	count, err := r.instance.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: r.page})
	if err != nil {
		return err
	}
	for index := range count.Count {
		object, err := r.instance.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: r.page, Index: index})
		if err != nil {
			return err
		}
		kind, err := r.instance.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return err
		}
		if kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM {
			return errScanned
		}
	}
	return nil
}
