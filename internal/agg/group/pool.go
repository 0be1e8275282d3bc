package group

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"unsafe"

	"github.com/lanewise/lanewise/internal/agg/budget"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/runtime/batch"
)

// pool numbers distinct strings from 1.
type pool struct {
	memory *budget.Budget
	index  index
	prints []int64 // by number
	ends   []int   // by number, in data
	data   []byte

	rowPrints []int64
	hashes    []uint64
	touched   uint64 // as in Table
}

// longestWhole is the length of the longest string that its print holds whole.
const longestWhole = 7

var stringSeed = maphash.MakeSeed()

// printOf returns the length and the bytes of a short string, or a negative hash of a longer one.
func printOf(data []byte, start, end int32) int64 {
	length := uint(end - start)
	switch {
	case length > longestWhole:
		return int64(maphash.Bytes(stringSeed, data[start:end]) | 1<<63)
	case len(data)-int(start) >= 8:
		return int64(binary.LittleEndian.Uint64(data[start:])&(1<<(8*length)-1) | uint64(length)<<56)
	}
	whole := [8]byte{longestWhole: byte(length)}
	copy(whole[:], data[start:end])
	return int64(binary.LittleEndian.Uint64(whole[:]))
}

func (p *pool) reset() {
	p.index.slots, p.prints, p.ends, p.data = p.index.slots[:0], p.prints[:0], p.ends[:0], p.data[:0]
}

func (p *pool) bytes(number int32) []byte { return p.data[p.ends[number-1]:p.ends[number]] }

// number gives the numbers of the strings at rows of c's own buffers.
func (p *pool) number(numbers []int32, c *batch.Column, rows []int32) error {
	if err := p.makeRoom(len(rows)); err != nil {
		return err
	}
	p.rowPrints = budget.Scratch(p.rowPrints, len(rows))
	prints, data, offsets := p.rowPrints, c.Data, c.Offsets
	for i, row := range rows {
		prints[i] = printOf(data, offsets[row], offsets[row+1])
	}
	p.index.candidates(numbers, p.hash(prints))
	dropUnequal(numbers, p.prints, prints)
	if len(p.index.slots) > cachedSlots && len(p.data) > 0 {
		p.touch(numbers)
	}
	for i, row := range rows {
		if numbers[i] != 0 && prints[i] >= 0 {
			continue
		}
		value := data[offsets[row]:offsets[row+1]]
		if numbers[i] != 0 && bytes.Equal(p.bytes(numbers[i]), value) {
			continue
		}
		var err error
		if numbers[i], err = p.findOrAdd(value, prints[i], p.hashes[i]); err != nil {
			return err
		}
	}
	return nil
}

// touch loads the last byte of each string.
func (p *pool) touch(numbers []int32) {
	var sum uint64
	for _, number := range numbers {
		sum += uint64(p.data[max(p.ends[number]-1, 0)])
	}
	p.touched += sum
}

func (p *pool) hash(prints []int64) []uint64 {
	p.hashes = budget.Scratch(p.hashes, len(prints))
	hashFirstWord.Call(len(prints), lane.Data(p.hashes), lane.Data(prints), unsafe.Pointer(&seed))
	return p.hashes
}

func (p *pool) findOrAdd(value []byte, print int64, hash uint64) (int32, error) {
	at, tag := p.index.home(hash)
	for ; ; at++ {
		var number int32
		if at, number = p.index.next(at, tag); number == 0 {
			break
		}
		if p.prints[number] == print && (print >= 0 || bytes.Equal(p.bytes(number), value)) {
			return number, nil
		}
	}
	if err := budget.Reserve(p.memory, &p.data, len(p.data)+len(value)); err != nil {
		return 0, err
	}
	number := int32(len(p.prints))
	p.index.slots[at] = tag | uint32(number)
	p.data = append(p.data, value...)
	p.prints, p.ends = append(p.prints, print), append(p.ends, len(p.data))
	return number, nil
}

// makeRoom prepares for n more strings, but for their bytes.
func (p *pool) makeRoom(n int) error {
	count := max(len(p.prints), 1)
	if count+n > maxGroups {
		return ErrTooMany
	}
	if err := budget.Reserve(p.memory, &p.prints, count+n); err != nil {
		return err
	}
	if err := budget.Reserve(p.memory, &p.ends, count+n); err != nil {
		return err
	}
	p.prints, p.ends = p.prints[:count], p.ends[:count]
	if p.index.holds(count + n) {
		return nil
	}
	if err := p.index.reset(p.memory, count+n); err != nil {
		return err
	}
	const chunk = 1024
	for first := 1; first < count; first += chunk {
		p.touched += p.index.addAll(p.hash(p.prints[first:min(first+chunk, count)]), first)
	}
	return nil
}
