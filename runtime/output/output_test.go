package output

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

func TestFromFlag(t *testing.T) {
	assert.Equal(t, FromFlag("a.txt:JL", true), Spec{At: "-O", To: "a.txt", Format: "JL", Mode: ModeOverwrite})
	for _, arg := range []string{"csv", ":csv", `C:\a.csv`, "redis://host:6379"} {
		assert.Equal(t, FromFlag(arg, false), Spec{At: "-o", To: arg, Mode: ModeAppend})
	}
}

func TestBackendsOf(t *testing.T) {
	for _, test := range []struct {
		to, format string
		expected   []string
	}{
		{"a.csv.gz", "", nil},
		{`C:\a.XLSX`, "", []string{"xlsx"}},
		{"redis:", "", []string{"redis"}},
		{"rediss+cluster://h", "", []string{"redis"}},
		{"postgresql://h/db", "", []string{"postgres"}},
		{"sqlite:a.db", "", []string{"sqlite"}},
		{"s3://b/a.parquet?region=x", "", []string{"s3", "parquet"}},
		{"x", "mariadb", []string{"mysql"}},
		{"mongodb+srv://h/d", "", []string{"mongodb"}},
		{"x", "s3", []string{"s3"}},
	} {
		assert.Equal(t, BackendsOf(test.to, test.format), test.expected, test.to)
	}
}

func TestBackendNamesCoverEveryKind(t *testing.T) {
	expected := slices.Concat(storeKinds, assembledFormats, []string{"browser", "s3"})
	slices.Sort(expected)
	assert.Equal(t, BackendNames, expected)
}

func TestFindBackendSaysHowToLinkIt(t *testing.T) {
	backends := []Backend{{Name: "sqlite"}}
	assert.Equal(t, assert.RequireValue(FindBackend(backends, "sqlite")).Name, "sqlite")
	_, err := FindBackend(backends, "redis")
	assert.ErrorContains(t, err, "`spidergen build --with redis`")
	assert.ErrorContains(t, err, "add redis.Backend to Options.Backends")
	assert.Equal(t, usage.IsError(err), true, "is a usage error")
}

func TestAddressRedaction(t *testing.T) {
	address := ParseAddress("postgres://user:p@ss/word@host/db?token=abc123")
	assert.Equal(t, address.URL(), "postgres://user:p%40ss%2Fword@host/db?token=abc123")
	assert.Equal(t, address.Redacted(), "postgres://host/db")
	cause := errors.New(address.URL() + " rejected p@ss/word and abc123")
	err := address.RedactError(cause)
	assert.Equal(t, err.Error(), "postgres://host/db rejected *** and ***")
	assert.Equal(t, errors.Is(err, cause), true, "wraps the cause")
}

func TestRetryTransient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failTransiently := func() error { return TransientError{io.EOF} }
		assert.ErrorContains(t, RetryTransient(t.Context(), time.Minute, nil, failTransiently),
			"unavailable after 1m0s")
		assert.Equal(t, RetryTransient(t.Context(), time.Minute, nil, func() error { return io.EOF }), io.EOF)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorContains(t, RetryTransient(ctx, time.Minute, nil, failTransiently), "canceled")
	})
}
