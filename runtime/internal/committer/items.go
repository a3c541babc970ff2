package committer

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

var rejectedByOutputCounter = stats.FormatCounterName(spider.EventItemRejected, "output")

// writeItems writes the rows of the batch to the outputs, and counts them in their entries.
func (c *Committer) writeItems(batch []*Entry) error {
	var rows []item.Row
	outputs := c.options.Outputs
	withholdsRows, hasStagedOutputs := outputs.WithholdsRows(), outputs.HasStagedOutputs()
	for _, entry := range batch {
		c.applyItemLimit(entry)
		entry.StagesKeys = withholdsRows
		if hasStagedOutputs {
			c.stageRows(entry)
		}
		rows = append(rows, entry.ItemRows...)
	}
	rowErrors, err := outputs.Write(c.options.Lifecycle.Context(), rows)
	if err != nil {
		return err
	}
	batchIndex := 0
	for _, entry := range batch {
		if entry.Counters == nil {
			entry.Counters = stats.Counts{}
		}
		for index, row := range entry.ItemRows {
			if len(rowErrors) > 0 && rowErrors[0].Index == batchIndex {
				c.rejectItem(entry, index, rowErrors[0])
				rowErrors = rowErrors[1:]
			} else {
				c.itemCounter.CountRow(row)
				entry.acceptRow(index)
				outputs.CountAlterations(row, entry.Counters)
				if err := c.options.OnItem(row, entry.Items[index]); err != nil {
					return err
				}
			}
			batchIndex++
		}
		entry.logJournal()
		// The counts of a lease that can expire must be in its own entry. Others are cheaper to add once.
		if c.options.CanLeasesExpire || entry == batch[len(batch)-1] {
			c.itemCounter.FlushTo(entry.Counters)
		}
		if c.options.Limits.ErrorCount > 0 {
			c.errorCount += stats.Counts(entry.Counters).Failures()
		}
	}
	return nil
}

func (c *Committer) applyItemLimit(entry *Entry) {
	limits := &c.options.Limits
	if limits.ItemCount == 0 {
		return
	}
	c.options.Strategy.ApplyItemLimit(entry, max(0, limits.ItemCount-c.itemCount))
	c.itemCount += int64(len(entry.ItemRows))
	if c.itemCount >= limits.ItemCount {
		limits.OnReached(limits.ItemCountName)
	}
}

func (c *Committer) rejectItem(entry *Entry, index int, rowError output.RowError) {
	logRejection(c.options.Log, entry.ItemRows[index], entry.URL, rowError.Err)
	entry.Counters[rejectedByOutputCounter]++
	entry.ReleasedKeys = append(entry.ReleasedKeys, entry.IncrementalKeys[index]...)
}

func logRejection(log *slog.Logger, row item.Row, url string, err error) {
	attributes := []any{"item", row.Type.Name, "url", url}
	var keyTexts []string
	for _, index := range row.Type.KeyFieldIndexes() {
		field := &row.Type.Fields[index]
		text := row.Values[index].AppendText(nil, &field.Shape)
		keyTexts = append(keyTexts, fmt.Sprintf("%s=%.200s", field.Name, text))
	}
	if keyTexts != nil {
		attributes = append(attributes, "key", strings.Join(keyTexts, ", "))
	}
	log.Error("an output rejected an item", append(attributes, "error", err)...)
}
