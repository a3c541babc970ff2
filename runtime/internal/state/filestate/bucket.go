package filestate

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/state"
)

// A record is the CRC-32C of the rest of it, the length of the value, the key and the value. The numbers are 32-bit
// little-endian. The last record of a key is its value, and an empty value deletes the key.
const (
	lengthOffset = 4
	keyOffset    = 8
	headerSize   = keyOffset + len(state.Key{})
	bufferSize   = 64 << 10
)

func computeChecksum(record []byte) uint32 {
	return crc32.Checksum(record[lengthOffset:], crc32.MakeTable(crc32.Castagnoli))
}

// bucketFile is the manifest's entry for a bucket. Bytes after Size belong to a commit that did not complete.
type bucketFile struct {
	Name          string `json:"file"`
	Size          int64  `json:"size"`
	CompactedSize int64  `json:"compacted_size"`
	RecordCount   int64  `json:"records"`
}

type bucketWriter struct {
	bucketFile
	file   *os.File
	buffer *bufio.Writer
	isNew  bool
}

func openWriter(directory string, bucket bucketFile) (*bucketWriter, error) {
	file, err := os.OpenFile(filepath.Join(directory, bucket.Name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(io.NewOffsetWriter(file, bucket.Size), bufferSize)
	return &bucketWriter{bucket, file, buffer, bucket.Size == 0}, nil
}

func (w *bucketWriter) appendRecord(key state.Key, value []byte) {
	record := append(w.buffer.AvailableBuffer(), 0, 0, 0, 0)
	record = binary.LittleEndian.AppendUint32(record, uint32(len(value)))
	record = append(append(record, key[:]...), value...)
	binary.LittleEndian.PutUint32(record, computeChecksum(record))
	_, _ = w.buffer.Write(record) // Flush returns the error
	w.Size += int64(len(record))
	w.RecordCount++
}

func (w *bucketWriter) close() error {
	if w.isNew {
		w.CompactedSize = w.Size
	}
	return errors.Join(w.buffer.Flush(), w.file.Sync(), w.file.Close())
}

// bucketReader reads the values of one bucket. It is safe for concurrent use.
type bucketReader struct {
	file *os.File // nil for a bucket that was never written
	// locations has the current record of each key, in key order. A map would take twice the memory.
	locations []location
}

// location is the position of a record. Its offset is split so that it has no padding.
type location struct {
	key                         state.Key
	offsetHigh, offsetLow, size uint32
}

func (l location) getOffset() int64 { return int64(l.offsetHigh)<<32 | int64(l.offsetLow) }

func (l location) compareKey(key state.Key) int { return bytes.Compare(l.key[:], key[:]) }

func openReader(directory string, bucket bucketFile) (_ *bucketReader, err error) {
	r := &bucketReader{}
	if bucket.Size == 0 {
		return r, nil
	}
	r.file, err = os.Open(filepath.Join(directory, bucket.Name))
	if err != nil {
		return nil, err
	}
	locations := make([]location, 0, min(bucket.RecordCount, bucket.Size))
	err = r.readRecords(bucket.Size, func(key state.Key, offset int64, value []byte) {
		size := uint32(headerSize + len(value))
		locations = append(locations, location{key, uint32(offset >> 32), uint32(offset), size})
	})
	if err != nil {
		r.close()
		return nil, err
	}
	// Compact keeps the first record of each key, so the latest comes first.
	slices.SortFunc(locations, func(a, b location) int {
		return cmp.Or(a.compareKey(b.key), cmp.Compare(b.getOffset(), a.getOffset()))
	})
	locations = slices.CompactFunc(locations, func(a, b location) bool { return a.key == b.key })
	r.locations = slices.DeleteFunc(locations, func(l location) bool { return int(l.size) == headerSize })
	return r, nil
}

func (r *bucketReader) findLocation(key state.Key) (_ location, exists bool) {
	index, exists := slices.BinarySearchFunc(r.locations, key, location.compareKey)
	if !exists {
		return location{}, false
	}
	return r.locations[index], true
}

// readRecords verifies each record in the first size bytes, and calls visit with it. It reuses the value's memory.
func (r *bucketReader) readRecords(size int64, visit func(key state.Key, offset int64, value []byte)) error {
	reader := bufio.NewReaderSize(io.NewSectionReader(r.file, 0, size), bufferSize)
	var record []byte
	for offset := int64(0); offset < size; offset += int64(len(record)) {
		header, err := reader.Peek(headerSize)
		if err == nil {
			// A damaged length then fails the checksum instead of exhausting the memory.
			length := min(int64(binary.LittleEndian.Uint32(header[lengthOffset:])), size-offset)
			record = append(record[:0], make([]byte, int64(headerSize)+length)...)
			_, err = io.ReadFull(reader, record)
		}
		if err == nil && computeChecksum(record) != binary.LittleEndian.Uint32(record) {
			err = errors.New("checksum mismatch")
		}
		if err != nil {
			return newCorruptionError(r.file.Name(), fmt.Errorf("record at byte %d: %w", offset, err))
		}
		visit(state.Key(record[keyOffset:]), offset, record[headerSize:])
	}
	return nil
}

func (r *bucketReader) readValue(key state.Key) ([]byte, error) {
	position, exists := r.findLocation(key)
	if !exists {
		return nil, nil
	}
	record := make([]byte, position.size)
	_, err := r.file.ReadAt(record, position.getOffset())
	return record[headerSize:], err
}

func (r *bucketReader) close() {
	if r != nil && r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// compactBucket copies the current records of source to the new file target, and returns that.
func compactBucket(directory string, source, target bucketFile) (bucketFile, error) {
	reader, err := openReader(directory, source)
	if err != nil {
		return target, err
	}
	defer reader.close()
	writer, err := openWriter(directory, target)
	if err != nil {
		return target, err
	}
	err = reader.readRecords(source.Size, func(key state.Key, offset int64, value []byte) {
		if position, exists := reader.findLocation(key); exists && position.getOffset() == offset {
			writer.appendRecord(key, value)
		}
	})
	err = errors.Join(err, writer.close())
	return writer.bucketFile, err
}
