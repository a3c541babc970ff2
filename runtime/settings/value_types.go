package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Setting describes one setting.
type Setting struct {
	Name      string
	Type      string   // bool, int, float, seconds, days, bytes, string, choice, list, statuses or map
	Choices   []string // the valid values, if Type is choice
	Default   string   // in the syntax of [Settings.Set]
	Help      string
	Sensitive bool // its value may contain a password

	parseValue  func(*Settings, string) error
	formatValue func(*Settings) string
}

// FormatValue returns the setting's value in s, in the syntax of [Settings.Set].
func (setting Setting) FormatValue(s *Settings) string { return setting.formatValue(s) }

func (setting Setting) markSensitive() Setting {
	setting.Sensitive = true
	return setting
}

// valueType parses and formats the values of one type.
type valueType[T any] struct {
	name    string
	choices []string
	parse   func(string) (T, error)
	format  func(T) string
}

// newSetting returns the setting whose value is the field that getField selects. Inlining it into
// each entry of Table would add two closures per setting to every crawler.
//
//go:noinline
func newSetting[T any](name string, t valueType[T], defaultText string, getField func(*Settings) *T, help string) Setting {
	return Setting{
		Name: name, Type: t.name, Choices: t.choices, Default: defaultText, Help: help,
		formatValue: func(s *Settings) string { return t.format(*getField(s)) },
		parseValue: func(s *Settings, text string) error {
			value, err := t.parse(text)
			if err == nil {
				*getField(s) = value
			}
			return err
		},
	}
}

var (
	boolType          = valueType[bool]{name: "bool", parse: parseBool, format: strconv.FormatBool}
	intType           = newIntType(math.MinInt, "must be an integer")
	countType         = newIntType(0, "must be an integer, 0 or more")
	positiveIntType   = newIntType(1, "must be an integer, 1 or more")
	positiveFloatType = valueType[float64]{name: "float", parse: parsePositiveFloat, format: formatFloat}
	secondsType       = newDurationType("seconds", time.Second)
	daysType          = newDurationType("days", 24*time.Hour)
	bytesType         = valueType[int64]{name: "bytes", parse: parseSize, format: formatSize}
	stringType        = valueType[string]{name: "string", parse: parseString, format: formatString}
	listType          = valueType[[]string]{name: "list", parse: parseList, format: formatList}
	userAgentsType    = valueType[[]string]{name: "list", parse: parseUserAgents, format: formatList}
	statusesType      = valueType[[]int]{name: "statuses", parse: parseStatuses, format: formatStatuses}
	headersType       = valueType[map[string]string]{name: "map", parse: parseHeaders, format: formatJSON}
)

func parseString(s string) (string, error) { return s, nil }

func formatString(s string) string { return s }

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func newIntType(minValue int, errorMessage string) valueType[int] {
	return valueType[int]{name: "int", format: strconv.Itoa, parse: func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < minValue {
			return 0, errors.New(errorMessage)
		}
		return n, nil
	}}
}

// parseScaled parses a non-negative number and multiplies it by unit.
func parseScaled(s string, unit int64) (int64, bool) {
	n, err := strconv.ParseFloat(s, 64)
	n = math.Round(n * float64(unit))
	return int64(n), err == nil && n >= 0 && n < math.MaxInt64
}

func parsePositiveFloat(s string) (float64, error) {
	n, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n <= 0 {
		return 0, errors.New("must be a number above 0")
	}
	return n, nil
}

func formatFloat(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func newDurationType(name string, unit time.Duration) valueType[time.Duration] {
	return valueType[time.Duration]{
		name:   name,
		format: func(d time.Duration) string { return formatFloat(float64(d) / float64(unit)) },
		parse: func(s string) (time.Duration, error) {
			if n, ok := parseScaled(s, int64(unit)); ok {
				return time.Duration(n), nil
			}
			if d, err := time.ParseDuration(s); err == nil && d >= 0 {
				return d, nil
			}
			return 0, fmt.Errorf("must be a number of %s, or a duration such as 250ms or 2h", name)
		},
	}
}

var sizeUnits = map[string]int64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

func parseSize(s string) (int64, error) {
	s = strings.ToLower(s)
	number := strings.TrimRight(s, "kmgib")
	unit, known := sizeUnits[s[len(number):]]
	if n, ok := parseScaled(strings.TrimSpace(number), unit); ok && known {
		return n, nil
	}
	return 0, errors.New("must be a number of bytes, or a size such as 64MiB")
}

func formatSize(n int64) string {
	for _, name := range []string{"GiB", "MiB", "KiB"} {
		if unit := sizeUnits[strings.ToLower(name)]; n > 0 && n%unit == 0 {
			return fmt.Sprint(n/unit, name)
		}
	}
	return fmt.Sprint(n)
}

func newChoiceType(choices ...string) valueType[string] {
	return valueType[string]{name: "choice", choices: choices, format: formatString, parse: func(s string) (string, error) {
		s = strings.ToLower(s)
		if choice, ok := choiceAliases[s]; ok {
			s = choice
		}
		if !slices.Contains(choices, s) {
			return "", fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return s, nil
	}}
}

// jsonScalar is a JSON string, number or boolean, as text. Null is the empty string.
type jsonScalar string

func (s *jsonScalar) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"[{n`, data[0]) < 0 {
		*s = jsonScalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func parseList(s string) ([]string, error) {
	if !strings.HasPrefix(s, "[") {
		return strings.Fields(strings.ReplaceAll(s, ",", " ")), nil
	}
	var elements []jsonScalar
	if json.Unmarshal([]byte(s), &elements) != nil {
		return nil, errors.New("must be a JSON array, or values separated by commas")
	}
	values := make([]string, len(elements))
	for i, element := range elements {
		values[i] = string(element)
	}
	return values, nil
}

// parseUserAgents does not split at commas, because a User-Agent value can contain them.
func parseUserAgents(s string) (values []string, err error) {
	values = []string{s}
	if strings.HasPrefix(s, "[") {
		values, err = parseList(s)
	}
	isInvalid := func(agent string) bool { return !httpguts.ValidHeaderFieldValue(agent) }
	if err != nil || len(values) == 0 || slices.ContainsFunc(values, isInvalid) {
		return nil, errors.New("must be one line of text, or a JSON array of them")
	}
	return values, nil
}

func formatList(values []string) string {
	if len(values) <= 1 {
		return strings.Join(values, "")
	}
	return formatJSON(values)
}

func parseStatuses(s string) ([]int, error) {
	values, err := parseList(s)
	codes := make([]int, len(values))
	for i, value := range values {
		codes[i], _ = strconv.Atoi(value)
		if codes[i] < 100 || codes[i] > 999 {
			return nil, errors.New("must be a list of HTTP statuses, such as 404,410")
		}
	}
	return codes, err
}

func formatStatuses(codes []int) string { return strings.Trim(formatJSON(codes), "[]") }

func parseHeaders(s string) (map[string]string, error) {
	var members map[string]jsonScalar
	if json.Unmarshal([]byte(s), &members) != nil {
		return nil, errors.New(`must be a JSON object, such as {"Accept-Language": "de"}`)
	}
	values := make(map[string]string, len(members))
	for name, value := range members {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(string(value)) {
			return nil, fmt.Errorf("must have valid HTTP header names and values (header %q is invalid)", name)
		}
		values[name] = string(value)
	}
	return values, nil
}

func formatJSON[T any](value T) string {
	data, _ := json.Marshal(value) // strings and numbers always marshal
	return string(data)
}
