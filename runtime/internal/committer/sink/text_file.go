package sink

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/klauspost/compress/flate"
)

// A textFile is valid after every write: each write ends with the trailer, and the next write overwrites it.
type textFile struct {
	file      *os.File
	position  filePosition
	trailer   string
	needsSync bool
	endFile   *os.File // if not nil, it receives position.Start and the size of the file before each write extends it

	deflater   *flate.Writer // nil unless gzipped
	compressed bytes.Buffer
}

// A filePosition is the end of the rows in a file, with the state that is needed to continue writing there.
type filePosition struct {
	Size         int64  `json:"size"`
	TailChecksum uint32 `json:"tail"` // CRC-32 of the last 1,024 bytes
	// Checksum is the CRC-32C of the bytes from Start to Size, which this crawl wrote. Format 1 has none.
	Checksum *uint32 `json:"checksum,omitempty"`
	Start    int64   `json:"start,omitempty"`
	// The fields of the gzip footer. The deflate stream is flushed at every position, so a new compressor can
	// continue it.
	CRC              uint32 `json:"crc,omitempty"`
	UncompressedSize uint32 `json:"plain,omitempty"`
}

// getEnd returns the size of a file whose rows end at p.
func (p filePosition) getEnd(isGzip bool, trailer string) int64 {
	return p.Size + int64(len(p.appendTrailer(nil, isGzip, trailer)))
}

func openTextFile(path string, flags int, isGzip bool, trailer string) (*textFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o666)
	if err != nil {
		return nil, err
	}
	f := &textFile{file: file, trailer: trailer}
	if isGzip {
		f.deflater, _ = flate.NewWriter(&f.compressed, flate.DefaultCompression) // the level is valid
	}
	return f, nil
}

// startAt truncates the file to size bytes and appends text, as a new member in a gzip file.
func (f *textFile) startAt(size int64, text []byte) error {
	f.position = filePosition{Size: size, Start: size, Checksum: new(uint32)}
	if f.deflater != nil {
		f.compressed.WriteString("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff")
	}
	if _, err := f.Write(text); err != nil {
		return errors.Join(err, f.file.Truncate(size))
	}
	return f.truncateTo(f.position)
}

func (f *textFile) isGzip() bool { return f.deflater != nil }

func (f *textFile) getSize() (int64, error) { return f.file.Seek(0, io.SeekEnd) }

// checkContent returns an error unless the file starts with the content that position describes.
func (f *textFile) checkContent(position filePosition) error {
	tail, err := f.checksumTail(position.Size)
	isSame := err == nil && tail == position.TailChecksum
	if isSame && position.Checksum != nil {
		checksum, err := f.checksumRange(position.Start, position.Size)
		isSame = err == nil && checksum == *position.Checksum
	}
	if !isSame {
		return fmt.Errorf("%s has changed since this crawl wrote to it", f.file.Name())
	}
	return nil
}

func (f *textFile) checksumRange(start, end int64) (uint32, error) {
	hash := crc32.New(castagnoliTable)
	_, err := io.Copy(hash, io.NewSectionReader(f.file, start, end-start))
	return hash.Sum32(), err
}

// restorePosition truncates the file to a position that an earlier process stored.
func (f *textFile) restorePosition(position filePosition) error {
	if position.Checksum == nil {
		checksum, err := f.checksumRange(0, position.Size)
		if err != nil {
			return err
		}
		position.Checksum = &checksum
	}
	return f.truncateTo(position)
}

func (f *textFile) recordEnd(position filePosition) error {
	if f.endFile == nil {
		return nil
	}
	end := position.getEnd(f.isGzip(), f.trailer)
	data := binary.LittleEndian.AppendUint64(nil, uint64(position.Start))
	_, err := f.endFile.WriteAt(binary.LittleEndian.AppendUint64(data, uint64(end)), 0)
	return err
}

func (f *textFile) truncateTo(position filePosition) error {
	f.position = position
	f.needsSync = true
	trailer := position.appendTrailer(nil, f.isGzip(), f.trailer)
	if _, err := f.file.WriteAt(trailer, position.Size); err != nil {
		return err
	}
	return errors.Join(f.file.Truncate(position.Size+int64(len(trailer))), f.recordEnd(position))
}

// Write appends text, and may overwrite the spare capacity of text. On error the file is restored.
func (f *textFile) Write(text []byte) (int, error) {
	next, data := f.position, text
	if f.deflater != nil {
		_, _ = f.deflater.Write(text) // writing to a bytes.Buffer cannot fail
		_ = f.deflater.Flush()
		data = f.compressed.Next(f.compressed.Len())
		next.CRC = crc32.Update(next.CRC, crc32.IEEETable, text)
		next.UncompressedSize += uint32(len(text))
	}
	next.Size += int64(len(data))
	next.Checksum = new(crc32.Update(*next.Checksum, castagnoliTable, data))
	if err := f.recordEnd(next); err != nil {
		return 0, err
	}
	if _, err := f.file.WriteAt(next.appendTrailer(data, f.isGzip(), f.trailer), f.position.Size); err != nil {
		// The previous trailer fits even on a full disk, because its space was already allocated.
		return 0, errors.Join(err, f.truncateTo(f.position))
	}
	f.position = next
	f.needsSync = true
	return len(text), nil
}

func (p filePosition) appendTrailer(dst []byte, isGzip bool, trailer string) []byte {
	if !isGzip {
		return append(dst, trailer...)
	}
	// A final stored deflate block (RFC 1951, 3.2.4), then the gzip footer (RFC 1952, 2.3.1).
	length := uint16(len(trailer))
	dst = binary.LittleEndian.AppendUint16(append(dst, 1), length)
	dst = append(binary.LittleEndian.AppendUint16(dst, ^length), trailer...)
	dst = binary.LittleEndian.AppendUint32(dst, crc32.Update(p.CRC, crc32.IEEETable, []byte(trailer)))
	return binary.LittleEndian.AppendUint32(dst, p.UncompressedSize+uint32(length))
}

func (f *textFile) checksumTail(size int64) (uint32, error) {
	tail := make([]byte, min(size, 1024))
	_, err := io.ReadFull(io.NewSectionReader(f.file, size-int64(len(tail)), size), tail)
	return crc32.ChecksumIEEE(tail), err
}

// sync flushes the file to disk and updates position.TailChecksum.
func (f *textFile) sync() (err error) {
	if !f.needsSync {
		return nil
	}
	f.position.TailChecksum, err = f.checksumTail(f.position.Size)
	if err != nil {
		return err
	}
	f.needsSync = false
	if f.endFile != nil {
		err = f.endFile.Sync()
	}
	return errors.Join(err, f.file.Sync())
}

func (f *textFile) close() error {
	err := errors.Join(f.sync(), f.file.Close())
	if f.endFile != nil {
		err = errors.Join(err, f.endFile.Close())
	}
	return err
}
