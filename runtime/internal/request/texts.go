package request

import "strings"

// MapTexts returns a copy of r with transform applied to each text that may come from a site or a param. Hosts stay as
// they are, because they name the queues.
func (r *Request) MapTexts(transform func(string) string) *Request {
	mapped := new(*r)
	for _, url := range []*string{&mapped.URL, &mapped.FilterURL, &mapped.Referer, &mapped.Proxy} {
		*url = mapURL(*url, transform)
	}
	for _, data := range []*[]byte{&mapped.Body, &mapped.With} {
		if len(*data) > 0 {
			*data = []byte(transform(string(*data)))
		}
	}
	for _, pairs := range []*[]Pair{&mapped.Headers, &mapped.Cookies} {
		original := *pairs
		*pairs = nil
		for _, pair := range original {
			*pairs = append(*pairs, Pair{pair.Name, transform(pair.Value)})
		}
	}
	return mapped
}

func mapURL(url string, transform func(string) string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	end := strings.IndexAny(rest+"/", "/?#")
	hostStart := strings.LastIndexByte(rest[:end], '@') + 1
	return scheme + "://" + transform(rest[:hostStart]) + rest[hostStart:end] + transform(rest[end:])
}
