package program

import (
	"math"
	"sync"

	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/typesys"
)

// rule gives the magnitude of a step's first result from those of two of its inputs, a and b.
type rule struct {
	result func(a, b float64) float64
	first  int // the position of a among the inputs, which b follows
	column int // the one whose magnitude is a, if the step has no inputs

	// unchecked, if not nil, gives what the step's kernel does whenever suffices holds.
	unchecked *lane.Kernel
	suffices  func(a, b, result float64) bool
}

func ofFirst(a, _ float64) float64    { return a }
func ofSum(a, b float64) float64      { return a + b }
func ofProduct(a, b float64) float64  { return a * b }
func ofQuotient(a, _ float64) float64 { return a + 1 }

// copying is the rule of a step that changes only the form or the sign of its first input.
var copying = &rule{result: ofFirst}

// ruleOfInput returns that of a step that reads a column of the batch, or nil if it has no magnitude.
func ruleOfInput(index int, t typesys.Type) *rule {
	if !t.IsInteger() && t.Kind != typesys.Decimal {
		return nil
	}
	return &rule{result: ofFirst, column: index}
}

func resultFits(bits int) func(_, _, result float64) bool {
	limit := math.Ldexp(1, bits-1)
	return func(_, _, result float64) bool { return result < limit }
}

func operandsFitHalves(a, b, _ float64) bool { return max(a, b) < 1<<31 }

// isWithinLimit reports whether x cannot exceed a constant limit. The margin allows for the limit's rounding to a float.
func isWithinLimit(_, limit, x float64) bool { return x*roundingMargin < limit }

var rulesOfKernels = sync.OnceValue(func() map[*lane.Kernel]*rule {
	adding, multiplying := &rule{result: ofSum}, &rule{result: ofProduct}
	selecting := &rule{result: math.Max, first: 1}
	rules := map[*lane.Kernel]*rule{
		stock.WidenDecimal: copying, stock.NarrowDecimal: copying, stock.NegateInt128: copying, stock.AbsInt128: copying,
		stock.AddUnchecked: adding, stock.SubUnchecked: adding, stock.AddInt128: adding, stock.SubInt128: adding,
		stock.MulUnchecked: multiplying, stock.MulHalves: multiplying,
		stock.DivRounded: {result: ofQuotient}, stock.DropDigits: {result: ofQuotient},
		stock.SelectInt128: selecting,

		stock.MulSmallToInt128: {result: ofProduct, unchecked: stock.MulHalvesToInt128, suffices: operandsFitHalves},
		stock.MulToInt128:      {result: ofProduct, unchecked: stock.MulWordToInt128, suffices: resultFits(64)},
		stock.MulModest:        {result: ofProduct, unchecked: stock.MulWordInt128, suffices: resultFits(64)},
		stock.MulInt128:        {result: ofProduct, unchecked: stock.MulWordInt128, suffices: resultFits(64)},
		stock.ExceedsInt64:     {result: ofFirst, unchecked: stock.NeverExceedsInt64, suffices: isWithinLimit},
		stock.ExceedsInt128:    {result: ofFirst, unchecked: stock.NeverExceedsInt128, suffices: isWithinLimit},
	}
	integers := map[stock.Type]int{stock.Int8: 8, stock.Int16: 16, stock.Int32: 32, stock.Int64: 64}
	for t, bits := range integers {
		fits := resultFits(bits)
		rules[stock.AddFor(t)] = &rule{result: ofSum, unchecked: stock.AddSmallFor(t), suffices: fits}
		rules[stock.SubFor(t)] = &rule{result: ofSum, unchecked: stock.SubSmallFor(t), suffices: fits}
		rules[stock.MulFor(t)] = &rule{result: ofProduct, unchecked: stock.MulSmallFor(t), suffices: fits}
		rules[stock.DivFor(t)], rules[stock.NegateFor(t)], rules[stock.AbsFor(t)] = copying, copying, copying
		rules[stock.RemFor(t)] = &rule{result: math.Min}
		rules[stock.SelectFor(t)] = selecting
		for to := range integers {
			if to != t {
				rules[stock.CastFor(t, to)] = copying
			}
		}
	}
	return rules
})
