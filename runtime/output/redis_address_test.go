package output

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestIsSameRedis(t *testing.T) {
	for urls, expected := range map[[2]string]bool{
		{"redis://Host", "redis://host:6379/0"}:                                        true,
		{"redis://localhost/2", "redis://127.0.0.1?db=2&dial_timeout=3"}:               true,
		{"redis://:p%40ss@host", "redis://default:p@ss@host/"}:                         true,
		{"redis+cluster://a?addr=b:6379", "redis+cluster://b"}:                         true,
		{"redis+sentinel://a?master_name=m", "redis+sentinel://a:26379?master_name=m"}: true,
		{"redis+sentinel://a?master_name=m", "redis+sentinel://a?master_name=n"}:       false,
		{"redis://host", "redis://host/1"}:                                             false,
		{"redis://host", "redis://host:6380"}:                                          false,
		{"redis://host", "redis://other"}:                                              false,
		{"redis://host", "redis://reader:password@host"}:                               false,
		{"redis://host", ""}: false,
	} {
		assert.Equal(t, IsSameRedis(urls[0], urls[1]), expected, urls[:]...)
	}
}
