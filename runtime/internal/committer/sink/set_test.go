package sink_test

import (
	"encoding/csv"
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

func assertUsageError(t *testing.T, err error, text string) {
	t.Helper()
	assert.ErrorContains(t, err, text)
	assert.Equal(t, usage.IsError(err), true)
}

func formatRows(t *testing.T, format string, rows []item.Row, types ...*item.Type) string {
	var text strings.Builder
	outputtest.RunCrawl(t, sink.Options{
		Types: types, FlagSpecs: []output.Spec{output.FromFlag("-:"+format, false)},
		Stdout: &text,
	}, rows)
	return text.String()
}

func TestFormats(t *testing.T) {
	books := outputtest.NewBooks(t)
	assert.Equal(t, formatRows(t, "jsonl", books, outputtest.Book), outputtest.BooksJSON)
	assert.Equal(t, formatRows(t, "json", nil, outputtest.Book), "[\n]\n")
	assert.Equal(t, formatRows(t, "csv", books, outputtest.Book), `id,title,stock,rating,price,new,day,seen,extra,tags,facts,offers
007,"'=Salt & ""Smoke""	\ 价格😀",9007199254740993,4.25,-1051.123456789012345,true,2024-03-09,2024-07-01T08:30:00.5+02:00,"{""a"":[1,2.5,null,""x""],""b c"":true}","[""food"",""fire""]","{""pages"":320,""2nd"":1}","[{""shop"":""North"",""costs"":[3,4]},{""shop"":null,""costs"":[]}]"
008,,0,0,12.5,false,1850-01-01,2024-01-02T10:00:00Z,text,[],{},[]
009,,,,,,,,,,,
`)
	assert.Equal(t, formatRows(t, "xml", books[:1], outputtest.Book),
		xml.Header+"<items>\n"+`<item><id>007</id><title>=Salt &amp; "Smoke"&#9;\ 价格😀</title><stock>9007199254740993</stock>`+
			`<rating>4.25</rating><price>-1051.123456789012345</price><new>true</new><day>2024-03-09</day><seen>2024-07-01T08:30:00.5+02:00</seen>`+
			`<extra><a><value>1</value><value>2.5</value><value null="true"/><value>x</value></a><field name="b c">true</field></extra>`+
			`<tags><value>food</value><value>fire</value></tags><facts><pages>320</pages><field name="2nd">1</field></facts>`+
			`<offers><value><shop>North</shop><costs><value>3</value><value>4</value></costs></value><value><shop null="true"/><costs></costs></value></offers></item>`+"\n</items>\n")
}

func TestSeveralTypesInOneOutput(t *testing.T) {
	tag := &item.Type{Name: "Tag", Fields: []item.Field{
		outputtest.NewField("n", item.IntKind),
		outputtest.NewField("id", item.StringKind),
	}}
	rows := append(outputtest.ParseRows(t, tag, `{"n":-5,"id":"b"}`), outputtest.NewNote("a", "x"))
	assert.Equal(t, formatRows(t, "tsv", rows, outputtest.Note, tag),
		"_type\tid\ttext\tn\nTag\tb\t\t-5\nNote\ta\tx\t\n")
	assert.Equal(t, formatRows(t, "json", rows[:1], outputtest.Note, tag),
		"[\n"+`{"_type":"Tag","n":-5,"id":"b"}`+"\n]\n")
}

func FuzzNamesAndTextParseBack(f *testing.F) {
	for _, seed := range []string{
		"价格", "a:b", "a/><b", "a b='c'", "", "x\x00\x0b\uffff]]>\r\n", "😀", "?x?", "!--",
		"a ",
	} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		typ := &item.Type{
			Name:   "T",
			Fields: []item.Field{outputtest.NewField(item.String(name).Text(), item.StringKind)},
		}
		rows := []item.Row{{Type: typ, Values: []item.Value{item.String("." + text)}}}
		text = rows[0].Values[0].Text()
		var items struct {
			Item struct {
				Fields []string `xml:",any"`
			} `xml:"item"`
		}
		assert.NoError(t, xml.Unmarshal([]byte(formatRows(t, "xml", rows, typ)), &items))
		assert.Equal(t, strings.Join(items.Item.Fields, "|"), strings.Map(func(r rune) rune {
			if r < ' ' && !strings.ContainsRune("\t\r\n", r) || r == 0xFFFE || r == 0xFFFF {
				return '\uFFFD'
			}
			return r
		}, text))
		records, err := csv.NewReader(strings.NewReader(formatRows(t, "csv", rows, typ))).ReadAll()
		assert.NoError(t, err)
		assert.Equal(t, records[len(records)-1][0], strings.ReplaceAll(text, "\r\n", "\n"))
	})
}

func TestClosedStdout(t *testing.T) {
	reader, writer, err := os.Pipe()
	assert.NoError(t, err)
	assert.NoError(t, reader.Close())
	defer func() { _ = writer.Close() }()
	set := outputtest.OpenSet(t, sink.Options{Types: []*item.Type{outputtest.Note}, Stdout: writer})
	_, err = set.Write(t.Context(), outputtest.NewNotes(0, 1))
	assert.ErrorContains(t, err, "pipe")
	assert.NoError(t, set.Close(t.Context(), sink.Failed))
}

func TestUsageErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	for expected, specs := range map[string][]output.Spec{
		"did you mean jsonl":                 {{To: "a.jsonll"}},
		"has no extension":                   {{To: "items"}},
		"did you mean postgres":              {{To: "postgre://u:hunter2@h/db"}},
		"cannot be gzipped":                  {{To: "a.xlsx.gz"}},
		"needs %(batch_id)d":                 {{To: "a.csv", BatchItems: 5}},
		"unknown placeholder %(nam)s":        {{To: "%(nam)s.csv"}},
		"table applies to a database":        {{To: "a.csv", Table: "t"}},
		"did you mean append":                {{To: "a.csv", Mode: "apend"}},
		"did you mean text":                  {{To: "a.csv", Fields: []string{"txt"}}},
		`unknown or hidden field "_raw"`:     {{To: "a.csv", Fields: []string{"_raw"}}},
		"Note has none of the fields":        {{To: "a.csv", Fields: []string{"price"}}},
		"a.csv has the same destination":     {{To: "a.csv"}, {To: "./x/../a.csv", Mode: "append"}},
		"- has the same destination":         {{To: "-"}, {To: "stdout:", Format: "csv"}},
		"is a directory":                     {{To: ".", Format: "csv"}},
		"build --with postgres":              {{To: "postgres://u:hun/ter2@h/db?password=hunter2"}},
		"Note and Book cannot share":         {{To: "sqlite:a.db", Table: "t"}},
		"Note.id is a key":                   {{To: "sqlite:a.db", Items: []string{"Note"}, Fields: []string{"text"}}},
		"Redis of --redis":                   {{To: "redis:"}},
		"the address must start with mysql:": {{To: "a.db", Format: "mysql"}},
	} {
		_, err := sink.Open(t.Context(),
			sink.Options{
				Types: []*item.Type{outputtest.Note, outputtest.Book}, Specs: specs,
				Backends: []output.Backend{{Name: "sqlite"}},
			})
		assertUsageError(t, err, expected)
		assert.Equal(t, strings.Contains(err.Error(), "ter2"), false)
	}
	assert.Equal(t, listFiles(), nil)
}
