package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// An itemFormatter omits what peers write differently from spidergen.
type itemFormatter func(item map[string]any) string

// formatURL omits every field but url, whose escaping it removes.
func formatURL(item map[string]any) string {
	escaped := fmt.Sprint(item["url"])
	unescaped, _ := url.PathUnescape(escaped) // "" for an invalid escape
	return cmp.Or(unescaped, escaped)
}

// formatWithoutSpace omits white space, because only spidergen separates the text of adjacent blocks.
func formatWithoutSpace(item map[string]any) string {
	return strings.Join(strings.Fields(fmt.Sprint(item)), "")
}

// readItems reads a JSON Lines file, and returns each item in a form that does not depend on its writer.
func readItems(path string, formatItem itemFormatter) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var items []string
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var item map[string]any
		if err := decoder.Decode(&item); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if formatItem == nil {
			items = append(items, fmt.Sprint(item)) // fmt sorts the keys of a map
		} else {
			items = append(items, formatItem(item))
		}
	}
	return items, nil
}

// compareItems returns the first difference between items and referenceItems, which must be sorted.
// An expectedCount of 0 accepts any count above 0.
func compareItems(items, referenceItems []string, expectedCount int) error {
	for i, item := range items {
		if i > 0 && item == items[i-1] {
			return fmt.Errorf("duplicate item: %s", item)
		}
		if _, found := slices.BinarySearch(referenceItems, item); !found {
			return fmt.Errorf("item that the first candidate did not write: %s", item)
		}
	}
	for _, item := range referenceItems {
		if _, found := slices.BinarySearch(items, item); !found {
			return fmt.Errorf("missing item: %s", item)
		}
	}
	if len(items) == 0 || expectedCount > 0 && len(items) != expectedCount {
		return fmt.Errorf("%d items, expected %d", len(items), max(expectedCount, 1))
	}
	return nil
}
