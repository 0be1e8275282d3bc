// Package orc times the ORC reader beside Apache ORC's C++ reader, each on one thread.
// LANEWISE_BENCH_PYTHON names a Python that has pyarrow and numpy.
package orc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lanewise/lanewise/bench/dataset"
	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/bench/python"
	"github.com/lanewise/lanewise/runtime/orc"
)

var codecs = []string{"uncompressed", "snappy", "zstd", "zlib"}

// BenchmarkFlat reads the seven columns of TPC-H Q1, four of them DECIMALs.
func BenchmarkFlat(b *testing.B) {
	compare(b, "flat", "l_quantity", "l_extendedprice", "l_discount", "l_tax", "l_returnflag", "l_linestatus", "l_shipdate")
}

// BenchmarkKeysAndText reads integers, and strings that have no dictionary.
func BenchmarkKeysAndText(b *testing.B) {
	compare(b, "flat", "l_orderkey", "l_partkey", "l_suppkey", "l_linenumber", "l_comment")
}

// BenchmarkNested reads a million rows of a list, a map and a struct.
func BenchmarkNested(b *testing.B) { compare(b, "nested", "xs", "m", "s") }

func compare(b *testing.B, table string, columns ...string) {
	for _, codec := range codecs {
		b.Run(codec, func(b *testing.B) {
			path := file(b, table, codec)
			decoded := read(b, path, columns) // which also warms it up, as the peer does
			for target := range harness.OnTargets(b) {
				b.Run(target.String(), func(b *testing.B) {
					for b.Loop() {
						read(b, path, columns)
					}
				})
			}
			b.Run(harness.Limit, harness.ReadLimit(decoded))
			b.Run("pyarrow", func(b *testing.B) {
				nanos, err := strconv.ParseFloat(peer(b, append([]string{"read", path, strconv.Itoa(b.N)}, columns...)...), 64)
				harness.Check(b, err)
				b.ReportMetric(nanos/float64(b.N), "ns/op")
			})
		})
	}
}

// file writes a table beside the other benchmark data, unless it is there.
func file(b *testing.B, table, codec string) string {
	lineitem := dataset.Lineitem(b, dataset.Decimal)
	path := filepath.Join(filepath.Dir(lineitem), table+"-"+codec+".orc")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	unfinished := path + ".tmp"
	if table == "flat" {
		peer(b, table, lineitem, unfinished, codec)
	} else {
		peer(b, table, unfinished, codec)
	}
	harness.Check(b, os.Rename(unfinished, path))
	return path
}

var findPeer = sync.OnceValue(func() error { return python.CanImport("numpy", "pyarrow.orc", "pyarrow.parquet") })

// peer runs peer.py, or skips the benchmark if it cannot.
func peer(b *testing.B, args ...string) string {
	if err := findPeer(); err != nil {
		b.Skip("pyarrow is left out:", err)
	}
	command := exec.CommandContext(b.Context(), python.Interpreter(), append([]string{"peer.py"}, args...)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	harness.Check(b, err)
	return strings.TrimSpace(string(out))
}

// read opens a file and decodes some of its columns into batches.
func read(b *testing.B, path string, columns []string) (decodedBytes int) {
	source, err := orc.Open(path)
	harness.Check(b, err)
	defer source.Close()
	decodedBytes, err = dataset.Read(source, columns)
	harness.Check(b, err)
	return decodedBytes
}
