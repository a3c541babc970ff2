package spec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec"
)

// parseSpec checks text as the file shop.yaml.
func parseSpec(t *testing.T, text string) *spec.Spider {
	t.Helper()
	spider, err := spec.Parse("shop.yaml", []byte(text))
	requireNoError(t, err)
	return spider
}

func TestBackends(t *testing.T) {
	const pages = "\nitems: {Book: {title: h1}}\npages: {home: {emit: Book}}"
	const start = "start: http://127.0.0.1/\n"
	for _, test := range []struct {
		text     string
		expected []string
	}{
		{start + "outputs: books.jsonl", nil},
		{start + "settings: {REDIS_URL: 'redis://127.0.0.1'}", []string{"redis"}},
		{start + "params: {server: null}\nsettings: {redis_url: '${server}'}", []string{"redis"}},
		{start + "outputs: 'redis://127.0.0.1'", []string{"redis"}},
		{"start: {queue: true}\nsettings: {redis_url: 'redis://127.0.0.1'}", []string{"redis"}},
		{"start: {queue: true, render: true}\noutputs: books.xlsx", []string{"browser", "redis", "xlsx"}},
	} {
		if got := parseSpec(t, test.text+pages).Backends; !slices.Equal(got, test.expected) {
			t.Errorf("backends = %q, expected %q, for\n%s", got, test.expected, test.text)
		}
	}
}

func TestRequestOptions(t *testing.T) {
	for keys, expected := range map[string][]string{
		"dont_filter: false, accept_status: [], proxy: null": nil,
		"accept_status: 404, dont_filter: true, priority: 2": {"Priority", "DontFilter", "AcceptStatus"},
		"timeout: 5, proxy: 'http://p.test', session: new":   {"Timeout", "Proxy", "Session"},
	} {
		var got []string
		spider := parseSpec(t, "start: {url: 'http://127.0.0.1/', "+keys+"}\npages: {home: {}}")
		for _, option := range spider.Start[0].Options {
			got = append(got, option.GoName)
		}
		if !slices.Equal(got, expected) {
			t.Errorf("options for {%s} = %q, expected %q", keys, got, expected)
		}
	}
}

func TestStateConfigResolvesParams(t *testing.T) {
	spider := parseSpec(t, `
params: {region: {env: SHOP_REGION, default: eu}, server: {type: string}}
start: {queue: '${spider}:${region}'}
pages: {home: {}}
settings: {redis_url: '${server}'}
`)
	for _, test := range []struct {
		args          map[string]string
		env, expected string
	}{
		{nil, "", "shop:eu"},
		{nil, "us", "shop:us"},
		{map[string]string{"region": "jp"}, "us", "shop:jp"},
	} {
		t.Setenv("SHOP_REGION", test.env)
		config := spider.ResolveStateConfig(test.args)
		if got := config.GetQueueKey("key"); got != test.expected || config.Err != nil {
			t.Errorf("queue key = %q, error = %v; expected %+v", got, config.Err, test)
		}
	}
	config := spider.ResolveStateConfig(nil)
	config.GetSetting("redis_url")
	if config.Err == nil || !strings.Contains(config.Err.Error(), "server is required") {
		t.Errorf("error = %v, expected one about the required param server", config.Err)
	}
}
