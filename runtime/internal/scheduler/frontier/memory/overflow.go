package memory

import "github.com/spidergen/spidergen/runtime/internal/request"

// Without a journal, a waiting request goes to the temporary file if the large ones in memory have reached
// maxResidentSize, or if it is a seed beyond the usual size of the frontier.
const (
	maxResidentSize  = 64 << 20
	minLargeSize     = 2 << 10
	maxResidentSeeds = 60_000
)

// overflow tracks the waiting requests that are large or not in memory.
type overflow struct {
	residentSize  int
	residentSizes map[Ref]int
	offsets       map[Ref]int64 // in the temporary file
	lastCarried   []byte        // of the previous resident request
}

// storeRequest returns r, or nil if it has moved r to the temporary file.
func (s *Store) storeRequest(ref Ref, r *request.Request) *request.Request {
	o := &s.overflow
	size := r.EstimateSize()
	if len(r.With) > 0 && len(o.lastCarried) > 0 && &r.With[0] == &o.lastCarried[0] {
		size -= len(r.With) // the links of a page share their carried values
	}
	isLarge := size >= minLargeSize
	if isLarge && o.residentSize >= maxResidentSize || r.Kind == request.KindStart && s.queue.size >= maxResidentSeeds {
		o.offsets[ref] = s.spill.add(r.AppendEncoded(nil))
		return nil
	}
	if isLarge {
		o.residentSize += size
		o.residentSizes[ref], o.lastCarried = size, r.With
	}
	return r
}

// loadRequest returns the request of an entry that has left the queue.
func (s *Store) loadRequest(e entry) (*request.Request, error) {
	o := &s.overflow
	switch {
	case s.journal != nil:
		return s.journal.LoadRequest(e.ref)
	case e.request != nil:
		if o.residentSize > 0 {
			o.residentSize -= o.residentSizes[e.ref]
			delete(o.residentSizes, e.ref)
		}
		return e.request, nil
	}
	data, err := s.spill.load(o.offsets[e.ref])
	delete(o.offsets, e.ref)
	if err != nil {
		return nil, err
	}
	return request.Decode(data)
}
