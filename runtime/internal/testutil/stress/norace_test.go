//go:build linux && !race

package stress

const memoryLimitFactor = 1
