package jobdir

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

// Each set of params has its own `only` keys. The log has those of the latest crawl, and every other set is a file
// in keySetDirectoryName: a keySetHeader as one line of JSON, and then the hash and the digest of each key.
const (
	keySetDirectoryName = "keys"
	keySetExtension     = ".keys"
	keySetVersion       = 1
)

type keySet = map[request.Fingerprint]uint64

type keySetHeader struct {
	Version int             `json:"version"`
	Schema  frontier.Schema `json:"schema"`
}

// switchKeySet returns the keys for a new crawl with schema. If the params differ from those of the replayed crawl,
// it first saves the keys of that crawl. The caller removes loadedPath, unless it is empty, once the log has the keys.
func (j *job) switchKeySet(replayed *replayedState, schema frontier.Schema) (_ keySet, loadedPath string, _ error) {
	if schema.CheckParams(replayed.metadata.Schema) == nil {
		return replayed.tables.IncrementalKeys, "", nil
	}
	directory := filepath.Join(j.dir, keySetDirectoryName)
	if err := saveKeySet(directory, replayed.metadata.Schema, replayed.tables.IncrementalKeys); err != nil {
		return nil, "", fmt.Errorf("cannot save the `only` keys of the previous params: %w", err)
	}
	entries, err := os.ReadDir(directory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if filepath.Ext(path) != keySetExtension {
			continue
		}
		keys, err := loadKeySet(path, schema)
		if err != nil {
			return nil, "", fmt.Errorf("cannot read the `only` keys in %s: %w", path, err)
		}
		if keys != nil {
			return keys, path, nil
		}
	}
	return keySet{}, "", nil
}

func saveKeySet(directory string, schema frontier.Schema, keys keySet) error {
	if len(keys) == 0 {
		return nil
	}
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	name := fmt.Sprintf("%x%s", request.Hash(fmt.Appendf(nil, "%q", schema.EffectiveParams())), keySetExtension)
	options := atomicfile.Options{Perm: 0o600, Sync: true}
	err := atomicfile.Write(filepath.Join(directory, name), options, func(file *os.File) error {
		writer := bufio.NewWriter(file) // Flush returns any write error
		header := keySetHeader{keySetVersion, frontier.Schema{Params: schema.Params, Defaults: schema.Defaults}}
		_ = json.NewEncoder(writer).Encode(header)
		for hash, digest := range keys {
			_, _ = writer.Write(binary.LittleEndian.AppendUint64(append(writer.AvailableBuffer(), hash[:]...), digest))
		}
		return writer.Flush()
	})
	return errors.Join(err, atomicfile.SyncDirectory(directory))
}

// loadKeySet returns nil if the file belongs to other params than those of schema.
func loadKeySet(path string, schema frontier.Schema) (keySet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	reader := bufio.NewReader(file)
	var header keySetHeader
	line, err := reader.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &header)
	}
	if err == nil && header.Version != keySetVersion {
		err = fmt.Errorf("the file has format %d, expected format %d", header.Version, keySetVersion)
	}
	if err != nil || schema.CheckParams(header.Schema) != nil {
		return nil, err
	}
	const hashSize = len(request.Fingerprint{})
	keys := keySet{}
	for entry := make([]byte, hashSize+8); ; {
		if _, err := io.ReadFull(reader, entry); errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		keys[request.Fingerprint(entry)] = binary.LittleEndian.Uint64(entry[hashSize:])
	}
}
