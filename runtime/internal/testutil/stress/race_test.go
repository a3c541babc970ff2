//go:build linux && race

package stress

// The race detector's shadow memory is several times the size of the program's memory.
const memoryLimitFactor = 10
