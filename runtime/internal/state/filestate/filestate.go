// Package filestate is the state store in a job directory.
//
// Each bucket is a file of records, to which a commit appends. The manifest holds the valid length of each file, so
// replacing the manifest is the commit.
package filestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

const (
	directoryName    = "store"
	manifestFileName = "manifest.json"
	bucketExtension  = ".records"
	formatVersion    = 1
)

// A bucket is compacted when it exceeds twice its compacted size by compactionSlack bytes.
const compactionSlack = 256 << 10

type manifest struct {
	Version   int                   `json:"version"`
	FileCount int                   `json:"file_count"` // of all files so far, to name the next one
	Buckets   map[string]bucketFile `json:"buckets"`
}

type store struct {
	directory string
	lock      *flock.Flock // nil before Lock

	mu       sync.Mutex
	manifest manifest
	readers  map[string]*bucketReader
}

// Open opens the store in a job directory. It creates nothing before the first Lock or Commit.
func Open(jobDirectory string) (state.Store, error) {
	s := &store{directory: filepath.Join(jobDirectory, directoryName), readers: map[string]*bucketReader{}}
	return s, s.loadManifest()
}

func (s *store) loadManifest() error {
	s.closeReaders()
	s.manifest = manifest{Version: formatVersion, Buckets: map[string]bucketFile{}}
	path := filepath.Join(s.directory, manifestFileName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &s.manifest); err != nil {
		return newCorruptionError(path, err)
	}
	if s.manifest.Version != formatVersion {
		return fmt.Errorf("%s has format %d, expected format %d", path, s.manifest.Version, formatVersion)
	}
	return nil
}

// Lock ignores name, because the manifest covers all buckets.
func (s *store) Lock(context.Context, string, string) error {
	if err := os.MkdirAll(s.directory, 0o777); err != nil {
		return err
	}
	s.lock = flock.New(filepath.Join(s.directory, "lock"))
	isLocked, err := s.lock.TryLock()
	if err != nil {
		return err
	}
	if !isLocked {
		return state.ErrLocked
	}
	return s.loadManifest()
}

func (s *store) getReader(bucket string) (_ *bucketReader, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers[bucket] == nil {
		s.readers[bucket], err = openReader(s.directory, s.manifest.Buckets[bucket])
	}
	return s.readers[bucket], err
}

func (s *store) closeReaders() {
	for _, reader := range s.readers {
		reader.close()
	}
	clear(s.readers)
}

func (s *store) Get(_ context.Context, bucket string, keys []state.Key) ([][]byte, error) {
	reader, err := s.getReader(bucket)
	if err != nil {
		return nil, err
	}
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i], err = reader.readValue(key)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (s *store) Scan(_ context.Context, bucket string, visit func(state.Key, []byte) error) error {
	reader, err := s.getReader(bucket)
	if err != nil {
		return err
	}
	for _, position := range reader.locations {
		value, err := reader.readValue(position.key)
		if err == nil {
			err = visit(position.key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *store) Commit(_ context.Context, batch state.Batch) error {
	if err := os.MkdirAll(s.directory, 0o777); err != nil {
		return err
	}
	s.closeReaders()
	next := s.manifest
	next.Buckets = maps.Clone(next.Buckets)
	if err := s.appendBatch(&next, batch); err != nil {
		return err
	}
	for name, file := range next.Buckets {
		if file.Size > 2*file.CompactedSize+compactionSlack {
			compacted, err := compactBucket(s.directory, file, next.addFile())
			if err != nil {
				return err
			}
			next.Buckets[name] = compacted
		}
	}
	if err := s.saveManifest(next); err != nil {
		return err
	}
	s.manifest = next
	s.removeUnusedFiles()
	return nil
}

func (m *manifest) addFile() bucketFile {
	m.FileCount++
	return bucketFile{Name: fmt.Sprint(m.FileCount, bucketExtension)}
}

// appendBatch appends the records of batch to their files, and updates the sizes in next.
func (s *store) appendBatch(next *manifest, batch state.Batch) (err error) {
	writers := map[string]*bucketWriter{}
	defer func() {
		for name, writer := range writers {
			err = errors.Join(err, writer.close())
			next.Buckets[name] = writer.bucketFile
		}
	}()
	for write, err := range batch {
		if err != nil {
			return err
		}
		writer := writers[write.Bucket]
		if writer == nil {
			file, exists := next.Buckets[write.Bucket]
			if !exists {
				file = next.addFile()
			}
			writer, err = openWriter(s.directory, file)
			if err != nil {
				return err
			}
			writers[write.Bucket] = writer
		}
		writer.appendRecord(write.Key, write.Value)
	}
	return nil
}

func (s *store) saveManifest(next manifest) error {
	path := filepath.Join(s.directory, manifestFileName)
	options := atomicfile.Options{TempPath: path + ".new", Perm: 0o600, Sync: true}
	err := atomicfile.Write(path, options, func(file *os.File) error { return json.NewEncoder(file).Encode(next) })
	if err != nil {
		return err
	}
	return atomicfile.SyncDirectory(s.directory)
}

// removeUnusedFiles ignores errors, because the next commit tries again.
func (s *store) removeUnusedFiles() {
	files := slices.Collect(maps.Values(s.manifest.Buckets))
	entries, _ := os.ReadDir(s.directory)
	for _, entry := range entries {
		isUsed := slices.ContainsFunc(files, func(file bucketFile) bool { return file.Name == entry.Name() })
		if !isUsed && filepath.Ext(entry.Name()) == bucketExtension {
			_ = os.Remove(filepath.Join(s.directory, entry.Name()))
		}
	}
}

func (s *store) Close() error {
	s.closeReaders()
	if s.lock == nil {
		return nil
	}
	return s.lock.Close()
}

func newCorruptionError(path string, cause error) error {
	return fmt.Errorf("%s is corrupt: %w; restore the job directory from a backup", path, cause)
}
