package sink_test

import (
	"encoding/csv"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
)

func formatCell(t *testing.T, field item.Field, v item.Value) string {
	itemType := &item.Type{Name: "T", Fields: []item.Field{field}}
	text := formatRows(t, "csv", []item.Row{{Type: itemType, Values: []item.Value{v}}}, itemType)
	records := assert.RequireValue(csv.NewReader(strings.NewReader(text)).ReadAll())
	assert.Equal(t, records[0], []string{"'=a"}, "header")
	return records[1][0]
}

func TestCSVFormulaEscaping(t *testing.T) {
	field := outputtest.NewField("=a", item.StringKind)
	for text, expected := range map[string]string{
		"=1+1": "'=1+1", "+49 30": "'+49 30", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1",
		"\tx": "'\tx", "'=1+1": "''=1+1", "x;=1+1;y": "x;'=1+1;y", "=a;@b\t-c\n+d": "'=a;'@b\t'-c\n'+d",
		`x;"=1"`: `x;'"=1"`, "x\n- SUM(1)": "x\n'- SUM(1)", "x\n- 1&": "x\n'- 1&", "M\xfcsli": "M\uFFFDsli",
	} {
		assert.Equal(t, formatCell(t, field, item.String(text)), expected)
	}
	for _, text := range []string{
		"", "-", "-5.5", "-5%", "-1,5", "a=b", "'tis", "a;-5;b", "Features:\n- red\n- 5% cotton.\n", "Thanks; @anna",
	} {
		assert.Equal(t, formatCell(t, field, item.String(text)), text)
	}
}

func TestCSVEscapesAFormulaInAListWithoutChangingIt(t *testing.T) {
	field := item.Field{Name: "=a", Shape: item.Shape{Kind: item.ListKind, Elem: &item.Shape{Kind: item.StringKind}}}
	list := []string{"=1", "x;=2+2", "a;b"}
	cell := formatCell(t, field, item.List(list, item.String))
	assert.Equal(t, cell, `["=1","x\u003b=2+2","a;b"]`)
	var parsed []string
	assert.NoError(t, json.Unmarshal([]byte(cell), &parsed))
	assert.Equal(t, parsed, list)
}

func TestNoSeparatorExposesAFunctionCall(t *testing.T) {
	parts := []string{";", "\t", "\n", "\r", `"`, " ", "'", "a", "1", "=F(1)", "+F(1)", "-F(1)", "@F(1)", "- F(1)"}
	random := rand.New(rand.NewPCG(1, 2))
	var rows []item.Row
	for range 5000 {
		text := ""
		for range 5 {
			text += parts[random.IntN(len(parts))]
		}
		rows = append(rows, outputtest.NewNote("id", text))
	}
	formula := regexp.MustCompile(`(,"?|[;\t\r\n]"*) *[-=+@] ?F\(`)
	assert.Equal(t, formula.FindString(formatRows(t, "csv", rows, outputtest.Note)), "")
}
