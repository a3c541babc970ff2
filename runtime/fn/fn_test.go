package fn

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/value"
)

// testEnv is an Env in the time zone of Berlin, with the clock at 00:30 on 2024-03-31.
type testEnv struct {
	*Env
	t *testing.T
}

func newTestEnv(t *testing.T) testEnv {
	now := func() time.Time { return time.Date(2024, 3, 30, 23, 30, 0, 0, time.UTC) }
	return testEnv{NewEnv(ParseOptions{Timezone: "Europe/Berlin"}, now), t}
}

// assertResult checks that no error is pending, and that result, dereferenced, prints as expected.
func (e testEnv) assertResult(result any, expected string) {
	e.t.Helper()
	reflected := reflect.Indirect(reflect.ValueOf(result))
	if reflected.Kind() == reflect.Slice && reflected.IsNil() {
		e.t.Error("result is a nil list")
	}
	err := e.TakeError()
	if actual := fmt.Sprint(reflected); err != nil || actual != expected {
		e.t.Errorf("result = %s with error %v, expected %s", actual, err, expected)
	}
}

// assertMissing checks that no error is pending, and that result is nil.
func (e testEnv) assertMissing[T any](result *T) {
	e.t.Helper()
	if err := e.TakeError(); err != nil || result != nil {
		e.t.Errorf("result = %v with error %v, expected nil", result, err)
	}
}

// assertError checks that computing result recorded an error that contains substring.
func (e testEnv) assertError(result any, substring string) {
	e.t.Helper()
	if reflected := reflect.ValueOf(result); reflected.Kind() == reflect.Slice && reflected.IsNil() {
		e.t.Error("result is a nil list")
	}
	if err := e.TakeError(); err == nil || !strings.Contains(err.Error(), substring) {
		e.t.Errorf("error = %v, expected one that contains %q", err, substring)
	}
}

type germanPage struct{}

func (germanPage) Lang() string                       { return "de" }
func (germanPage) Resolve(ref string) (string, error) { return "http://shop.test/" + ref, nil }

func TestConversions(t *testing.T) {
	e := newTestEnv(t)
	e.assertMissing(e.Int(" \u00a0"))
	e.assertError([]*int64{e.Int("first"), e.Int("second")}, "first")
	e.assertError(e.AbsURL("a"), "absolute")
	e.SetDocument(germanPage{})
	e.assertResult(e.AbsURL("a"), "http://shop.test/a")
	e.assertError(e.Decimal("1.299"), "locale")
	german := e.WithOptions(ParseOptions{Locale: "de"})
	e.assertResult(german.Decimal("1.299"), "1299")
	e.assertError(german.WithOptions(ParseOptions{}).Int("x"), "no number")
	e.assertResult(german.DecimalOf(jsonv.Number("1.299")), "1.299")
	e.assertResult(e.IntOf(jsonv.Number("9007199254740993")), "9007199254740993")
	e.assertError(e.IntOf(jsonv.Number("1e999999999")), "limit")
	e.assertError(e.IntOf(jsonv.Array(jsonv.Int(1))), "JSON array")
	e.assertMissing(e.FloatOf(jsonv.Value{}))
	e.assertResult(e.SizeOf(jsonv.String("2 kB")), "2000")
	e.assertResult(e.BoolOf(jsonv.Int(1)), "true")
	e.assertResult(e.WithOptions(ParseOptions{Formats: []string{"unix"}}).DateOf(jsonv.Int(1709978400)), "2024-03-09")
	e.assertResult(
		FormatTime(*e.WithOptions(ParseOptions{Formats: []string{"%d|%m|%y"}}).Datetime("9|3|24")),
		"2024-03-09T00:00:00+01:00",
	)
	e.assertError(e.WithOptions(ParseOptions{Timezone: "Mars"}).Today(), "unknown timezone")
	e.assertResult(ToJSON(e.FromJSON("{a: 'x'}")), `{"a":"x"}`)
	e.assertError(e.FromJSON("{a"), "not JSON")
	e.assertResult(e.JSONOf(map[string]int{"a": 1}), `{"a":1}`)
	e.assertError(e.FloatToInt(1.5), "whole")
	e.assertError(e.FloatToDecimal(math.NaN()), "not a number")
	e.assertResult(FormatFloat(1e21), "1000000000000000000000")
}

func TestTextFunctions(t *testing.T) {
	e := newTestEnv(t)
	e.assertResult(Trim("\u00a0a ")+Trim("_b-", "-_"), "ab")
	e.assertResult(Title("O'NEIL élan-vital, 'the 3RD'"), "O'neil Élan-Vital, 'The 3rd'")
	e.assertResult(Split("a,b,c", ",", 2), "[a b,c]")
	e.assertResult(e.Replace("aaa", "a", "b", 2), "bba")
	e.assertError(e.Replace(strings.Repeat("a", 1e5), "", strings.Repeat("b", 1e5)), "limit")
	e.assertResult(IndexOf("€1x", "x"), "2")
	e.assertResult(IndexText("añb", -2), "ñ")
	e.assertResult(SliceText("añb", 1, End)+ReverseText("añ"), "ñbña")
	e.assertResult(Unescape("&lt;&eacute;&#34;"), `<é"`)
	e.assertResult(Unaccent("Łódź Straße Việt й हिंदी が"), "Lodz Strasse Viet й हिंदी が")
	e.assertResult(e.Pad("-7", 4), "-007")
	e.assertResult(e.Pad("é", -3, "."), "é..")
	e.assertError(e.Pad("x", math.MinInt64), "limit")
	e.assertError(e.Pad("x", 3, ""), "one character")
	e.assertResult(MD5("a")[:6]+SHA1("a")[:6]+SHA256("a")[:6], "0cc17586f7e4ca9781")
	e.assertResult(e.FromBase64(ToBase64("é?>")), "é?>")
	e.assertResult(e.FromBase64("Pz8_YQ"), "???a")
	e.assertError(e.FromBase64("/w=="), "UTF-8")
	e.assertResult(QueryParam("/s?q=a+b%26&q=2#x", "q"), "a b&")
	e.assertMissing(QueryParam("/s#?q=1", "q"))

	digit := regex.Must(`\d`)
	e.assertResult(e.ReFirst([]string{"a", "b12"}, digit), "1")
	e.assertResult(e.ReEach([]string{"12", "a", "3"}, digit), "[1 2 3]")
	e.assertError(e.ReReplace("a1", digit, `\1`), "group 1")
}

func TestListFunctions(t *testing.T) {
	e := newTestEnv(t)
	list := []int64{3, 1, 2, 1}
	isOdd := func(n int64) bool { return n%2 == 1 }
	e.assertResult(Sort(list, cmp.Compare, "desc"), "[3 2 1 1]")
	e.assertResult(SortBy(list, func(n int64) *int64 { return Index([]int64{0, 9, 8}, n) }, cmp.Compare), "[2 1 1 3]")
	e.assertResult(Reverse(Uniq(list)), "[2 1 3]")
	e.assertResult(list, "[3 1 2 1]")
	e.assertMissing(Index(list, math.MinInt64))
	e.assertResult(Slice(list, -2, 99), "[2 1]")
	e.assertResult(Slice(list, 3, 1), "[]")
	e.assertResult(Concat[int](), "[]")
	e.assertMissing(First([]int{}))
	e.assertResult(
		fmt.Sprint(Count(list, isOdd), Any(list, isOdd), All(list, isOdd), *Find(list, isOdd)),
		"3 true false 3",
	)
	e.assertResult(Values(GroupBy(list, func(n int64) *string { return new(FormatBool(isOdd(n))) })), "[[3 1 1] [2]]")
	e.assertResult(FlattenJSON(e.FromJSON("[1,[null,[2]]]").Elements()), "[1 2]")
	e.assertResult(slices.Collect(Range(math.MaxInt64, math.MaxInt64)), "[9223372036854775807]")
	e.assertResult(e.RangeList(2, 1), "[]")
	e.assertResult(len(slices.Collect(RangeOf(nil, new(int64(3))))), "0")
	e.assertResult(SliceJSON(e.FromJSON("[1,2,3]"), 1, End), "[2,3]")
	e.assertResult(
		fmt.Sprint(InJSON(jsonv.Int(1), e.FromJSON("{1: null}")), InJSON(jsonv.Int(2), e.FromJSON("[1]"))),
		"true false",
	)
	e.assertMissing(NonNull(NonBlankJSON(jsonv.String(" "))))
	e.assertError(e.RangeList(math.MinInt64, math.MaxInt64), "only `for`")
}

func TestArithmetic(t *testing.T) {
	e := newTestEnv(t)
	newDecimal := decimal.RequireFromString
	e.assertResult(fmt.Sprint(*e.Add(2, 0), *e.Sub(2, 3), *e.Mul(-2, 3), *e.Mod(-7, 2), *e.Abs(-1)), "2 -1 -6 -1 1")
	e.assertError(e.Add(math.MaxInt64, 1), "too large")
	e.assertError(e.Mul(-1, math.MinInt64), "too large")
	e.assertError(e.Mul(1<<32, 1<<32), "too large")
	e.assertError(e.Abs(math.MinInt64), "too large")
	e.assertError(e.Sum([]int64{math.MaxInt64, 1, 1}), "too large")
	e.assertError(e.Div(1, 0), "by zero")
	e.assertError(e.Mod(1, 0), "by zero")
	e.assertError(e.ModDecimal(newDecimal("1"), newDecimal("0.0")), "by zero")
	e.assertResult(e.DivDecimal(newDecimal("2"), newDecimal("3")), "0.6666666666666667")
	e.assertError(e.Pow(10, 400), "too large")
	e.assertResult(e.PowDecimal(newDecimal("1.1"), newDecimal("2")), "1.21")
	e.assertResult(e.PowDecimal(newDecimal("2"), newDecimal("-2")), "0.25")
	e.assertError(e.PowDecimal(newDecimal("9"), newDecimal("1e9")), "limit")
	e.assertResult(
		fmt.Sprint(Round(2.675, 2), Round(-2.5), Round(1250, -2), Round(1.5, math.MaxInt64), Round(1.5, math.MinInt64)),
		"2.68 -3 1300 1.5 0",
	)
	e.assertResult(fmt.Sprint(*e.Ceil(1.1), *e.FloorDecimal(newDecimal("-1.1")), *e.Truncate(-1.9)), "2 -2 -1")
	e.assertError(e.Ceil(1e19), "too large")
	e.assertMissing(Max([]int64{}, cmp.Compare))
	e.assertResult(e.AddJSON(jsonv.Number("0.1"), jsonv.String("0.2")), "0.3")
	e.assertResult(e.AddJSON(jsonv.String("1"), jsonv.String("2")), "12")
}

func TestDateFunctions(t *testing.T) {
	e := newTestEnv(t)
	newDate := func(month time.Month, day int) value.Date { return value.Date{Year: 2024, Month: month, Day: day} }
	e.assertResult(e.Today(), "2024-03-31")
	e.assertResult(FormatTime(*e.AddDaysToTime(e.Now(), 1)), "2024-04-01T00:30:00+02:00")
	e.assertResult(e.AddMonths(newDate(1, 31), 1), "2024-02-29")
	e.assertResult(e.AddMonths(newDate(1, 31), -14), "2022-11-30")
	e.assertError(e.AddDays(newDate(1, 1), math.MaxInt64), "9999")
	e.assertResult(e.Strftime(e.DateToTime(newDate(3, 9)), "%-d %B %Y %z"), "9 March 2024 +0100")
	e.assertError(e.Strftime(e.Now(), "%999999999Y"), "directive")
	e.assertResult(e.Days(newDate(2, 27), newDate(3, 2), 2), "[2024-02-27 2024-02-29 2024-03-02]")
	e.assertResult(e.Days(newDate(1, 2), newDate(1, 1), -1), "[2024-01-02 2024-01-01]")
	e.assertResult(e.Days(newDate(1, 2), newDate(1, 1)), "[]")
	e.assertError(e.Days(newDate(1, 1), newDate(1, 2), 0), "step")
	e.assertResult(Months(newDate(1, 31), newDate(3, 1)), "[2024-01-01 2024-02-01 2024-03-01]")
}
