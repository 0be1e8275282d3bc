package kernels_test

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/internal/tools/guarded"
	"github.com/lanewise/lanewise/kernels"
)

// mover is a test's random source and its memory between protected pages.
type mover struct {
	*testing.T
	*rand.Rand
	regions [3]guarded.Region
}

// eachLength runs check on every target, for lengths that end on and off the vectors' blocks.
func eachLength(t *testing.T, check func(m mover, n int)) {
	lengths := []int{0, 1, 7, 8, 64, 77, 203}
	if !testing.Short() {
		lengths = append(lengths, 15, 16, 17, 63, 65, 128, 300, 1000, 8192+70)
	}
	before, err := kernels.CurrentTarget()
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range kernels.Targets() {
		t.Run(target.String(), func(t *testing.T) {
			if err := kernels.UseTarget(target); err != nil {
				t.Fatal(err)
			}
			m := mover{T: t, Rand: rand.New(rand.NewPCG(1, 2))}
			for i := range m.regions {
				m.regions[i] = guarded.New(t, 40*slices.Max(lengths))
			}
			for _, n := range lengths {
				check(m, n)
			}
		})
	}
	if err := kernels.UseTarget(before); err != nil {
		t.Fatal(err)
	}
}

// noise returns random values that touch a protected page.
func noise[T any](m mover, region, n int) []T {
	values := guarded.Copy(m.regions[region], make([]T, n), m.IntN(4) > 0)
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), n*int(unsafe.Sizeof(*new(T))))
	for i := range raw {
		raw[i] = byte(m.Uint32())
	}
	return values
}

func (m mover) bitmap(region, n int, density float64) kernels.Bitmap {
	b := kernels.Bitmap(noise[byte](m, region, (n+7)/8))
	for i := range n {
		b.Set(i, m.Float64() < density)
	}
	return b
}

func checkMoves[T comparable](m mover, n int) {
	for _, density := range []float64{0, 0.05, 0.5, 1} {
		src, keep := noise[T](m, 0, n), m.bitmap(1, n, density)
		var kept []T
		spread := make([]T, n)
		for i := range n {
			if keep.Get(i) {
				kept, spread[i] = append(kept, src[i]), src[i]
			}
		}
		dense := noise[T](m, 2, len(kept))
		if count := kernels.Compress(dense, src, keep); count != len(kept) || !slices.Equal(dense, kept) {
			m.Fatalf("Compress of %d %T at density %v is wrong", n, src, density)
		}
		if count := kernels.Compress(src, src, keep); !slices.Equal(src[:count], kept) {
			m.Fatalf("Compress of %d %T in place is wrong", n, src)
		}
		if count := kernels.Expand(src, dense, keep); count != len(kept) || !slices.Equal(src, spread) {
			m.Fatalf("Expand of %d %T at density %v is wrong", n, src, density)
		}
	}
	for _, size := range []int32{1, 16, 17, 64, 65} {
		checkGather[T](m, n, size)
	}
}

func checkGather[T comparable](m mover, n int, size int32) {
	table, indexes, dst := noise[T](m, 0, int(size)), noise[int32](m, 1, n), noise[T](m, 2, n)
	want := make([]T, n)
	for i := range indexes {
		indexes[i] = m.Int32N(size)
		want[i] = table[indexes[i]]
	}
	if err := kernels.Gather(dst, table, indexes); err != nil || !slices.Equal(dst, want) {
		m.Fatalf("Gather of %d %T is wrong: %v", n, dst, err)
	}
	if n > 0 {
		if kernels.Gather(dst, nil, indexes) == nil {
			m.Fatal("Gather read an empty table")
		}
		for _, bad := range []int32{size, -1, -1 << 31} {
			indexes[n/2] = bad
			if err := kernels.Gather(dst, table, indexes); err == nil || !strings.Contains(err.Error(), fmt.Sprint("outside a table of ", size)) {
				m.Fatalf("Gather of index %d gave %v", bad, err)
			}
		}
	}
}

func TestGatherStaysInItsTableThoughItOverwritesItsIndexes(t *testing.T) {
	const wild = 1 << 30
	table := slices.Repeat([]int32{wild}, 100)
	lanetest.OnEachTarget(t, func(t *testing.T) {
		shared := make([]int32, 1001)
		if err := kernels.Gather(shared[1:], table, shared[:1000]); err == nil || !strings.Contains(err.Error(), fmt.Sprint(wild)) {
			t.Errorf("got error %v", err)
		}
	})
}

func TestCompressExpandGather(t *testing.T) {
	eachLength(t, func(m mover, n int) {
		checkMoves[int8](m, n)
		checkMoves[uint16](m, n)
		checkMoves[int32](m, n)
		checkMoves[uint64](m, n)
		checkMoves[struct{ lo, hi uint64 }](m, n)
	})
}

func TestMovingPointersIsRefused(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "without pointers") {
			t.Errorf("got panic %q", message)
		}
	}()
	kernels.Compress(make([]string, 8), make([]string, 8), kernels.NewBitmap(8))
}

func TestShortAndOverlappingSlicesAreRefused(t *testing.T) {
	values, bits, all := make([]int64, 4), kernels.NewBitmap(64), kernels.Bitmap{0xff, 0xff, 0xff}
	short := bits[:1] // with capacity to spare
	for i, c := range []struct {
		want string
		call func()
	}{
		{"past its end", func() { short.Count(9) }},
		{"past its end", func() { short.First(9) }},
		{"past its end", func() { short.Ones(9) }},
		{"past its end", func() { short.Fill(0, 16, true) }},
		{"past its end", func() { short.Copy(0, all, 0, 16) }},
		{"past its end", func() { all.Copy(0, short, 0, 16) }},
		{"overlaps", func() { kernels.Expand(values, values[2:], kernels.Bitmap{6}) }},
		{"overlaps", func() { kernels.ExpandBits(bits, bits, all, 8) }},
		{"overlaps", func() { _ = kernels.Gather(values[:2], values, []int32{1, 0}) }},
		{"overlaps", func() { _ = kernels.GatherBits(bits, bits, 64, []int32{1, 0}) }},
	} {
		func() {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, c.want) {
					t.Errorf("call %d: got panic %q, want %q", i, message, c.want)
				}
			}()
			c.call()
		}()
	}
	if err := kernels.Gather(values[:2], values[2:], []int32{1, 0}); err != nil {
		t.Errorf("slices that only touch: %v", err)
	}
}

func TestMoveBits(t *testing.T) {
	eachLength(t, func(m mover, n int) {
		for _, density := range []float64{0.1, 0.9, 1} {
			src, keep := m.bitmap(0, n, density), m.bitmap(1, n, density)
			dense, spread := m.bitmap(2, keep.Count(n), 0.5), kernels.NewBitmap(n)
			if kernels.CompressBits(dense, src, keep, n) != keep.Count(n) || kernels.ExpandBits(spread, dense, keep, n) != keep.Count(n) {
				m.Fatal("wrong count")
			}
			for i, row := range slices.Collect(keep.Ones(n)) {
				if dense.Get(i) != src.Get(row) {
					m.Fatalf("CompressBits of %d: bit %d is wrong", n, i)
				}
			}
			if kernels.And(src, src, keep, n); !bytes.Equal(src, spread) {
				m.Fatalf("ExpandBits of %d is wrong", n)
			}
		}
		for _, size := range []int{1, 32, 33, 100, 257, 512, 513, 2048, 2049, 4096, 4097} {
			table, indexes, dst := m.bitmap(0, size, 0.5), noise[int32](m, 1, n), m.bitmap(2, n, 0.5)
			for i := range indexes {
				indexes[i] = m.Int32N(int32(size))
			}
			err := kernels.GatherBits(dst, table, size, indexes)
			for i, index := range indexes {
				if err != nil || dst.Get(i) != table.Get(int(index)) {
					m.Fatalf("GatherBits of %d from %d: bit %d is wrong: %v", n, size, i, err)
				}
			}
			if n > 0 {
				if indexes[0] = int32(size); kernels.GatherBits(dst, table, size, indexes) == nil {
					m.Fatal("GatherBits read past its table")
				}
			}
		}
	})
}

func TestBitmapLogicAndCopies(t *testing.T) {
	eachLength(t, func(m mover, n int) {
		a, b, dst := m.bitmap(0, n, 0.5), m.bitmap(1, n, 0.5), m.bitmap(2, n, 0.5)
		check := func(name string, want func(i int) bool) {
			for i := range n {
				if dst.Get(i) != want(i) {
					m.Fatalf("%s of %d: bit %d is wrong", name, n, i)
				}
			}
		}
		kernels.Or(dst, a, b, n)
		check("Or", func(i int) bool { return a.Get(i) || b.Get(i) })
		kernels.Xor(dst, a, b, n)
		check("Xor", func(i int) bool { return a.Get(i) != b.Get(i) })
		kernels.AndNot(dst, a, b, n)
		check("AndNot", func(i int) bool { return a.Get(i) && !b.Get(i) })
		kernels.Not(dst, a, n)
		check("Not", func(i int) bool { return !a.Get(i) })
		at, from, count := m.IntN(n/4+1), m.IntN(n/4+1), 3*n/4
		within := func(i int) bool { return at <= i && i < at+count }
		dst.Copy(at, b, from, count)
		check("Copy", func(i int) bool { return within(i) && b.Get(i-at+from) || !within(i) && !a.Get(i) })
		dst.Fill(at, count, true)
		check("Fill", func(i int) bool { return within(i) || !a.Get(i) })
	})
}

func TestUnpackBits(t *testing.T) {
	eachLength(t, func(m mover, n int) {
		if n > 1000 || testing.Short() && n != 77 {
			return
		}
		for width := range 65 {
			src := noise[byte](m, 0, (n*width+7)/8)
			reversed := slices.Clone(src)
			slices.Reverse(reversed)
			lsb, msb := new(big.Int).SetBytes(reversed), new(big.Int).SetBytes(src)
			check := func(name string, err error, packed *big.Int, got func(i int) uint64) {
				for i := range n {
					at, want := i*width, uint64(0)
					if packed == msb {
						at = 8*len(src) - at - width
					}
					for bit := range width {
						want |= uint64(packed.Bit(at+bit)) << bit
					}
					if err != nil || got(i) != want {
						m.Fatalf("%s of %d at width %d: value %d is %#x, want %#x (%v)", name, n, width, i, got(i), want, err)
					}
				}
			}
			wide := noise[uint64](m, 1, n)
			check("UnpackBits64", kernels.UnpackBits64(wide, src, width), lsb, func(i int) uint64 { return wide[i] })
			check("UnpackBitsMSB64", kernels.UnpackBitsMSB64(wide, src, width), msb, func(i int) uint64 { return wide[i] })
			if narrow := noise[uint32](m, 1, n); width <= 32 {
				check("UnpackBits", kernels.UnpackBits(narrow, src, width), lsb, func(i int) uint64 { return uint64(narrow[i]) })
				check("UnpackBitsMSB", kernels.UnpackBitsMSB(narrow, src, width), msb, func(i int) uint64 { return uint64(narrow[i]) })
			}
			if len(src) > 0 && kernels.UnpackBits64(wide, src[1:], width) == nil {
				m.Fatalf("%d values of %d bits came from %d bytes", n, width, len(src)-1)
			}
		}
	})
}

func TestByteStreamSplit(t *testing.T) {
	eachLength(t, func(m mover, n int) {
		if testing.Short() && n != 203 {
			return
		}
		for _, width := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 32, 37} {
			page, want := noise[byte](m, 0, n*width), make([]byte, n*width)
			for i := range want {
				want[i] = page[i%width*n+i/width]
			}
			values, again := noise[byte](m, 1, n*width), noise[byte](m, 2, n*width)
			if err := kernels.DecodeByteStreamSplit(values, page, width); err != nil || !bytes.Equal(values, want) {
				m.Fatalf("decoding %d values of width %d is wrong: %v", n, width, err)
			}
			if err := kernels.EncodeByteStreamSplit(again, values, width); err != nil || !bytes.Equal(again, page) {
				m.Fatalf("encoding %d values of width %d is wrong: %v", n, width, err)
			}
			first := m.IntN(n/2 + 1)
			part := noise[byte](m, 1, n/2*width)
			if err := kernels.DecodeByteStreamSplitAt(part, page, width, first); err != nil || !bytes.Equal(part, want[first*width:][:len(part)]) {
				m.Fatalf("decoding from value %d of %d at width %d is wrong: %v", first, n, width, err)
			}
		}
	})
}

func TestByteStreamSplitOfStreamsThatShareACacheSet(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, c := range []struct{ width, n int }{{13, 4096}, {14, 4085}, {15, 4101}, {16, 4096}, {16, 4085}, {16, 8195}} {
			size := c.n * c.width
			values, want, got := make([]byte, size), make([]byte, size), make([]byte, size)
			for i := range values {
				values[i] = byte(r.Uint32())
				want[i%c.width*c.n+i/c.width] = values[i]
			}
			if err := kernels.EncodeByteStreamSplit(got, values, c.width); err != nil || !bytes.Equal(got, want) {
				t.Errorf("encoding %d values of width %d is wrong: %v", c.n, c.width, err)
			}
		}
	})
}

func TestByteStreamSplitRefusesBadSizes(t *testing.T) {
	page := make([]byte, 24)
	for want, err := range map[string]error{
		"cannot have 0 bytes":      kernels.DecodeByteStreamSplit(page, page, 0),
		"not a whole number":       kernels.EncodeByteStreamSplit(page, page, 5),
		"do not fit":               kernels.DecodeByteStreamSplit(page[:8], page, 4),
		"have 2 from number 5 on":  kernels.DecodeByteStreamSplitAt(page[:8], page, 4, 5),
		"dst and src overlap":      kernels.DecodeByteStreamSplit(page, page, 4),
		"src overlap":              kernels.EncodeByteStreamSplit(page[8:], page[:12], 4),
		"have 2 from number -1 on": kernels.DecodeByteStreamSplitAt(page[:8], page, 4, -1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
