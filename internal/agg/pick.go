package agg

import (
	"cmp"

	"github.com/lanewise/lanewise/internal/agg/budget"
	"github.com/lanewise/lanewise/internal/agg/group"
	"github.com/lanewise/lanewise/internal/colops"
	"github.com/lanewise/lanewise/internal/flow"
	"github.com/lanewise/lanewise/internal/program"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/templates"
	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

// picking is the method that gives the first argument in the first row whose last argument is best.
type picking struct {
	direction
	isValue bool // it is min or max, whose one argument is both
}

// compare is positive if row i of a is better than row j of b. Neither is NULL.
func (p picking) compare(a *batch.Column, i int, b *batch.Column, j int) int {
	order := group.Compare(a, i, b, j)
	if order == 0 && p.isValue {
		order = compareEqual(a, i, b, j)
	}
	return order * int(p.direction)
}

// compareEqual orders values that are equal in SQL but can be told apart, by IEEE's total order.
func compareEqual(a *batch.Column, i int, b *batch.Column, j int) int {
	a, i = a.Locate(i)
	b, j = b.Locate(j)
	switch t := &a.Type; {
	case t.Kind == typesys.Float:
		return cmp.Compare(templates.RankFloat32(batch.Values[float32](a)[i]), templates.RankFloat32(batch.Values[float32](b)[j]))
	case t.Kind == typesys.Double:
		return cmp.Compare(templates.RankFloat64(batch.Values[float64](a)[i]), templates.RankFloat64(batch.Values[float64](b)[j]))
	case t.Kind != typesys.DecFloat:
		return 0
	case t.Width() == 8:
		return batch.Values[decfloat.Decimal64](a)[i].CmpTotal(batch.Values[decfloat.Decimal64](b)[j])
	}
	return batch.Values[decfloat.Decimal128](a)[i].CmpTotal(batch.Values[decfloat.Decimal128](b)[j])
}

func (picking) ignoresRepeats() {}

func (p picking) plan(plan *bankPlan, args []program.Value) reader {
	value, key := args[0].Type, args[len(args)-1].Type
	measure := plan.collect(collection{choose(p.direction, "keep the least row", "keep the greatest row"), func(memory *budget.Budget) collector {
		return newPicks(p, value, key, memory)
	}}, args...)
	return func(out *colops.Builder, v *view) error {
		picks, rows := v.measures[measure].(*picks), scratchOf[[]int32](v, measure)
		*rows = budget.Scratch(*rows, len(v.groups))
		for i, g := range v.groups {
			(*rows)[i] = picks.values[g].at - 1
		}
		out.AppendRowsOrNull(picks.sealed, *rows)
		return nil
	}
}

// choice is the best row of a group so far.
type choice struct {
	word     int64 // its key as group.Words, if those are ordered
	second   int64
	position flow.Position // of its batch
	// at is 0 if there is none, and otherwise counts from 1 in the store, or from -1 in the rows in hand.
	at int32
}

// picks is the accumulator of picking. After each batch it appends the rows that became best to
// a store, which it compacts when most of that has been beaten.
type picks struct {
	picking
	perGroup[choice]
	byWords bool
	// store has the value, and then the key unless that is the value or is held as words.
	store, spare []*colops.Builder
	live         int // the store's bytes when it was last compacted
	charged      int
	sealed       *batch.Column

	words   group.Words
	changed []int32 // the groups whose choice is in hand
	rows    []int32
}

func newPicks(p picking, value, key typesys.Type, memory *budget.Budget) *picks {
	c := &picks{picking: p, perGroup: perGroup[choice]{memory: memory}, byWords: group.HasOrderedWords(key)}
	types := []typesys.Type{value, key}
	if c.byWords || p.isValue {
		types = types[:1]
	}
	for _, t := range types {
		c.store, c.spare = append(c.store, colops.NewBuilder(t)), append(c.spare, colops.NewBuilder(t))
	}
	return c
}

func (p *picks) reset() {
	p.perGroup.reset()
	p.live, p.changed = 0, p.changed[:0]
	for _, b := range p.store {
		b.Reset()
	}
}

func (p *picks) storedKeys() *batch.Column { return p.store[len(p.store)-1].Column() }

func (p *picks) add(groups []int32, args []*batch.Column, first flow.Position) error {
	keys := args[len(args)-1]
	hasNulls := keys.Validity != nil || keys.Type.Kind == typesys.Null
	if !p.byWords {
		stored := p.storedKeys()
		for row, g := range groups {
			if g == group.Spare || hasNulls && keys.IsNull(row) {
				continue
			}
			if at := int(p.values[g].at); at == 0 || at > 0 && p.compare(keys, row, stored, at-1) > 0 || at < 0 && p.compare(keys, row, keys, -at-1) > 0 {
				p.choose(g, choice{position: first}, row)
			}
		}
		return p.commit(args)
	}
	if err := p.words.Load(keys); err != nil {
		return err
	}
	// Inverted words are in the opposite order, so the best are always the greatest.
	invert, seconds := choose[int64](p.direction, -1, 0), p.words.Second
	for row, word := range p.words.First {
		g, c := groups[row], choice{word: word ^ invert, position: first}
		if seconds != nil {
			c.second = seconds[row] ^ invert
		}
		best := &p.values[g]
		if (c.word > best.word || c.word == best.word && c.second > best.second || best.at == 0) &&
			g != group.Spare && (!hasNulls || !keys.IsNull(row)) {
			p.choose(g, c, row)
		}
	}
	return p.commit(args)
}

func (p *picks) choose(g int32, c choice, row int) {
	if p.values[g].at >= 0 {
		p.changed = append(p.changed, g)
	}
	c.at = int32(-row - 1)
	p.values[g] = c
}

// commit moves the choices in hand to the store.
func (p *picks) commit(columns []*batch.Column) error {
	if len(p.changed) == 0 {
		return nil
	}
	p.rows = budget.Scratch(p.rows, len(p.changed))
	for i, g := range p.changed {
		c := &p.values[g]
		p.rows[i], c.at = -c.at-1, int32(p.store[0].Len()+i+1)
	}
	p.changed = p.changed[:0]
	for i, b := range p.store {
		if b.AppendRows(columns[i], p.rows); b.Err() != nil {
			return b.Err()
		}
	}
	const slack = 1 << 16
	if p.storedBytes() > 2*p.live+len(p.values)+slack {
		p.compact()
	}
	held := 4 * (cap(p.rows) + cap(p.changed))
	for i := range p.store {
		held += p.store[i].Size() + p.spare[i].Size()
	}
	if err := p.memory.Charge(held - p.charged); err != nil {
		return err
	}
	p.charged = held
	return nil
}

// storedBytes counts a byte for each row too, since a row may have none.
func (p *picks) storedBytes() int {
	size := p.store[0].Len()
	for _, b := range p.store {
		size += colops.Size(b.Column())
	}
	return size
}

func (p *picks) compact() {
	p.rows = p.rows[:0]
	for g := range p.values {
		if c := &p.values[g]; c.at != 0 {
			p.rows = append(p.rows, c.at-1)
			c.at = int32(len(p.rows))
		}
	}
	for i, b := range p.spare {
		b.Reset()
		b.AppendRows(p.store[i].Column(), p.rows)
	}
	p.store, p.spare = p.spare, p.store
	p.live = p.storedBytes()
}

func (p *picks) merge(other accumulator, into []int32) error {
	o := other.(*picks)
	ours, theirs := p.storedKeys(), o.storedKeys()
	for g, c := range o.values {
		if c.at == 0 {
			continue
		}
		order := 1
		if best := &p.values[into[g]]; best.at != 0 {
			if order = cmp.Or(cmp.Compare(c.word, best.word), cmp.Compare(c.second, best.second)); !p.byWords {
				order = p.compare(theirs, int(c.at-1), ours, int(best.at-1))
			}
			order = cmp.Or(order, cmp.Compare(best.position, c.position))
		}
		if order > 0 {
			p.choose(into[g], c, int(c.at-1))
		}
	}
	return p.commit([]*batch.Column{o.store[0].Column(), theirs})
}

func (p *picks) seal(*flow.Env) error {
	p.sealed = p.store[0].Column()
	return nil
}

// slide keeps a queue of the rows in the frame that no later one beats, so the first is the best.
func (p picking) slide(out *colops.Builder, f *frames) error {
	keys := f.args[len(f.args)-1]
	beats := func(i, j int32) bool { return p.compare(keys, int(i), keys, int(j)) > 0 }
	if group.HasOrderedWords(keys.Type) && !group.HasTwoWords(keys.Type) {
		if err := f.memory.Charge(8 * keys.Len); err != nil {
			return err
		}
		var words group.Words
		if err := words.Load(keys); err != nil {
			return err
		}
		invert, byValue, zerosDiffer := choose[int64](p.direction, -1, 0), beats, p.isValue && keys.Type.IsFloat()
		beats = func(i, j int32) bool {
			a, b := words.First[i], words.First[j]
			return a^invert > b^invert || zerosDiffer && a|b == 0 && byValue(i, j)
		}
	}
	var queue, best []int32
	if err := budget.Extend(&f.memory, &best, len(f.starts)); err != nil {
		return err
	}
	head, next := 0, int32(0)
	for i, start := range f.starts {
		for next = max(next, start); next < f.ends[i]; next++ {
			if !f.counts(next) {
				continue
			}
			for len(queue) > head && beats(next, queue[len(queue)-1]) {
				queue = queue[:len(queue)-1]
			}
			if len(queue) == cap(queue) {
				queue, head = queue[:copy(queue, queue[head:])], 0
				if err := budget.Reserve(&f.memory, &queue, 2*len(queue)+16); err != nil {
					return err
				}
			}
			queue = append(queue, next)
		}
		for head < len(queue) && queue[head] < start {
			head++
		}
		if best[i] = -1; head < len(queue) {
			best[i] = queue[head]
		}
	}
	out.AppendRowsOrNull(f.args[0], best)
	return nil
}
