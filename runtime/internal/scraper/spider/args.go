package spider

import (
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/params"
)

// Param is an entry of the spec's params.
type Param = params.Param

// Args is the argument of [Definition.New]. Its Page has no response, and a field error on it is a
// usage error.
type Args struct{ *Page }

// GetParam returns the parsed value of a param, or null if it is not set. For a secret it returns a
// token, which represents the secret in requests, settings and outputs.
func (a *Args) GetParam(name string) jsonv.Value { return a.runner.paramValues[name] }

// SetLocale sets how this page and every later page parses numbers and dates.
func (a *Args) SetLocale(locale, timezone string) {
	a.runner.parseOptions = fn.ParseOptions{Locale: locale, Timezone: timezone}
	a.resetEnv()
}

func (r *Runner) resolveParams(args map[string]string) error {
	arguments, err := params.Resolve(r.definition.Params, args)
	if err != nil {
		return err
	}
	secrets := map[string]string{}
	r.paramValues = map[string]jsonv.Value{}
	r.Params = map[string]string{}
	for _, argument := range arguments {
		if argument.Secret {
			secrets[argument.Name] = argument.Text
		} else {
			r.paramValues[argument.Name] = argument.Value
			r.Params[argument.Name] = argument.Text
		}
	}
	r.Secrets = secret.New(secrets)
	r.Secrets.AddURLPasswords(r.Params)
	for name := range secrets {
		r.paramValues[name] = jsonv.String(r.Secrets.Token(name))
	}
	return nil
}
