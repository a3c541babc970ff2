package curl

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/spec"
)

// convertToSpec returns the checked spec for command, in flow style.
func convertToSpec(command string) (string, error) {
	parsed, err := Parse(command)
	if err != nil {
		return "", err
	}
	draft, err := parsed.Convert("my-shop")
	if err != nil {
		return "", err
	}
	root := yamlwriter.NewBlockMapping()
	yamlwriter.AddEntry(root, "params", draft.Params)
	yamlwriter.AddEntry(root, "start", draft.Start)
	yamlwriter.AddEntry(root, "settings",
		yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "default_request_headers", draft.DefaultHeaders))
	_, err = spec.Parse("shop.yaml", []byte(yamlwriter.Format(root)+"pages: {page: {}}\n"))
	return yamlwriter.FormatInline(root) + strings.Join(draft.Notes, " "), err
}

func TestConvert(t *testing.T) {
	for _, test := range []struct {
		command  string
		expected []string
	}{
		{
			"curl 'http://shop.test/a?q=b%20c&api_key=hunter2&pageToken=7' \\\r\n  -H 'authorization: Bearer hunter2x' \\\n" +
				`-b 'id=hunter2; b=1' -H 'sec-ch-ua: x' -H 'Accept-Encoding: zstd' -H 'X-Page: ${url}' ` +
				`-H 'Referer: http://shop.test/?token=hunter2' --compressed`,
			[]string{
				"url: '${base}/a?q=b%20c&api_key=${api_key}&pageToken=7'", "Authorization: 'Bearer ${authorization}'",
				"Cookie: '${cookie}'", "cookie: {env: MY_SHOP_COOKIE, secret: true}",
				"headers: {Referer: http://shop.test/, X-Page: '$${url}'}",
			},
		},
		{
			`curl http://shop.test/ -H 'Content-Type: application/json' ` +
				`--data-raw $'{"q":"it\'s","n":1.50,"id":"007","tags":[null,true],"user":{"password":"hunter2"}}'`,
			[]string{`{json: {q: it's, n: 1.50, id: '007', tags: [null, true], user: {password: '${password}'}}}`},
		},
		{
			`curl -sSL -X PUT --url http://shop.test/ -d 'a=1&a=2+3' --data-urlencode 'session=hunter2 &'`,
			[]string{"method: PUT", "{form: {a: ['1', '2 3'], session: '${secret_session}'}}"},
		},
		{
			`curl http://shop.test/ --json '{"${a}":1,"password":123456,"key":2}'`,
			[]string{"'$${a}': 1, password: '${password}', key: 2"},
		},
		{`curl -G http://ann:hunter2@shop.test/?a=1 -d b=2`, []string{"/?a=1&b=2", "'Basic ${authorization}'"}},
		{`curl http://shop.test/ -H 'X-Id: eyJhunter2.a.b'`, []string{"X-Id: '${id}'", "Set MY_SHOP_ID to"}},
		{
			"curl ^\"http://shop.test/?a=^%^20^&b=^$1^\" ^\r\n  -H ^\"X-A: ^\\^\"b^\\^\"^\"",
			[]string{"/?a=%20&b=$1", `X-A: '"b"'`},
		},
		{
			`curl http://shop.test/ -H 'content-type: multipart/form-data; boundary=b' ` +
				`--data-raw $'--b\r\nContent-Disposition: form-data; name="csrf"\r\n\r\nhunter2\r\n--b--\r\n'`,
			[]string{"{multipart: {csrf: '${csrf}'}}"},
		},
		{
			`curl 'http://shop.test/a;jsessionid=hunter2/eyJhunter2.a.b/c?q=1'`,
			[]string{";jsessionid=${jsessionid}/${token}/c"},
		},
		{
			`curl 'http://shop.test/?appid=hunter2%2B' -e 'http://shop.test/#token=hunter2'`,
			[]string{"Decode its URL escapes"},
		},
		{`curl -G http://shop.test/ --data-urlencode 'variables={"apiKey":"hunter2"}'`, []string{"variables=${variables}"}},
		{
			`curl -G http://shop.test/ --data-urlencode 'to=/a?key=hunter2' -d 'f=%7B"nextToken":"7"%7D'`,
			[]string{"nextToken"},
		},
		{`curl http://shop.test/ --json '{"auth":{"value":"hunter2"},"author":{"name":"Ann"}}'`, []string{"name: Ann"}},
		{
			`curl http://shop.test/ -d 'user[pass]=hunter2&passengers=2' -H 'Authentication: hunter2'`,
			[]string{"passengers: '2'"},
		},
		{`curl http://shop.test/ -H 'Content-Type: text/xml' -d '<password>hunter2</password>'`, []string{"${secret_body}"}},
	} {
		actual, err := convertToSpec(test.command)
		if err != nil || strings.Contains(actual, "hunter2") {
			t.Errorf("%s: got %s, %v, expected no error and no credential", test.command, actual, err)
		}
		for _, expected := range test.expected {
			if !strings.Contains(actual, expected) {
				t.Errorf("expected %s in %s", expected, actual)
			}
		}
	}
}

func TestParseRejectsUnsupportedCommands(t *testing.T) {
	for command, expected := range map[string]string{
		"":                         "expected one curl command",
		"wget http://shop.test/":   "starts with curl",
		"curl":                     "0 URLs",
		"curl file:///etc/hosts":   "http or https",
		"curl 'http://shop.test/":  "not valid bash",
		"curl http://a.test/?a&b":  "in quotes",
		"curl http://a.test/ | sh": "one curl command",

		`curl http://shop.test/ -H "A: $(echo hunter2)"`: "shell expansion",
		"curl http://shop.test/ --cert hunter2":          "flag --cert is not supported",
		"curl http://shop.test/ -sxhunter2":              "flag -x is not supported",
		"curl http://shop.test/ -d @hunter2":             "--data reads a file",
		"curl http://shop.test/ -H hunter2":              "no colon",
	} {
		_, err := Parse(command)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, expected an error with %q and no credential", command, err, expected)
		}
	}
}
