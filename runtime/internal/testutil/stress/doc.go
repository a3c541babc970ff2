// Package stress has only tests. They run crawler processes against faulty local servers and with
// scarce resources, under limits on memory and time. They are small by default; `make stress` runs them
// with -full. They need Linux.
package stress
