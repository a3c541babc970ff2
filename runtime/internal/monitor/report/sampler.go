package report

// sampler keeps evenly spaced elements of a sequence of unknown length. Whenever it is full, it drops
// every second element and doubles its stride.
type sampler[T any] struct {
	elements   []T
	seenCount  int64
	strideLog2 int
}

// addElement counts one element, and calls createElement only if it keeps it. maxCount must be even.
func (s *sampler[T]) addElement(maxCount int, createElement func() T) {
	index := s.seenCount
	s.seenCount++
	if index%(1<<s.strideLog2) != 0 {
		return
	}
	if len(s.elements) == maxCount {
		for i := range maxCount / 2 {
			s.elements[i] = s.elements[2*i]
		}
		s.elements = s.elements[:maxCount/2]
		s.strideLog2++
	}
	s.elements = append(s.elements, createElement())
}
