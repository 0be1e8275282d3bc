package spill

import (
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
)

const (
	fanoutBits = 6
	// Fanout is how many partitions rows are split into at a time.
	Fanout = 1 << fanoutBits
	// Levels is how often rows may be split. What is still too large after that has keys that collide.
	Levels = 5
)

// Partitions has the blocks of each partition.
type Partitions [Fanout][]Block

// Add takes over the blocks of another thread.
func (p *Partitions) Add(other *Partitions) {
	for i, blocks := range other {
		p[i] = append(p[i], blocks...)
	}
	*other = Partitions{}
}

// Splitter finds the partitions of one thread's rows.
type Splitter struct {
	hasher     *keys.Hasher
	runner     *program.Runner
	level      int
	partitions []uint8
}

// NewSplitter returns one for a level, at which partitions have nothing to do with those of any other.
// A nil hasher puts all rows in partition 0.
func NewSplitter(env *run.Env, hasher *keys.Hasher, level int) (_ *Splitter, err error) {
	s := &Splitter{hasher: hasher, level: level}
	if hasher != nil {
		s.runner, err = hasher.NewRunner(nil, env.Mode)
	}
	return s, err
}

// Split returns the partition of each row, until the next call.
func (s *Splitter) Split(b *batch.Batch) ([]uint8, error) {
	s.partitions = memory.Scratch(s.partitions, b.Len)
	if s.hasher == nil {
		return s.partitions, nil
	}
	hashes, err := s.hasher.Hashes(s.runner, b)
	if err != nil {
		return nil, err
	}
	const oddBits = 0x9e3779b97f4a7c15
	for row, hash := range hashes[:b.Len] {
		for range s.level + 1 {
			hash = (hash ^ hash>>32) * oddBits
		}
		s.partitions[row] = uint8(hash >> (64 - fanoutBits))
	}
	return s.partitions, nil
}

// Partitioner writes one thread's rows by the hash of their keys. It stages a few megabytes of them together, and
// then writes a block for each partition. A partition's rows keep their order.
type Partitioner struct {
	Partitions
	*Splitter
	// KeepsPositions ends blocks with their morsel, so that SortByPosition can order those of several threads.
	KeepsPositions bool

	threads     int // that may each have a partitioner of the file
	staged      staging
	partitionOf []uint8 // of each staged row
	first       run.Position
	stagedBytes int // the most
	blockBytes  int
	order       []int32
	sorted      staging // the rows of one block
	output      output
}

// mostStagedRows bounds the scratch memory for narrow rows.
const mostStagedRows = 1 << 17

// NewPartitioner returns a partitioner, which must be released.
func (f *File) NewPartitioner(env *run.Env, hasher *keys.Hasher, level int) (*Partitioner, error) {
	held := memory.Reservation{Account: f.account}
	splitter, err := NewSplitter(env, hasher, level)
	return &Partitioner{
		Splitter: splitter, staged: staging{memory: held}, sorted: staging{memory: held}, output: output{file: f, memory: held},
		threads: env.Threads,
	}, err
}

// chooseSizes keeps the partitioners of all threads within a third of the operator's allowance, since every join of
// a pipeline has its own at once. A block must still be worth the headers of its columns.
func (p *Partitioner) chooseSizes(columns int) {
	const leastColumnBytes = 2 << 10
	account := p.output.file.account
	p.blockBytes = min(account.BlockBytes(), max(account.Allowance()/32/p.threads, (1+columns)*leastColumnBytes))
	p.stagedBytes = 7 * p.blockBytes // a builder that doubles then holds 8
}

// Append is Consume for rows whose positions do not matter.
func (p *Partitioner) Append(b *batch.Batch) error { return p.Consume(b, 0) }

// Consume implements run.Consumer.
func (p *Partitioner) Consume(b *batch.Batch, first run.Position) error {
	if b.Len == 0 {
		return nil
	}
	partitions, err := p.Split(b)
	if err != nil {
		return err
	}
	return p.add(b, partitions, first)
}

// AppendTo is Append for rows whose partitions the caller has chosen.
func (p *Partitioner) AppendTo(partitions []uint8, b *batch.Batch) error {
	return p.add(b, partitions, 0)
}

func (p *Partitioner) add(b *batch.Batch, partitions []uint8, first run.Position) error {
	if p.blockBytes == 0 {
		p.chooseSizes(len(b.Columns))
	}
	if p.KeepsPositions && first.Morsel() != p.first.Morsel() {
		if err := p.flush(); err != nil {
			return err
		}
	}
	for from := 0; from < b.Len; {
		if p.staged.rows == 0 {
			p.first = first + run.Position(from)
		}
		to := from + column.RowsWithin(b.Columns, from, b.Len, p.stagedBytes-p.staged.bytes)
		if err := p.staged.appendRange(b.Columns, from, to); err != nil {
			return err
		}
		p.partitionOf = append(p.partitionOf, partitions[from:to]...)
		if to < b.Len || p.staged.rows >= mostStagedRows || p.staged.bytes >= p.stagedBytes {
			if err := p.flush(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

func (p *Partitioner) flush() error {
	if p.staged.rows == 0 {
		return nil
	}
	starts := p.sortRows()
	// A partition that has most of the rows is cut by their mean size.
	blockRows := min(max(p.blockBytes/max(p.staged.bytes/p.staged.rows, 1), 1), mostBlockRows)
	var blocks []Block
	var owners []int
	for partition := range Fanout {
		for rows := range slices.Chunk(p.order[starts[partition]:starts[partition+1]], blockRows) {
			block, err := p.encode(rows)
			if err != nil {
				return err
			}
			blocks, owners = append(blocks, block), append(owners, partition)
			if len(p.output.encoded) < p.blockBytes {
				continue
			}
			if err := p.write(blocks, owners); err != nil {
				return err
			}
			blocks, owners = blocks[:0], owners[:0]
		}
	}
	p.staged.clear()
	p.partitionOf = p.partitionOf[:0]
	return p.write(blocks, owners)
}

// sortRows sets the order of the staged rows by partition, and returns where each partition starts in it.
func (p *Partitioner) sortRows() (starts [Fanout + 1]int32) {
	var next [Fanout]int32
	for _, partition := range p.partitionOf {
		next[partition%Fanout]++
	}
	for i, count := range next {
		next[i] = starts[i]
		starts[i+1] = starts[i] + count
	}
	p.order = memory.Scratch(p.order, len(p.partitionOf))
	order := p.order
	for row, partition := range p.partitionOf {
		at := &next[partition%Fanout]
		order[*at] = int32(row)
		*at++
	}
	return starts
}

func (p *Partitioner) encode(rows []int32) (Block, error) {
	p.sorted.clear()
	if err := p.sorted.appendRows(p.staged.columns, rows); err != nil {
		return Block{}, err
	}
	return p.output.add(&p.sorted, p.first)
}

// write gives each of the blocks in the output to its partition.
func (p *Partitioner) write(blocks []Block, partitions []int) error {
	if len(blocks) == 0 {
		return nil
	}
	offset, err := p.output.write(p.staged.types)
	for i, block := range blocks {
		block.offset += offset
		p.Partitions[partitions[i]] = append(p.Partitions[partitions[i]], block)
	}
	return err
}

// Finish writes the last rows, releases the partitioner, and moves its blocks to some partitions.
func (p *Partitioner) Finish(all *Partitions) error {
	defer p.Release()
	err := p.flush()
	all.Add(&p.Partitions)
	return err
}

// Release gives the partitioner's buffers back.
func (p *Partitioner) Release() {
	p.staged.release()
	p.sorted.release()
	p.output.release()
}

// Repartition splits some blocks at a level, into a new file that the caller closes.
func (f *File) Repartition(env *run.Env, blocks []Block, hasher *keys.Hasher, level int) (*File, *Partitions, error) {
	file, partitions := NewFile(f.account), new(Partitions)
	p, err := file.NewPartitioner(env, hasher, level)
	if err != nil {
		return nil, nil, err
	}
	defer p.Release()
	err = f.Each(env, blocks, p.Append)
	if err == nil {
		err = p.Finish(partitions)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, partitions, nil
}
