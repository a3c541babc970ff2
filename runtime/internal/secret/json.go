package secret

import (
	"regexp"
	"sync"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

var jsonStringPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// ConcealJSON applies [Vault.Conceal] to each string in data, which is valid JSON or empty.
func (v *Vault) ConcealJSON(data []byte) []byte { return v.mapJSONStrings(data, v.Conceal) }

// RevealJSON undoes [Vault.ConcealJSON].
func (v *Vault) RevealJSON(concealed []byte) []byte { return v.mapJSONStrings(concealed, v.Reveal) }

func (v *Vault) mapJSONStrings(data []byte, convert func(string) string) []byte {
	if !v.canConceal() || convert(string(data)) == string(data) {
		return data
	}
	return jsonStringPattern().ReplaceAllFunc(data, func(quoted []byte) []byte {
		parsed, _ := jsonv.Parse(string(quoted)) // data is valid
		return jsonv.AppendString(nil, convert(*parsed.Text()))
	})
}
