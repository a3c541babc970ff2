package request

// EstimateSize returns the number of bytes in the fields of r that can be large.
func (r *Request) EstimateSize() int {
	size := len(r.URL) + len(r.Body) + len(r.With) + len(r.TaskRow)
	for _, pairs := range [...][]Pair{r.Headers, r.Cookies} {
		for _, pair := range pairs {
			size += len(pair.Value)
		}
	}
	return size
}
