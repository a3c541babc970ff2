package sink

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
)

// A fileSample is the part of an existing file's content that planAppend needs.
type fileSample struct {
	head, tail  []byte // without a byte order mark; they overlap in a small file
	size        int64
	quoteCount  int  // double quotes in the content; not counted in an uncompressed file that ends with a newline
	isTruncated bool // the gzip stream ends prematurely
}

const sampleSize = 1 << 20

var errNotUTF8 = errors.New("the file is not encoded as UTF-8")

// Write adds the next chunk of the content to the sample.
func (s *fileSample) Write(text []byte) (int, error) {
	s.head = append(s.head, text[:min(len(text), sampleSize-len(s.head))]...)
	s.tail = append(s.tail, text...)
	if len(s.tail) > 2*sampleSize {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-sampleSize:]...)
	}
	s.size += int64(len(text))
	s.quoteCount += bytes.Count(text, []byte(`"`))
	return len(text), nil
}

func readSample(file *os.File, size int64, isGzip bool) (s fileSample, err error) {
	content := io.NewSectionReader(file, 0, size)
	switch {
	case size == 0:
	case isGzip:
		var text *gzip.Reader
		text, err = gzip.NewReader(content)
		if err == nil {
			_, err = io.Copy(&s, text)
			s.isTruncated = errors.Is(err, io.ErrUnexpectedEOF)
			if s.isTruncated {
				err = nil
			}
		}
	default:
		s = fileSample{head: make([]byte, min(size, sampleSize)), tail: make([]byte, min(size, sampleSize)), size: size}
		_, err = file.ReadAt(s.head, 0)
		if err == nil {
			_, err = file.ReadAt(s.tail, size-int64(len(s.tail)))
		}
		if err == nil && !bytes.HasSuffix(s.tail, []byte("\n")) {
			s = fileSample{}
			_, err = io.Copy(&s, content)
		}
	}
	s.head, s.tail = bytes.TrimPrefix(s.head, []byte("\uFEFF")), bytes.TrimPrefix(s.tail, []byte("\uFEFF"))
	return s, err
}

// openForAppend opens or creates path so that new rows follow the existing ones. It does not modify a file whose
// content is incompatible with format.
func openForAppend(path string, isGzip bool, format textFormat) (*textFile, formatState, error) {
	f, err := openTextFile(path, os.O_CREATE, isGzip, format.trailer())
	if err != nil {
		return nil, formatState{}, err
	}
	s, err := f.seekToAppend(format)
	if err != nil {
		_ = f.file.Close()
		return nil, s, fmt.Errorf("cannot append to %s: %w", path, err)
	}
	return f, s, nil
}

// checkAppend returns the error that openForAppend would, and does not modify the file.
func checkAppend(path string, isGzip bool, format textFormat) error {
	f, err := openTextFile(path, 0, isGzip, format.trailer())
	if err != nil {
		return err
	}
	defer func() { _ = f.file.Close() }()
	if _, _, err := f.planAppend(format); err != nil {
		return fmt.Errorf("cannot append to %s: %w", path, err)
	}
	return nil
}

// planAppend returns a nil plan for a blank file.
func (f *textFile) planAppend(format textFormat) (*appendPlan, fileSample, error) {
	size, err := f.getSize()
	if err != nil {
		return nil, fileSample{}, err
	}
	existing, err := readSample(f.file, size, f.isGzip())
	if err != nil || existing.size < sampleSize && len(bytes.Trim(existing.head, whitespace)) == 0 {
		return nil, existing, err
	}
	if lines := existing.head[:bytes.LastIndexByte(existing.head, '\n')+1]; !utf8.Valid(lines) {
		return nil, existing, errNotUTF8
	}
	plan, err := format.planAppend(existing)
	return &plan, existing, err
}

func (f *textFile) seekToAppend(format textFormat) (formatState, error) {
	plan, existing, err := f.planAppend(format)
	if err != nil {
		return formatState{}, err
	}
	if plan == nil {
		return formatState{}, f.startAt(0, format.header())
	}
	size, err := f.getSize()
	switch {
	case err != nil:
	case f.deflater == nil || plan.trimLength == 0 && !existing.isTruncated:
		err = f.startAt(size-int64(plan.trimLength), []byte(plan.prefix))
	default:
		err = f.recompress(size, existing.size-int64(plan.trimLength), plan.prefix)
	}
	return plan.state, err
}

// recompress replaces a gzip file of size bytes with the first keepLength bytes of its content followed by prefix,
// because a compressed trailer cannot be removed in place.
func (f *textFile) recompress(size, keepLength int64, prefix string) error {
	path := f.file.Name()
	text, err := gzip.NewReader(io.NewSectionReader(f.file, 0, size))
	if err != nil {
		return err
	}
	replacement, err := openTextFile(path+tempSuffix, os.O_CREATE|os.O_TRUNC, true, f.trailer)
	if err != nil {
		return err
	}
	err = replacement.startAt(0, nil)
	if err == nil {
		_, err = io.Copy(replacement, io.MultiReader(io.LimitReader(text, keepLength), bytes.NewBufferString(prefix)))
	}
	// Windows cannot rename an open file.
	if err := errors.Join(err, replacement.close(), f.file.Close()); err != nil {
		return errors.Join(err, os.Remove(path+tempSuffix))
	}
	if err := replaceFile(path+tempSuffix, path); err != nil {
		return err
	}
	f.position = replacement.position
	f.file, err = os.OpenFile(path, os.O_RDWR, 0)
	return err
}
