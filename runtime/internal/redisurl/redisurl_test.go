package redisurl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

// A client connects on its first command, and these tests send none.
func TestOpenSelectsClientType(t *testing.T) {
	for url, expected := range map[string]string{
		"redis://:secret@127.0.0.1:1/2":                 "*redis.Client",
		"REDISS://127.0.0.1:1":                          "*redis.Client",
		"redis+sentinel://127.0.0.1:1?master_name=main": "*redis.Client",
		"redis+cluster://127.0.0.1:1":                   "*redis.ClusterClient",
	} {
		assert.NoError(t, Check(url))
		client, err := Open(url)
		assert.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("%T", client), expected, url)
		assert.NoError(t, client.Close())
	}
}

func TestOpenErrorsOmitPassword(t *testing.T) {
	for url, message := range map[string]string{
		"http://:secret@127.0.0.1:1":                       "starts with redis://",
		"redis://:secret/1@127.0.0.1:1":                    "percent-encoded",
		"redis+sentinel://:secret@127.0.0.1:1":             "master_name",
		"redis+ring://:secret@127.0.0.1:1":                 "+sentinel or +cluster",
		"redis://:secret@127.0.0.1:1?ca_file=ca.pem":       "starts with rediss",
		"rediss://:secret@127.0.0.1:1?ca_file=redisurl.go": "contains no PEM certificate",
	} {
		_, err := Open(url)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, strings.Contains(err.Error(), "secret"), false, err.Error())
	}
}
