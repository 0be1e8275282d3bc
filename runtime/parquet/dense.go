package parquet

import (
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/files"
	"github.com/lanewise/lanewise/kernels"
)

// dense collects values of a physical type, with no gaps for NULLs.
type dense struct {
	memory   *memory.Reservation
	physical format.Type
	width    int

	count    int
	data     []byte  // bits, values of one width, or the bytes of BYTE_ARRAYs
	offsets  []int32 // of BYTE_ARRAYs: count+1, once there are any
	borrowed []byte  // if not nil, the part of a page that stands in for data
}

func newDense(memory *memory.Reservation, l *leaf) dense {
	return dense{memory: memory, physical: l.physical, width: l.width}
}

func (d *dense) reset() {
	d.count, d.data, d.offsets, d.borrowed = 0, d.data[:0], d.offsets[:0], nil
}

func (d *dense) bytes() []byte {
	if d.borrowed != nil {
		return d.borrowed
	}
	return d.data
}

// value returns the bytes of a value that is not a BOOLEAN.
func (d *dense) value(i int) []byte {
	if d.width > 0 {
		return d.bytes()[i*d.width:][:d.width]
	}
	return d.data[d.offsets[i]:d.offsets[i+1]]
}

// own copies what was borrowed from a page, before that page goes.
func (d *dense) own() error {
	if d.borrowed == nil {
		return nil
	}
	if err := files.Resize(d.memory, &d.data, len(d.borrowed)); err != nil {
		return err
	}
	copy(d.data, d.borrowed)
	d.borrowed = nil
	return nil
}

// appendFixed appends whole values from a page, without a copy if it can.
func (d *dense) appendFixed(values []byte) error {
	alignment := min(d.width&-d.width, 8)
	if d.count == 0 && uintptr(unsafe.Pointer(unsafe.SliceData(values)))%uintptr(alignment) == 0 {
		d.borrowed, d.count = values[:len(values):len(values)], len(values)/d.width
		return nil
	}
	dst, err := d.extendFixed(len(values) / d.width)
	copy(dst, values)
	return err
}

// extendFixed adds n values of one width and returns their bytes to be filled.
func (d *dense) extendFixed(n int) ([]byte, error) {
	if err := d.own(); err != nil {
		return nil, err
	}
	start := len(d.data)
	if err := files.Resize(d.memory, &d.data, files.Product(d.count+n, d.width)); err != nil {
		return nil, err
	}
	d.count += n
	return d.data[start:], nil
}

// extendBits adds n BOOLEANs and returns the bitmap and their place in it.
func (d *dense) extendBits(n int) (kernels.Bitmap, int, error) {
	d.count += n
	err := files.Resize(d.memory, &d.data, bitmapBytes(d.count))
	return d.data, d.count - n, err
}

// extendOffsets adds n BYTE_ARRAYs and returns their ends, to be set as their bytes are added.
func (d *dense) extendOffsets(n int) ([]int32, error) {
	d.count += n
	if err := files.Resize(d.memory, &d.offsets, d.count+1); err != nil {
		return nil, err
	}
	d.offsets[0] = 0
	return d.offsets[d.count-n+1:], nil
}

// extendData adds n bytes for BYTE_ARRAYs and returns them to be filled.
func (d *dense) extendData(n int) ([]byte, error) {
	start := len(d.data)
	if err := files.Resize(d.memory, &d.data, start+n); err != nil {
		return nil, err
	}
	return d.data[start:], nil
}

// stringOffsets returns the offsets of either kind of byte array.
func (d *dense) stringOffsets() ([]int32, error) {
	if err := files.Resize(d.memory, &d.offsets, d.count+1); err != nil {
		return nil, err
	}
	d.offsets[0] = 0
	if d.width > 0 {
		stock.ProgressionInt32(d.offsets, 0, int32(d.width))
	}
	return d.offsets, nil
}

// appendCoded appends the entries of a dictionary that codes name. The codes must be in range.
func (d *dense) appendCoded(dictionary *dense, codes []uint32) error {
	switch d.physical {
	case format.Boolean:
		dst, at, err := d.extendBits(len(codes))
		for i := 0; err == nil && i < len(codes); i++ {
			dst.Set(at+i, kernels.Bitmap(dictionary.data).Get(int(codes[i])))
		}
		return err
	case format.ByteArray:
		ends, err := d.extendOffsets(len(codes))
		for i := 0; err == nil && i < len(codes); i++ {
			var dst []byte
			value := dictionary.value(int(codes[i]))
			dst, err = d.extendData(len(value))
			copy(dst, value)
			ends[i] = int32(len(d.data))
		}
		return err
	}
	dst, err := d.extendFixed(len(codes))
	for i := 0; err == nil && i < len(codes); i++ {
		copy(dst[i*d.width:], dictionary.value(int(codes[i])))
	}
	return err
}
