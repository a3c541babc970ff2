// Package library tests the generated packages as a Go program uses them. It is separate from package
// golden, whose tests must compile even if the generated code does not.
package library
