package memory

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

// spillBufferSize is the amount of data that stays in memory, so that a small crawl needs no temporary directory.
const spillBufferSize = 8 << 20

// spillFile stores byte strings in a temporary file. The zero value is ready to use.
type spillFile struct {
	file     *os.File
	fileSize int64
	buffer   []byte // the data after fileSize
}

// add stores data, and returns its offset.
func (f *spillFile) add(data []byte) int64 {
	offset := f.fileSize + int64(len(f.buffer))
	f.buffer = append(binary.LittleEndian.AppendUint64(f.buffer, uint64(len(data))), data...)
	return offset
}

// flushIfFull moves a full buffer to the file.
func (f *spillFile) flushIfFull() (err error) {
	if len(f.buffer) < spillBufferSize {
		return nil
	}
	if f.file == nil {
		f.file, err = os.CreateTemp("", "spidergen-*")
		if err != nil {
			return fmt.Errorf("cannot create a temporary file: %w; set TMPDIR, or use --job", err)
		}
		_ = os.Remove(f.file.Name()) // so that a killed process leaves no file; Windows refuses it until close
	}
	if _, err := f.file.WriteAt(f.buffer, f.fileSize); err != nil {
		return fmt.Errorf("cannot write a temporary file: %w; set TMPDIR, or use --job", err)
	}
	f.fileSize += int64(len(f.buffer))
	f.buffer = f.buffer[:0]
	return nil
}

// load returns a copy of the data that add stored at offset.
func (f *spillFile) load(offset int64) ([]byte, error) {
	var length [8]byte
	if err := f.readAt(length[:], offset); err != nil {
		return nil, err
	}
	data := make([]byte, binary.LittleEndian.Uint64(length[:]))
	return data, f.readAt(data, offset+int64(len(length)))
}

func (f *spillFile) readAt(data []byte, offset int64) (err error) {
	if offset >= f.fileSize {
		copy(data, f.buffer[offset-f.fileSize:])
	} else {
		_, err = f.file.ReadAt(data, offset)
	}
	return err
}

func (f *spillFile) close() error {
	if f.file == nil {
		return nil
	}
	err := f.file.Close()
	if removeErr := os.Remove(f.file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	f.file = nil
	return err
}
