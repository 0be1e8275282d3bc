package function_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/runtime/batch"
)

// BenchmarkUnfused times expressions on the stock kernels, over one batch.
func BenchmarkUnfused(b *testing.B) {
	const rows = 2048
	r := rand.New(rand.NewPCG(1, 1))
	column := func(typ string, below int, format string) *batch.Column {
		values := make([]string, rows)
		for i := range values {
			values[i] = fmt.Sprintf(format, 1+r.IntN(below))
		}
		return columnOf(b, typ, values...)
	}
	tab := table{
		column("DECIMAL(15,2)", 1e7, "%de-2"), column("DECIMAL(15,2)", 10, "%de-2"), column("DOUBLE", 1e7, "%de-2"),
		column("DOUBLE", 10, "%de-2"), column("INT", 3000, "%d"), column("DECIMAL(38,18)", 1e9, "%de-4"), column("STRING", 50, "word%d"),
		column("BIGINT", 1e6, "%d"),
	}
	for _, c := range [][2]string{
		{"filter", "e >= 1000 AND e < 1365 AND d BETWEEN 0.05 AND 0.07 AND c < 24"},
		{"decimal filter", "e >= 1000 AND e < 1365 AND b BETWEEN 0.05 AND 0.07 AND a < 24"},
		{"decimal product", "a * b"},
		{"decimal products", "a * (1 - b) * (1 + b)"},
		{"decimal quotient", "a / b"},
		{"decimal round", "round(a * b, 2)"},
		{"decimal to double", "CAST(a AS DOUBLE)"},
		{"wide product", "f * f"},
		{"wide quotient", "f / a"},
		{"wide to double", "CAST(f AS DOUBLE)"},
		{"integer products", "h * h + e * e"},
		{"remainder", "e % 7"},
		{"round", "round(c, 1)"},
		{"exp", "exp(d)"},
		{"ln", "ln(c)"},
		{"pow", "pow(c, d)"},
		{"in", "e IN (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233)"},
		{"case", "CASE WHEN c < 1000 THEN c * 0.003 ELSE 3 END"},
		{"case of strings", "CASE WHEN e < 1500 THEN g ELSE 'other' END"},
		{"string equality", "g = 'word17'"},
		{"string in", "g IN ('word17', 'word3', 'word40')"},
	} {
		e, _, err := tab.bind(c[1])
		if err != nil {
			b.Fatal(err)
		}
		p, err := compile(e)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(c[0], func(b *testing.B) { tab.time(b, p, false) })
		if p.HasChecksToProve() {
			b.Run(c[0]+" in known ranges", func(b *testing.B) { tab.time(b, p, true) })
		}
	}
}

func (tab table) time(b *testing.B, p *program.Program, knowsRanges bool) {
	runner, err := p.NewRunner(nil, program.Mode{})
	if err != nil {
		b.Fatal(err)
	}
	if knowsRanges {
		runner.Foresee(tab.magnitude)
	}
	in := &batch.Batch{Len: tab[0].Len, Columns: tab}
	for b.Loop() {
		if err := runner.Run(in); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*in.Len), "ns/row")
}
