package jobdir

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
)

// A log is versionLine followed by one frame for each commit:
//
//	length of the body, checksum of the body, checksum of those 8 bytes, body
//
// The numbers are 32-bit little-endian, and the checksums are CRC-32C.
const (
	magic       = "spidergen job "
	versionLine = magic + "2\n"
	// Format 2 adds operations to format 1, so one reader serves both.
	format1Line = magic + "1\n"
	headerSize  = 12
	windowSize  = 16 << 10
)

func computeChecksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// logFile appends frames to a file and reads byte ranges from it.
type logFile struct {
	file  *os.File
	size  int64  // up to the end of the last complete frame
	frame []byte // the frame being built: space for the header, then the body

	isFormat1 bool

	window       []byte // a read cache of the bytes at windowOffset
	windowOffset int64
}

func newLogFile(file *os.File) *logFile {
	return &logFile{file: file, size: int64(len(versionLine)), frame: make([]byte, headerSize)}
}

// nextOffset returns the file offset of the next byte that is appended to frame.
func (l *logFile) nextOffset() int64 { return l.size + int64(len(l.frame)) }

// flushFrame writes frame to the file, unless its body is empty.
func (l *logFile) flushFrame() error {
	frame, body := l.frame, l.frame[headerSize:]
	if len(body) == 0 {
		return nil
	}
	if int64(len(body)) > math.MaxUint32 {
		return fmt.Errorf("commit of %d bytes exceeds the limit of 4 GiB", len(body))
	}
	binary.LittleEndian.PutUint32(frame, uint32(len(body)))
	binary.LittleEndian.PutUint32(frame[4:], computeChecksum(body))
	binary.LittleEndian.PutUint32(frame[8:], computeChecksum(frame[:8]))
	if _, err := l.file.WriteAt(frame, l.size); err != nil {
		return err
	}
	l.size += int64(len(frame))
	l.frame = frame[:headerSize]
	return nil
}

// readAt returns up to n bytes at offset. They are valid until the next call.
func (l *logFile) readAt(offset, n int64) ([]byte, error) {
	n = min(n, l.size-offset)
	if offset < l.windowOffset || offset+n > l.windowOffset+int64(len(l.window)) {
		size := min(max(n, windowSize), l.size-offset)
		l.window, l.windowOffset = resizeBuffer(l.window, size), offset
		if _, err := l.file.ReadAt(l.window, offset); err != nil {
			l.window = nil
			return nil, err
		}
	}
	return l.window[offset-l.windowOffset:][:n], nil
}

func resizeBuffer(b []byte, n int64) []byte {
	if int64(cap(b)) < n {
		return make([]byte, n)
	}
	return b[:n]
}

// replay calls apply with the body and offset of each frame, and returns the size of a torn (partially written)
// frame after them. A crash can tear only the last frame, so an invalid frame that precedes a valid one is
// reported as corruption.
func (l *logFile) replay(apply func(body []byte, offset int64) error) (tornSize int64, err error) {
	info, err := l.file.Stat()
	if err != nil {
		return 0, err
	}
	fileSize := info.Size()
	reader := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, fileSize), 1<<20)
	line, _ := reader.ReadSlice('\n') // an incomplete line is rejected below
	switch {
	case string(line) == versionLine:
	case string(line) == format1Line:
		l.isFormat1 = true
	case bytes.HasPrefix(line, []byte(magic)) && len(line) < 32:
		return 0, fmt.Errorf("%s has format %s, expected format 1 or 2",
			l.file.Name(), bytes.TrimSpace(line[len(magic):]))
	default:
		return 0, fmt.Errorf("%s is not a job state file", l.file.Name())
	}

	var body []byte
	for fileSize-l.size >= headerSize {
		header, err := reader.Peek(headerSize)
		if err != nil {
			return 0, err
		}
		length, sum, ok := parseHeader(header)
		if ok && length > fileSize-l.size-headerSize {
			break
		}
		if ok {
			body = resizeBuffer(body, headerSize+length)
			if _, err := io.ReadFull(reader, body); err != nil {
				return 0, err
			}
			if computeChecksum(body[headerSize:]) == sum {
				if err := apply(body[headerSize:], l.size+headerSize); err != nil {
					return 0, l.newCorruptionError(err)
				}
				l.size += headerSize + length
				continue
			}
		}
		hasLaterFrame, err := containsFrameHeader(reader)
		if err != nil {
			return 0, err
		}
		if hasLaterFrame {
			return 0, l.newCorruptionError(errors.New("checksum mismatch"))
		}
		break
	}
	return fileSize - l.size, nil
}

func (l *logFile) newCorruptionError(cause error) error {
	return fmt.Errorf("%s is corrupt in the commit at byte %d: %w; "+
		"restore the directory from a backup, or remove it to start a new crawl", l.file.Name(), l.size, cause)
}

func parseHeader(header []byte) (length int64, sum uint32, ok bool) {
	length, sum = int64(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint32(header[4:])
	return length, sum, computeChecksum(header[:8]) == binary.LittleEndian.Uint32(header[8:])
}

// containsFrameHeader reports whether a valid frame header starts anywhere in the rest of reader.
func containsFrameHeader(reader *bufio.Reader) (bool, error) {
	for {
		header, err := reader.Peek(headerSize)
		if err == io.EOF {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if _, _, ok := parseHeader(header); ok {
			return true, nil
		}
		_, _ = reader.Discard(1) // cannot fail after Peek
	}
}
