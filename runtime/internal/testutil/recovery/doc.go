// Package recovery has the property test of a crawl's results: over random sequences of blocks, failures and kills, no
// run reports success after losing data, no good data is destroyed, and the outputs converge once the site is healthy.
package recovery
