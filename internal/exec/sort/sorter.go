// Package sort orders the rows of a rowstore.Store, and has the operators ORDER BY and top-N.
//
// The keys become a string of bits that orders as they do, without the bits that all rows share.
// A row is one word: as many of those bits as fit, above the row's ID. Words are radix sorted, and
// only rows that tie go on to a pass over the next bits. IDs ascend, so the sort is stable.
//
// For ORDER BY year DESC, price over four rows, with years from 2020 to 2021 and prices from 10 to 13:
//
//	ID  year  price  word: 2021-year, price-10, ID
//	0   2020  13     1 11 00
//	1   2021  12     0 10 01
//	2   2020  10     1 00 10
//	3   2021  12     0 10 11
//
// The sorted words give the IDs 1, 3, 2, 0.
//
// A thread that runs out of memory sorts its rows and writes them out as a run. The runs are merged as they are read.
package sort

import (
	"math/bits"
	"slices"

	"github.com/lanewise/lanewise/internal/exec/rowstore"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
)

const (
	// blockRows is how many rows have their keys read at a time.
	blockRows = 1024
	// digitBits bounds a radix step's buckets, so that their write positions stay in the cache.
	digitBits = 11
)

// Boundary says how a sorted row differs from the one before.
type Boundary uint8

// The boundaries.
const (
	Peer         Boundary = iota // not at all
	NewPeers                     // in a key that is not the partition's
	NewPartition                 // in the partition's keys, or it is the first row
)

// Order says what a Sorter is to do.
type Order struct {
	Keys []Key
	// Limit is how many of the first rows are needed. The rest may be left out.
	Limit int
	// Boundaries asks for them. So many PartitionKeys, the first of the keys, then make the partitions.
	Boundaries    bool
	PartitionKeys int
	// IgnoresPeers lets the boundary of a Peer be NewPeers.
	IgnoresPeers bool
}

// Sorter orders the rows of a Store. Its zero value is ready, and it reuses its buffers.
type Sorter struct {
	Boundaries []Boundary // of each sorted row

	env     *run.Env
	threads int
	memory  memory.Reservation

	store  *rowstore.Store
	idBits uint
	limit  int
	fields []field
	passes []pass
	words  []uint64

	normalizedChunks []*rowstore.Chunk // hold the fields of DECFLOAT and nested keys

	// The first pass deals rows from stripes of chunks into buckets, which are sorted separately.
	offset      int // of its strings
	bucketShift uint
	buckets     []int32 // where each starts
	stripes     []stripe
	workers     []*worker
}

type stripe struct {
	first, end int          // chunks
	ranges     []valueRange // of each field
	next       []int32      // for each bucket, the count of its rows and then the place of the next
}

// Len returns the number of sorted rows.
func (s *Sorter) Len() int { return s.limit }

// IDs returns the IDs of sorted rows [from, to), in dst's memory if it has room.
func (s *Sorter) IDs(dst []rowstore.ID, from, to int) []rowstore.ID {
	return idsOf(dst, s.words[from:to], s.idBits)
}

func idsOf(dst []rowstore.ID, words []uint64, idBits uint) []rowstore.ID {
	dst = memory.Reuse(dst, len(words))
	stock.IDsOfWords(dst, words, uint32(uint64(1)<<idBits-1))
	return dst
}

// Release gives the sorter's memory back, and lets go of the store.
func (s *Sorter) Release() {
	memory.Free(&s.memory, &s.words)
	memory.Free(&s.memory, &s.Boundaries)
	for _, chunk := range s.normalizedChunks {
		chunk.Free()
	}
	s.normalizedChunks = s.normalizedChunks[:0]
	clear(s.fields)
	for _, w := range s.workers {
		w.release()
	}
}

// Sort orders an indexed store on at most so many threads.
func (s *Sorter) Sort(env *run.Env, threads int, account batch.Account, store *rowstore.Store, order Order) error {
	s.Release()
	if store.Rows <= 2*rowstore.ChunkRows {
		threads = 1
	}
	s.env, s.threads = env, threads
	s.memory.Account = account
	s.store = store
	s.idBits = max(store.IDBits(), 1)
	s.limit = min(order.Limit, store.Rows)
	if s.limit == 0 {
		return nil
	}
	if err := s.allocate(order); err != nil {
		return err
	}
	if err := s.measureFields(order); err != nil {
		return err
	}
	s.planPasses()
	if len(s.passes) == 0 {
		s.passes = append(s.passes, pass{}) // all rows tie
	}
	if err := s.distribute(); err != nil {
		return err
	}
	// If the buckets took all the bits of the keys, the rows of each tie.
	if len(s.passes) > 1 || s.passes[0].text != nil || s.bucketShift > s.idBits {
		if err := s.each(len(s.buckets)-1, (*worker).sortBucket); err != nil {
			return err
		}
	}
	if order.Boundaries {
		s.Boundaries[0] = NewPartition
	}
	return nil
}

func (s *Sorter) allocate(order Order) error {
	rows, chunks := s.store.Rows, len(s.store.Chunks)
	if err := memory.Resize(&s.memory, &s.words, rows); err != nil {
		return err
	}
	if order.Boundaries {
		if err := memory.Zeroed(&s.memory, &s.Boundaries, rows); err != nil {
			return err
		}
	}
	s.stripes = memory.Reuse(s.stripes, min(s.threads, chunks))
	for i := range s.stripes {
		s.stripes[i].first, s.stripes[i].end = i*chunks/len(s.stripes), (i+1)*chunks/len(s.stripes)
	}
	for len(s.workers) < s.threads {
		s.workers = append(s.workers, &worker{Sorter: s})
	}
	for _, w := range s.workers {
		w.memory, w.err = memory.Reservation{Account: s.memory.Account}, nil
		w.values, w.block = memory.Reuse(w.values, min(rows, blockRows)), memory.Reuse(w.block, min(rows, blockRows))
	}
	return nil
}

// each does tasks on the workers.
func (s *Sorter) each(tasks int, do func(w *worker, task int) error) error {
	if s.threads > 1 {
		return s.env.Parallel(tasks, func(thread, task int) error { return do(s.workers[thread], task) })
	}
	for task := range tasks {
		if err := do(s.workers[0], task); err != nil {
			return err
		}
	}
	return nil
}

// eachBlock calls do with the IDs of a stripe's rows, in order.
func (w *worker) eachBlock(st *stripe, do func(ids []rowstore.ID)) error {
	for chunk := st.first; chunk < st.end; chunk++ {
		if err := w.env.Context.Err(); err != nil {
			return err
		}
		rows := w.store.Chunks[chunk].Len
		for from := 0; from < rows; from += blockRows {
			w.ids = memory.Reuse(w.ids, min(blockRows, rows-from))
			stock.ProgressionUint32(w.ids, rowstore.ID(chunk)<<w.store.Shift+rowstore.ID(from), 1)
			do(w.ids)
		}
	}
	return nil
}

func (s *Sorter) measureFields(order Order) error {
	s.fields = s.fields[:0]
	for i, key := range order.Keys {
		if err := s.addFields(key, i < order.PartitionKeys); err != nil {
			return err
		}
	}
	if err := s.dropPresortedFields(order); err != nil {
		return err
	}
	if err := s.each(len(s.stripes), (*worker).measureStripe); err != nil {
		return err
	}
	for i := range s.fields {
		s.fields[i].valueRange = emptyRange
		for _, st := range s.stripes {
			s.fields[i].merge(st.ranges[i])
		}
	}
	return nil
}

func (w *worker) measureStripe(task int) error {
	st := &w.stripes[task]
	st.ranges = memory.Reuse(st.ranges, len(w.fields))
	for i := range st.ranges {
		st.ranges[i] = emptyRange
	}
	return w.eachBlock(st, func(ids []rowstore.ID) {
		for i := range w.fields {
			if f := &w.fields[i]; f.form != text {
				st.ranges[i].merge(f.measure(w.values, ids))
			}
		}
	})
}

// distribute puts the first pass's words into buckets by their leading bits. It makes each word
// twice, to count and then to place it, which costs less than a second array would.
func (s *Sorter) distribute() error {
	first := &s.passes[0]
	if err := s.skipSharedPrefix(first); err != nil {
		return err
	}
	const bucketRowsBits = 11
	digit := min(first.bits, digitBits, uint(max(bits.Len(uint(s.store.Rows))-bucketRowsBits-1, 0)))
	s.bucketShift = s.idBits + first.bits - digit
	for i := range s.stripes {
		s.stripes[i].next = memory.Reuse(s.stripes[i].next, 1<<digit)
	}
	if err := s.each(len(s.stripes), (*worker).countStripe); err != nil {
		return err
	}
	s.buckets = s.buckets[:0]
	at := int32(0)
	for bucket := range 1 << digit {
		s.buckets = append(s.buckets, at)
		for _, st := range s.stripes {
			st.next[bucket], at = at, at+st.next[bucket]
		}
	}
	s.buckets = append(slices.Compact(s.buckets), at)
	if err := s.each(len(s.stripes), (*worker).placeStripe); err != nil {
		return err
	}
	if len(s.Boundaries) > 0 {
		for _, start := range s.buckets {
			if start > 0 && start < at {
				s.markBoundary(int(start), first)
			}
		}
	}
	return nil
}

func (s *Sorter) skipSharedPrefix(first *pass) error {
	s.offset = 0
	if first.text == nil {
		return nil
	}
	w := s.workers[0]
	prefix := w.locateStrings(first.text, []rowstore.ID{0})[0]
	err := w.eachBlock(&stripe{end: len(s.store.Chunks)}, func(ids []rowstore.ID) {
		if len(prefix) > 0 {
			prefix = w.sharedPrefix(first.text, ids, 0, prefix)
		}
	})
	s.offset = len(prefix)
	return err
}

func (w *worker) countStripe(task int) error {
	st := &w.stripes[task]
	counts, shift := st.next, w.bucketShift
	clear(counts)
	return w.eachBlock(st, func(ids []rowstore.ID) {
		if len(counts) == 1 {
			counts[0] += int32(len(ids))
			return
		}
		w.makeWords(w.block, ids, &w.passes[0], w.offset)
		for _, word := range w.block[:len(ids)] {
			counts[word>>(shift&63)]++
		}
	})
}

func (w *worker) placeStripe(task int) error {
	st := &w.stripes[task]
	next := st.next
	shift := w.bucketShift
	words := w.words
	return w.eachBlock(st, func(ids []rowstore.ID) {
		if len(next) == 1 {
			w.makeWords(words[next[0]:], ids, &w.passes[0], w.offset)
			next[0] += int32(len(ids))
			return
		}
		w.makeWords(w.block, ids, &w.passes[0], w.offset)
		for _, word := range w.block[:len(ids)] {
			place := &next[word>>(shift&63)]
			words[*place] = word
			*place++
		}
	})
}

// markBoundary notes how a row's word differs from the one before, as it does.
func (s *Sorter) markBoundary(row int, p *pass) {
	s.Boundaries[row] = NewPeers + Boundary(bit((s.words[row]^s.words[row-1])>>s.idBits>>p.withinPartition != 0))
}
