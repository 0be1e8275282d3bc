package aggregate

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

const (
	radixBits       = 6
	radixPartitions = 1 << radixBits
	// radixShift passes over the hash's highest bits, by which a cluster may have chosen these rows.
	radixShift = 40

	// One key in keysPerSample is sampled, by the bits of its hash above its partition's.
	keysPerSample = 1 << 10
	sampleShift   = radixShift + radixBits

	blockRows  = 1 << 15
	blockBytes = 2 << 20
	// sliceRows bounds the scratch memory of a partition that has most rows of a block.
	sliceRows = 1 << 11
)

// blocksPlan says what a block holds. A string is hashed once, when its row is partitioned, and its fingerprint goes with it.
type blocksPlan struct {
	texts  []int          // the keys that are strings
	types  []typesys.Type // of the plan's columns, and then of the fingerprints of each text
	hasher *keys.Hasher   // of the keys among those, with fingerprints in place of strings
}

func (p *Plan) planBlocks() (err error) {
	b := &p.blocks
	b.types, b.hasher = slices.Clone(p.columns), p.hasher
	fields := make([]typesys.Field, len(p.columns))
	copy(fields, p.keyFields)
	hashed := make([]int, len(p.keys))
	for i, t := range p.keys {
		hashed[i] = i
		if t.Layout() == typesys.Variable {
			hashed[i] = len(fields)
			fields = append(fields, typesys.Field{Name: "fingerprint", Type: bigint})
			b.texts, b.types = append(b.texts, i), append(b.types, bigint)
		}
	}
	if len(b.texts) > 0 {
		b.hasher, err = keys.NewHasher(hashed, fields)
	}
	return err
}

// radixPolicy says when a worker partitions its rows.
type radixPolicy struct {
	// It starts when its local table has leastGroups, and newShare of a batch's rows begin groups.
	// At 0.7, evenly spread keys are then more than three times as many as the table has.
	leastGroups int
	newShare    float64
	// backlog is the bytes of blocks that a worker may hold before it groups them. If 0, it never starts.
	backlog int
	// Until it first groups them, it may hold up to longestBacklog, if their groups would take even more.
	longestBacklog int
}

func defaultPolicy(env *run.Env) radixPolicy {
	const allThreads, least = 256 << 20, 4 * blockBytes
	policy := radixPolicy{leastGroups: 1 << 17, newShare: 0.7, longestBacklog: math.MaxInt}
	if env.Memory != nil {
		policy.longestBacklog = int(min(env.Memory.Limit/16/int64(env.Threads), math.MaxInt))
	}
	policy.backlog = min(max(allThreads/env.Threads, least), policy.longestBacklog)
	if policy.backlog < least {
		policy.backlog = 0
	}
	return policy
}

func withoutRadix(*run.Env) radixPolicy { return radixPolicy{} }

// partitioner sorts one worker's rows by radix, a block at a time, and holds the blocks until they are grouped.
type partitioner struct {
	*sink
	started     bool
	reservation memory.Reservation
	runner      *program.Runner // of the blocks' hasher

	columns      []*batch.Column // of the rows in hand, as blocks have them
	fingerprints []batch.Column

	// The open block, in the order of the source.
	position    run.Position
	staged      []*stagedColumn
	partitionOf []uint8
	order       []int32 // of its rows by partition
	scratchSize int     // as charged

	backlog      []*block
	lent         [][]byte // the memory of earlier blocks, whose strings some table refers to
	backlogBytes int
	backlogRows  int
	groupBytes   int                 // what each of those may come to take
	sampled      map[uint64]struct{} // hashes of the backlog's keys, until it is first grouped
	stretches    []stretch
	parts        []*part // by partition, kept between runs
	hasGroups    bool    // the parts have begun
}

// observe decides, after a batch that went to the local table, whether to partition the next ones.
func (p *partitioner) observe(local *part, newGroups, rows int) (err error) {
	outgrown := local.end() >= p.policy.leastGroups && float64(newGroups) >= p.policy.newShare*float64(rows)
	if p.started || p.policy.backlog == 0 || !outgrown || !local.table.Hashes() {
		return nil
	}
	if p.runner == nil {
		p.runner, err = p.plan.blocks.hasher.NewRunner(nil, p.env.Mode)
	} else {
		err = p.runner.Reset(nil, p.env.Mode)
	}
	if err != nil {
		return err
	}
	p.started, p.groupBytes = true, local.reservation.Bytes()/local.end()
	p.reservation = memory.Reservation{Account: p.account}
	p.sampled = map[uint64]struct{}{}
	return nil
}

// takes reports whether a batch is to be partitioned. Strings in a dictionary are not: copying each
// row's would cost more than the cache misses that it saves.
func (p *partitioner) takes(columns []*batch.Column) bool {
	return p.started && !slices.ContainsFunc(columns, sharesValues)
}

// sharesValues reports whether a column has values of varying size that many rows may refer to.
func sharesValues(c *batch.Column) bool {
	if program.InLanes(c.Type) {
		return false
	}
	return c.Encoding != batch.Flat || slices.ContainsFunc(c.Children, sharesValues)
}

// withFingerprints returns n rows of the plan's columns as blocks have them.
func (p *partitioner) withFingerprints(columns []*batch.Column, n int) []*batch.Column {
	texts := p.plan.blocks.texts
	p.columns = append(p.columns[:0], columns...)
	p.fingerprints = memory.Reuse(p.fingerprints, len(texts))
	for i, key := range texts {
		c := &p.fingerprints[i]
		*c = batch.Column{Type: bigint, Len: n, Data: column.Resize(c.Data, 8*n)}
		hashtable.Fingerprints(batch.Values[int64](c)[:n], columns[key])
		p.columns = append(p.columns, c)
	}
	return p.columns
}

// add takes n rows of the plan's columns.
func (p *partitioner) add(columns []*batch.Column, n int, first run.Position) error {
	columns = p.withFingerprints(columns, n)
	hashes, err := p.plan.blocks.hasher.Hashes(p.runner, &batch.Batch{Len: n, Columns: columns})
	if err != nil {
		return err
	}
	for len(p.staged) < len(columns) {
		p.staged = append(p.staged, newStagedColumn(p.plan.blocks.types[len(p.staged)]))
	}
	for from := 0; from < n; {
		held := len(p.partitionOf)
		if held == 0 {
			p.position = first + run.Position(from)
		}
		to := min(n, from+blockRows-held)
		p.partitionOf = slices.Grow(p.partitionOf, to-from)[:held+to-from]
		added := p.partitionOf[held:]
		for i, hash := range hashes[from:to] {
			added[i] = uint8(hash >> radixShift % radixPartitions)
			if hash>>sampleShift%keysPerSample == 0 && !p.hasGroups {
				p.sampled[hash] = struct{}{}
			}
		}
		bytes := 0
		for i, staged := range p.staged {
			if err := staged.append(columns[i], from, to); err != nil {
				return err
			}
			bytes += column.Size(staged.column())
		}
		if len(p.partitionOf) == blockRows || bytes >= blockBytes {
			if err := p.closeBlock(); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

// closeBlock moves the open block, if it has rows, to the backlog, and groups that if it is full.
func (p *partitioner) closeBlock() error {
	if len(p.partitionOf) == 0 {
		return nil
	}
	b := &block{stretch: stretch{p.position, make([]span, radixPartitions)}}
	p.sortRows(b)
	if err := p.fill(b); err != nil {
		return err
	}
	p.backlog = append(p.backlog, b)
	p.stretches = append(p.stretches, b.stretch)
	p.backlogBytes += len(b.data)
	p.backlogRows += len(b.rows)
	if p.backlogBytes < p.mostBacklog() {
		return nil
	}
	return p.groupBacklog()
}

// mostBacklog returns the bytes at which the blocks are grouped. Those that last until the input ends
// go into one set of parts for all threads, which then need no merging.
func (p *partitioner) mostBacklog() int {
	if p.hasGroups {
		return p.policy.backlog
	}
	ofGroups := len(p.sampled) * keysPerSample * p.groupBytes
	return max(p.policy.backlog, min(ofGroups, p.policy.longestBacklog))
}

func (p *partitioner) groupBacklog() error {
	defer p.dropBacklog()
	return p.group(p.env.OnOneThread(), p.backlog)
}

// fill moves the open block's rows to b, in their new order.
func (p *partitioner) fill(b *block) error {
	n := len(p.order)
	size, scratchSize := padded(2*n), 0
	for _, staged := range p.staged {
		size += paddedSize(staged.column())
		scratchSize += staged.heldBytes()
	}
	if err := p.reservation.Adjust(scratchSize - p.scratchSize); err != nil {
		return err
	}
	p.scratchSize = scratchSize
	if err := memory.Resize(&p.reservation, &b.data, size); err != nil {
		return err
	}
	room := arena(b.data)
	b.rows = column.As[uint16](room.take(2 * n))
	for i, row := range p.order {
		b.rows[i] = uint16(row)
	}
	for _, staged := range p.staged {
		sorted, err := staged.moveTo(&room, p.order)
		if err != nil {
			return err
		}
		b.columns = append(b.columns, sorted)
	}
	p.partitionOf = p.partitionOf[:0]
	return nil
}

// sortRows sets the order of the open block's rows by partition, which is stable, and the starts of b.
func (p *partitioner) sortRows(b *block) {
	var next [radixPartitions]int32
	for _, partition := range p.partitionOf {
		next[partition%radixPartitions]++
	}
	for i, count := range next {
		next[i] = b.starts[i]
		b.starts[i+1] = b.starts[i] + count
	}
	p.order = memory.Scratch(p.order, len(p.partitionOf))
	order := p.order
	for row, partition := range p.partitionOf {
		at := &next[partition%radixPartitions]
		order[*at] = int32(row)
		*at++
	}
}

// group adds some blocks, which are in the order of the source, to the partitioner's own parts.
// A thread goes through all the blocks for one partition, whose table and states stay in its cache.
func (p *partitioner) group(env *run.Env, blocks []*block) error {
	if len(blocks) == 0 {
		return nil
	}
	for len(p.parts) < radixPartitions {
		p.parts = append(p.parts, newPart(p.plan))
	}
	isFirst := !p.hasGroups
	p.hasGroups = true
	isTight := p.account.IsFull(4 * p.threads * p.backlogRows * p.groupBytes)
	var groups atomic.Int64 // of the last partition; the others have about as many
	// Where most rows begin a group, keeping the blocks costs little more memory than copying those strings would.
	var mostlyNew, borrowed atomic.Bool
	defer func() {
		for _, b := range blocks {
			b.isLent = borrowed.Load()
		}
	}()
	slicers := make([]*slicer, env.Threads)
	return env.Parallel(radixPartitions, func(thread, partition int) error {
		to := p.parts[partition]
		if isFirst {
			to.reservation.Tight = isTight
			if err := to.begin(env, p.account); err != nil {
				return err
			}
		}
		to.table.Expect(int(groups.Load()))
		if slicers[thread] == nil {
			slicers[thread] = newSlicer(p.plan.blocks.types)
		}
		borrows, before, rows := mostlyNew.Load(), to.end(), 0
		if borrows {
			borrowed.Store(true)
		}
		for _, b := range blocks {
			if err := to.addSlice(b, partition, slicers[thread], borrows); err != nil {
				return err
			}
			rows += int(b.starts[partition+1] - b.starts[partition])
			if err := env.Context.Err(); err != nil {
				return err
			}
		}
		groups.Store(int64(to.end()))
		mostlyNew.Store(len(p.plan.blocks.texts) > 0 && !isTight && 3*(to.end()-before) > 2*rows)
		if p.inputEnded {
			to.table.Seal() // so that the next partition finds the index's memory in the pool, and in the cache
		}
		return nil
	})
}

// addSlice adds the rows that a block has for the part's partition, and notes the groups that they begin.
func (p *part) addSlice(b *block, partition int, s *slicer, borrows bool) error {
	firstGroup := p.end()
	end := int(b.starts[partition+1])
	for from := int(b.starts[partition]); from < end; from += sliceRows {
		to := min(from+sliceRows, end)
		next := p.end()
		columns := s.slice(b, from, to)
		for i, key := range p.plan.blocks.texts {
			p.table.Foresee(key, hashtable.Foresight{Fingerprints: batch.Values[int64](columns[len(p.plan.columns)+i]), Lasts: borrows})
		}
		if err := p.add(columns, nil, to-from, b.position); err != nil {
			return err
		}
		if err := p.noteFirstRows(next, b.rows[from:to]); err != nil {
			return err
		}
	}
	b.spans[partition] = span{p, int32(firstGroup), int32(p.end())}
	return nil
}

// noteFirstRows follows add, in which the groups from next on began.
func (p *part) noteFirstRows(next int, rows []uint16) error {
	end := p.end()
	if next == end {
		return nil
	}
	if err := memory.Extend(&p.reservation, &p.firstRows, end); err != nil {
		return err
	}
	// A row that begins no group is overwritten by the next, which spares a branch that would be mispredicted.
	firstRows := p.firstRows
	for i := 0; next < end; i++ {
		firstRows[next] = rows[i]
		if int(p.groups[i]) == next {
			next++
		}
	}
	return nil
}

func (p *partitioner) dropBacklog() {
	for _, b := range p.backlog {
		if b.isLent {
			p.lent = append(p.lent, b.data)
		} else {
			memory.Free(&p.reservation, &b.data)
		}
	}
	p.backlog, p.backlogBytes, p.backlogRows = nil, 0, 0
}

// reset follows a run.
func (p *partitioner) reset() {
	p.dropBacklog()
	for _, part := range p.parts {
		part.reset()
	}
	for i := range p.lent {
		memory.Free(&p.reservation, &p.lent[i])
	}
	p.lent = nil
	for _, staged := range p.staged {
		staged.free()
	}
	p.partitionOf, p.stretches = p.partitionOf[:0], nil
	p.started, p.hasGroups, p.sampled = false, false, nil
	clear(p.columns)
	p.reservation.Shrink(p.scratchSize)
	p.scratchSize = 0
}
