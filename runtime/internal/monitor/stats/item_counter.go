package stats

import "github.com/spidergen/spidergen/runtime/item"

// ItemCounter counts written rows and their filled fields, without a map lookup for each. The zero
// value is ready to use.
type ItemCounter struct{ types []typeCounters }

type typeCounters struct {
	itemType *item.Type
	counters []counter // the row count, then one for each field
}

type counter struct {
	name  string
	count int64
}

// CountRow counts row, and each of its values that is not blank.
func (c *ItemCounter) CountRow(row item.Row) {
	counters := c.getCounters(row.Type)
	counters[0].count++
	for i := range row.Values {
		if !row.Values[i].IsBlank() {
			counters[i+1].count++
		}
	}
}

func (c *ItemCounter) getCounters(itemType *item.Type) []counter {
	for _, t := range c.types {
		if t.itemType == itemType {
			return t.counters
		}
	}
	counters := []counter{{name: WrittenPrefix + itemType.Name}}
	for _, field := range itemType.Fields {
		counters = append(counters, counter{name: formatFilledCounterName(itemType.Name, field.Name)})
	}
	c.types = append(c.types, typeCounters{itemType, counters})
	return counters
}

// FlushTo adds the counters to counts, and resets them.
func (c *ItemCounter) FlushTo(counts Counts) {
	for _, t := range c.types {
		for i, counter := range t.counters {
			if counter.count > 0 {
				counts[counter.name] += counter.count
				t.counters[i].count = 0
			}
		}
	}
}
