// Package model holds what is simulated, as plain values: the job graph, the cluster, Flink's settings, the faults
// and the units that they are measured in. Times are [time.Duration] values, counted from the start of a run.
package model

import (
	"math"
	"time"
)

// Never is a time that no run reaches. Sums of a few such times do not overflow.
const Never time.Duration = math.MaxInt64 / 8

// Bytes is an amount of data. It is fractional because data flows as a fluid.
type Bytes float64

// Sizes are powers of 1024, as in Flink.
const (
	KB Bytes = 1 << (10 * (iota + 1))
	MB
	GB
	TB
)

// Records is a number of records or state entries, fractional for the same reason.
type Records float64

// Rate is records a second.
type Rate float64

// Bandwidth is bytes a second.
type Bandwidth float64

// Seconds converts to a duration, rounding up and saturating at [Never].
func Seconds(s float64) time.Duration {
	if !(s < float64(Never)/1e9) {
		return Never
	}
	if s <= 0 {
		return 0
	}
	return time.Duration(math.Ceil(s * 1e9))
}

// Over returns the records that pass in d.
func (r Rate) Over(d time.Duration) Records { return Records(float64(r) * float64(d) / 1e9) }

// TimeFor returns how long n records take, which is [Never] at a rate of zero.
func (r Rate) TimeFor(n Records) time.Duration {
	if n <= 0 {
		return 0
	}
	return Seconds(float64(n) / float64(r))
}

// Over returns the bytes that pass in d.
func (b Bandwidth) Over(d time.Duration) Bytes { return Bytes(float64(b) * float64(d) / 1e9) }

// TimeFor returns how long n bytes take, which is [Never] at a bandwidth of zero.
func (b Bandwidth) TimeFor(n Bytes) time.Duration { return Rate(b).TimeFor(Records(n)) }

// Times returns the size of n records of this size.
func (b Bytes) Times(n Records) Bytes { return b * Bytes(n) }

// Holds returns how many records of the given size fit in b.
func (b Bytes) Holds(size Bytes) Records { return Records(b / size) }
