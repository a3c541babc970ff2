package item_test

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
)

func TestBinaryRowsRoundTrip(t *testing.T) {
	var data []byte
	for _, row := range outputtest.NewBooks(t) {
		row.Values[outputtest.Book.FieldIndex("_raw")] = item.String("hidden")
		data = row.AppendBinary(data)
	}
	assert.Equal(t, strings.Contains(string(data), "hidden"), false)
	var text []byte
	decoder := item.NewBinaryDecoder(data)
	for len(decoder.Remaining) > 0 {
		text = append(decoder.ReadRow(outputtest.Book).AppendJSON(text), '\n')
	}
	assert.NoError(t, decoder.Err)
	assert.Equal(t, string(text), outputtest.BooksJSON)

	truncated := item.NewBinaryDecoder(data[:20])
	truncated.ReadRow(outputtest.Book)
	assert.ErrorContains(t, truncated.Err, "malformed")
}
