package sim

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// stream returns the random numbers for one purpose. Each has its own, so that a change of settings or a new fault
// shifts no other draw.
func stream(seed uint64, run int, purpose string) *rand.Rand {
	name := fnv.New64a()
	name.Write([]byte(purpose))
	// A first generator spreads neighbouring seeds and run numbers over all of the state.
	mixer := rand.NewPCG(seed^name.Sum64(), uint64(run))
	mixer.Uint64()
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// within draws a time from 0 up to, but not including, d.
func within(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Float64() * float64(d))
}

// highestOf turns one uniform number into the highest of n. A quantile of that is the slowest of n.
func highestOf(uniform, n float64) float64 {
	if n <= 1 {
		return uniform
	}
	return min(math.Exp(math.Log(uniform)/n), 1-1e-15)
}

// mostSuccesses returns, at the quantile q, the most successes in any of so many sets of n tries.
func mostSuccesses(sets, n int, chance, q float64) float64 {
	if chance >= 1 {
		return float64(n)
	}
	if rarer := min(chance, 1-chance); float64(n)*rarer > 12 {
		// With so many, the normal curve is close, and summing terms is slow.
		mean, z := float64(n)*chance, distuv.UnitNormal.Quantile(highestOf(q, float64(sets)))
		return min(max(math.Round(mean+math.Sqrt(mean*(1-chance))*z), 0), float64(n))
	}
	if chance > 0.5 {
		// Count down from n, where the terms do not underflow. below is the chance of fewer than k in one set.
		k, term, odds := n, power(chance, n), (1-chance)/chance
		for below := 1 - term; k > 0 && below > 0 && power(below, sets) > q; below -= term {
			term *= odds * float64(k) / float64(n-k+1)
			k--
		}
		return float64(k)
	}
	k, term, odds := 0, power(1-chance, n), chance/(1-chance)
	for atMost := term; k < n && power(atMost, sets) < q; atMost += term {
		term *= odds * float64(n-k) / float64(k+1)
		k++
	}
	return float64(k)
}

// power is several times quicker than math.Pow for the small exponents that occur here.
func power(base float64, exponent int) float64 {
	result := 1.0
	for ; exponent > 0; base, exponent = base*base, exponent/2 {
		if exponent%2 == 1 {
			result *= base
		}
	}
	return result
}
