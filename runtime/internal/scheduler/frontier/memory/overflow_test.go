package memory

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestLargeRequestsOverflowToAFileInOrder(t *testing.T) {
	const requestCount, size = 80, 1 << 20
	for _, isShared := range []bool{false, true} {
		store := NewStore(NewTables(), false, nil)
		carried := bytes.Repeat([]byte("x"), size)
		for index := range requestCount {
			if !isShared {
				carried = bytes.Clone(carried)
			}
			req := &request.Request{URL: fmt.Sprint("http://a/", index), With: carried}
			assert.RequireValue(store.Commit(t.Context(), []frontier.Change{{NewRequests: []*request.Request{req}}}))
		}
		assert.Equal(t, store.spill.file != nil, !isShared, "has a file")
		assert.Equal(t, store.overflow.residentSize <= maxResidentSize+size, true, "resident size is bounded")
		limits := frontier.LeaseRequest{MaxTotal: requestCount, DefaultHostCapacity: requestCount}
		leases := assert.RequireValue(store.Lease(t.Context(), limits)).Leases
		assert.Equal(t, []int{len(leases), store.overflow.residentSize}, []int{requestCount, 0})
		for index, lease := range leases {
			assert.Equal(t, lease.Request.URL, fmt.Sprint("http://a/", index))
			assert.Equal(t, bytes.Equal(lease.Request.With, carried), true, "carried values")
		}
		assert.NoError(t, store.Close())
	}
}
