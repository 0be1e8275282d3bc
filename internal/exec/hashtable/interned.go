package hashtable

import (
	"bytes"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// internedKey is a key of a type that varies in size. Its word is the number that a pool gives
// to its bytes, or 0 for NULL.
type internedKey struct {
	table *Table
	word  *word
	pool  pool

	foreseen     Foresight // of the next column
	fingerprints []int64

	entries    *batch.Column // the last dictionary
	known      []int32       // the numbers of those of its entries that rows have used
	translated []int32       // likewise, for the rows in hand

	nested  keys.Encoder
	encoded *column.Builder // of nested values; nil for strings
	wanted  kernels.Bitmap
	rows    []int32
	numbers []int32
	counter column.Counter
}

func newInternedKey(table *Table, t typesys.Type) *internedKey {
	k := &internedKey{table: table, word: table.newWord(), pool: pool{reservation: table.reservation}}
	if t.IsNested() {
		k.encoded = column.NewBuilder(typesys.Of(typesys.Binary))
	}
	return k
}

func (k *internedKey) reset() {
	k.pool.reset()
	k.entries, k.foreseen = nil, Foresight{}
	memory.Trim(k.pool.reservation, &k.known)
}

func (k *internedKey) view(table *Table, own map[*word]*word) key {
	v := &internedKey{table: table, word: own[k.word]}
	v.pool = pool{reservation: table.reservation, frozen: true, index: k.pool.index, fingerprints: k.pool.fingerprints, texts: k.pool.texts}
	if k.encoded != nil {
		v.encoded = column.NewBuilder(k.encoded.Type())
	}
	return v
}

func (k *internedKey) load(c *batch.Column, keep kernels.Bitmap) error {
	defer func() { k.foreseen = Foresight{} }()
	n := c.Len
	k.word.rows = memory.Scratch(k.word.rows, n)
	words := k.word.rows
	switch c.Encoding {
	case batch.Dictionary:
		return k.loadDictionary(c, keep)
	case batch.Constant:
		clear(words)
		if c.IsNull(0) {
			return nil
		}
		k.rows = append(k.rows[:0], 0)
		if err := k.intern(c); err != nil {
			return err
		}
		for row := range words {
			words[row] = int64(k.numbers[0])
		}
		return nil
	}
	if wanted := k.wantedRows(c, keep); wanted != nil {
		k.rows = column.Indexes(k.rows, wanted, n)
	} else {
		k.rows = append(k.rows[:0], k.counter.First(n)...)
	}
	const rowsPerWanted = 3 // past this, hashing the wanted rows one by one beats hashing all on vectors
	if k.foreseen.Fingerprints == nil && k.encoded == nil && n <= rowsPerWanted*len(k.rows) {
		k.fingerprints = memory.Scratch(k.fingerprints, n)
		keys.Fingerprints(k.fingerprints, seed, c)
		k.foreseen.Fingerprints = k.fingerprints
	}
	if err := k.intern(c); err != nil {
		return err
	}
	if len(k.rows) == n {
		stock.WidenTo64Int32(words, k.numbers, 0)
		return nil
	}
	clear(words)
	for i, row := range k.rows {
		words[row] = int64(k.numbers[i])
	}
	return nil
}

// wantedRows returns the rows that are kept and not NULL, or nil for all.
func (k *internedKey) wantedRows(c *batch.Column, keep kernels.Bitmap) kernels.Bitmap {
	switch {
	case c.Validity == nil:
		return keep
	case keep == nil:
		return c.Validity
	}
	k.wanted = memory.Scratch(k.wanted, (c.Len+7)/8)
	kernels.And(k.wanted, c.Validity, keep, c.Len)
	return k.wanted
}

func (k *internedKey) loadDictionary(c *batch.Column, keep kernels.Bitmap) error {
	if c.Entries != k.entries {
		if err := memory.Zeroed(k.pool.reservation, &k.known, c.Entries.Len); err != nil {
			return err
		}
		k.entries = c.Entries
	}
	codes := batch.Values[int32](c)[:c.Len]
	k.translated = memory.Scratch(k.translated, c.Len)
	if err := kernels.Gather(k.translated, k.known, codes); err != nil {
		return err
	}
	wanted := k.wantedRows(c, keep)
	if least, anyWanted := kernels.Min(k.translated, wanted); anyWanted && least == 0 {
		if err := k.internEntries(codes, wanted); err != nil {
			return err
		}
	}
	if c.Validity != nil {
		Discard(k.translated, c.Validity)
	}
	stock.WidenTo64Int32(k.word.rows, k.translated, 0)
	return nil
}

// internEntries numbers the entries that the wanted rows are the first to use, and translates the codes again.
func (k *internedKey) internEntries(codes []int32, wanted kernels.Bitmap) error {
	const pending = -1
	unknown := memory.Scratch(k.rows, len(codes))
	unknown = unknown[:stock.ListZeros(unknown, k.translated)]
	k.rows = unknown[:0] // never overtakes the rows that are left
	for _, row := range unknown {
		if code := codes[row]; k.known[code] == 0 && (wanted == nil || wanted.Get(int(row))) {
			k.known[code], k.rows = pending, append(k.rows, code)
		}
	}
	if err := k.intern(k.entries); err != nil {
		return err
	}
	for i, code := range k.rows {
		k.known[code] = k.numbers[i]
	}
	return kernels.Gather(k.translated, k.known, codes)
}

// intern sets numbers for the values at rows of c's own buffers.
func (k *internedKey) intern(c *batch.Column) error {
	rows := k.rows
	k.numbers = memory.Scratch(k.numbers, len(rows))
	if len(rows) == 0 {
		return nil
	}
	if k.encoded != nil {
		k.encoded.Reset()
		for _, row := range rows {
			k.encoded.AppendBytes(k.nested.Encode(c, int(row)))
		}
		if err := k.encoded.Err(); err != nil {
			return err
		}
		c, rows = k.encoded.Column(), k.counter.First(len(rows))
	}
	expected := 0
	if len(k.table.keys) == 1 {
		expected = k.table.expected
	}
	return k.pool.number(k.numbers, c, rows, k.foreseen, expected)
}

func (k *internedKey) appendTo(out *column.Builder, groups []int32) {
	if k.encoded == nil {
		k.appendStrings(out, groups)
		return
	}
	for _, group := range groups {
		if number := int32(k.word.stored[group]); number == 0 {
			out.AppendNulls(1)
		} else {
			keys.Decode(out, k.pool.bytes(number))
		}
	}
}

func (k *internedKey) appendStrings(out *column.Builder, groups []int32) {
	numbers, first := k.word.stored, out.Len()
	var size int64
	for _, group := range groups {
		if number := int32(numbers[group]); number != 0 {
			size += int64(len(k.pool.bytes(number)))
		}
	}
	data, at, ends := out.ExtendStrings(len(groups), size)
	if ends == nil {
		return
	}
	for i, group := range groups {
		if number := int32(numbers[group]); number == 0 {
			out.SetNull(first + i)
		} else {
			value := k.pool.bytes(number)
			column.MoveString(data[at:], value)
			at += len(value)
		}
		ends[i] = int32(at)
	}
}

func (k *internedKey) eachSharedWord(first int32, scratch []int64, visit func([]int64)) {
	for i, number := range k.word.stored[first:][:len(scratch)] {
		scratch[i] = sharedNull
		if number != 0 {
			scratch[i] = k.pool.fingerprints[number]
		}
	}
	visit(scratch)
}

func (k *internedKey) markUnequal(differs []bool, pairs []Move, other key) {
	o := other.(*internedKey)
	for i, pair := range pairs {
		ours, theirs := int32(k.word.stored[pair.From]), int32(o.word.stored[pair.To])
		switch {
		case ours == 0 || theirs == 0:
			differs[i] = differs[i] || ours != theirs
		case k.pool.fingerprints[ours] != o.pool.fingerprints[theirs]:
			differs[i] = true
		case k.pool.fingerprints[ours] < 0 && !bytes.Equal(k.pool.bytes(ours), o.pool.bytes(theirs)):
			differs[i] = true
		}
	}
}
