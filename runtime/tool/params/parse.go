package params

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([+-]?)0*(\d+)(\.\d+)?([eE][+-]?\d{1,3})?$`)
})

var datetimeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
}

// parseValue parses text strictly, unlike the conversions of scraped text. The error describes the
// expected value, and completes the sentence "the param must be".
func parseValue(typeName, text string) (jsonv.Value, error) {
	if elementType, ok := strings.CutPrefix(typeName, "list of "); ok {
		return parseList(elementType, text)
	}
	trimmed := strings.TrimSpace(text)
	switch typeName {
	case "url":
		u, err := weburl.Parse(trimmed)
		isValid := err == nil && u.IsHTTP() && strings.Contains(trimmed, "://")
		return jsonv.String(trimmed), errorUnless(isValid, "a URL that starts with http:// or https://")
	case "int":
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if err == nil && len(trimmed) > 1 && trimmed[0] == '0' {
			return jsonv.Value{}, errors.New(
				"a whole number, which would lose the leading zero; for a code, give the param type: string")
		}
		return jsonv.Int(n), errorUnless(err == nil, "a whole number")
	case "float", "decimal":
		parts := numberPattern().FindStringSubmatch(trimmed)
		approximation, _ := strconv.ParseFloat(trimmed, 64)
		if parts == nil || math.IsInf(approximation, 0) {
			return jsonv.Value{}, errors.New("a number such as 12.5")
		}
		return jsonv.Number(strings.TrimPrefix(parts[1], "+") + strings.Join(parts[2:], "")), nil
	case "bool":
		switch strings.ToLower(trimmed) {
		case "true", "yes", "on", "1":
			return jsonv.Bool(true), nil
		case "false", "no", "off", "0":
			return jsonv.Bool(false), nil
		}
		return jsonv.Value{}, errors.New("true or false")
	case "date":
		_, err := time.Parse(time.DateOnly, trimmed)
		return jsonv.String(trimmed), errorUnless(err == nil, "a date such as 2024-03-09")
	case "datetime":
		trimmed = strings.Replace(trimmed, " ", "T", 1)
		isValid := slices.ContainsFunc(datetimeLayouts, func(layout string) bool {
			_, err := time.Parse(layout, trimmed)
			return err == nil
		})
		return jsonv.String(trimmed), errorUnless(isValid, "a time such as 2024-03-09T08:30:00Z")
	case "json":
		value, err := jsonv.Parse(text)
		return value, errorUnless(err == nil, "JSON")
	}
	return jsonv.String(text), nil
}

func errorUnless(isValid bool, expected string) error {
	if isValid {
		return nil
	}
	return errors.New(expected)
}

func parseList(elementType, text string) (jsonv.Value, error) {
	texts, err := splitList(elementType, text)
	if err != nil {
		return jsonv.Value{}, err
	}
	elements := make([]jsonv.Value, len(texts))
	for i, text := range texts {
		elements[i], err = parseValue(elementType, text)
		if err != nil {
			return jsonv.Value{}, fmt.Errorf("a list whose every element is %w", err)
		}
	}
	return jsonv.Array(elements...), nil
}

// splitList returns the text of each element of a JSON array or of a comma-separated list.
func splitList(elementType, text string) (texts []string, err error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "[") {
		for part := range strings.SplitSeq(text, ",") {
			if trimmed := strings.TrimSpace(part); trimmed != "" {
				texts = append(texts, trimmed)
			}
		}
		return texts, nil
	}
	array, err := jsonv.Parse(text)
	if err != nil {
		return nil, errors.New("a JSON array, or values separated by commas")
	}
	for _, element := range array.Elements() {
		if elementType == "json" {
			texts = append(texts, string(element.AppendJSON(nil)))
		} else if text := element.Text(); text != nil {
			texts = append(texts, *text)
		}
	}
	return texts, nil
}
