package committer

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/internal/wire"
	"github.com/spidergen/spidergen/runtime/item"
)

// The rows that wait for the crawl to succeed are in a log of the frontier, so they are committed with their page
// and end with their crawl. An entry of the log is stagedRowsVersion, the page's URL, and for each row the name of
// its type (empty for that of the previous row), its `only` keys and its values.
const (
	stagedRowsLog     = "rows"
	stagedRowsVersion = 1
)

// stageRows adds the rows of entry to its change.
func (c *Committer) stageRows(entry *Entry) {
	if len(entry.ItemRows) == 0 {
		return
	}
	data := wire.AppendString(append(c.stagingBuffer[:0], stagedRowsVersion), entry.URL)
	var previousType *item.Type
	for index, row := range entry.ItemRows {
		typeName := row.Type.Name
		if row.Type == previousType {
			typeName = ""
		}
		previousType = row.Type
		keys := entry.IncrementalKeys[index]
		data = binary.AppendUvarint(wire.AppendString(data, typeName), uint64(len(keys)))
		for _, key := range keys {
			data = append(data, key.Hash[:]...)
		}
		data = c.options.Secrets.ConcealRow(row).AppendBinary(data)
	}
	c.stagingBuffer = data
	entry.Logs = append(entry.Logs, frontier.LogEntry{Name: stagedRowsLog, Data: slices.Clone(data)})
}

// stagedBatch is the rows of consecutive entries of the log.
type stagedBatch struct {
	rows    []item.Row
	origins []rowOrigin // parallel to rows
	size    int         // in bytes
}

// rowOrigin is what a rejection needs to know about a staged row.
type rowOrigin struct {
	id   rowID
	url  string
	keys []frontier.Key
}

// rowID is the index of an entry in the log, and of a row in that entry.
type rowID struct{ entryIndex, rowIndex int64 }

func (b *stagedBatch) addEntry(entryIndex int64, data []byte, types []*item.Type, secrets *secret.Vault) error {
	decoder := item.NewBinaryDecoder(data)
	if version := decoder.ReadUvarint(); version != stagedRowsVersion {
		return fmt.Errorf("the staged rows have format version %d, expected %d", version, stagedRowsVersion)
	}
	b.size += len(data)
	url := decoder.ReadText()
	var itemType *item.Type
	for rowIndex := int64(0); len(decoder.Remaining) > 0; rowIndex++ {
		if name := decoder.ReadText(); name != "" || itemType == nil {
			index := slices.IndexFunc(types, func(t *item.Type) bool { return t.Name == name })
			if index < 0 {
				return fmt.Errorf("a staged row has the unknown item type %q", name)
			}
			itemType = types[index]
		}
		origin := rowOrigin{id: rowID{entryIndex, rowIndex}, url: url}
		for range decoder.ReadCount() {
			key := frontier.Key{Kind: frontier.IncrementalKey}
			decoder.ReadFull(key.Hash[:])
			origin.keys = append(origin.keys, key)
		}
		b.rows, b.origins = append(b.rows, secrets.RevealRow(decoder.ReadRow(itemType))), append(b.origins, origin)
	}
	if decoder.Err != nil {
		return fmt.Errorf("entry %d of the staged rows: %w", entryIndex, decoder.Err)
	}
	return nil
}
