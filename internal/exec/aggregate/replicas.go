package aggregate

import (
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
)

const (
	copyBits     = 3
	copiesOfEach = lane.RowsApart // 1 << copyBits

	// The most groups for which copies pay: where they only spare rows from waiting, and where
	// they let folds run on vectors.
	mostCopiedForTurns = 32
	mostCopied         = 1024
)

var copyOfGroup = stock.CopyOfGroup

// replicas is accumulators that take the place of the folds' own until the last row.
type replicas struct {
	accumulators []accumulator // by state, but only those of folds
	inUse        bool
	count        int // of each
}

// use makes sure that there are n of each.
func (s *replicas) use(st *states, n int) error {
	if s.accumulators == nil {
		s.accumulators = make([]accumulator, len(st.accumulators))
		for _, f := range st.plan.folds {
			s.accumulators[f.state] = st.plan.accumulators[f.state](st.reservation)
		}
	}
	for _, f := range st.plan.folds {
		if err := s.accumulators[f.state].resize(n); err != nil {
			return err
		}
	}
	s.inUse, s.count = true, n
	return nil
}

func (s *replicas) reset() {
	for _, a := range s.accumulators {
		if a != nil {
			a.reset()
		}
	}
	s.inUse = false
}

// gather merges them into their groups.
func (s *replicas) gather(st *states, moves []hashtable.Move) error {
	if !s.inUse {
		return nil
	}
	s.inUse = false
	for _, f := range st.plan.folds {
		if err := st.accumulators[f.state].merge(s.accumulators[f.state], moves); err != nil {
			return err
		}
	}
	return nil
}

// mergeReplicas follows the last row.
func (st *states) mergeReplicas() error {
	if err := st.copies.gather(st, fromCopies[:max(st.copies.count-copiesOfEach, 0)]); err != nil || !st.few.inUse {
		return err
	}
	return st.few.gather(st, fromFew[min(st.groups-theGroup, lane.FewGroups)])
}

// copies is used while there are not many groups. Rows then often follow one of their own group and
// would wait for its update, so they take turns among copies. That also keeps a vector's lanes apart.
type copies struct {
	replicas
	turns  []int32
	groups []int32
}

func (c *copies) pay(st *states) bool {
	most := mostCopiedForTurns
	if st.plan.hasWideFolds {
		most = mostCopied
	}
	return st.groups <= most && st.rows >= 2*copiesOfEach*int64(st.groups)
}

// spread sets the copy that each row updates.
func (c *copies) spread(st *states, groups []int32) error {
	for len(c.turns) < len(groups) {
		c.turns = append(c.turns, int32(len(c.turns)%copiesOfEach))
	}
	shift := uint32(copyBits)
	c.groups = memory.Scratch(c.groups, len(groups))
	copyOfGroup.Call(len(groups), lane.Data(c.groups), lane.Data(groups), lane.Data(c.turns), unsafe.Pointer(&shift))
	return c.use(st, st.groups*copiesOfEach)
}

var fromCopies = movesTo(theGroup*copiesOfEach, mostCopied*copiesOfEach, func(g int32) int32 { return g / copiesOfEach })

// fewAccumulators follow one for Spare, so the first of them lie at their groups' numbers.
const fewAccumulators = lane.FoldLanes * lane.FewGroups

// fromFew is indexed by how many of the groups there are.
var fromFew = func() (moves [1 + lane.FewGroups][]hashtable.Move) {
	for n := range moves {
		all := movesTo(theGroup, theGroup+fewAccumulators, func(g int32) int32 { return theGroup + (g-theGroup)%lane.FewGroups })
		moves[n] = slices.DeleteFunc(all, func(m hashtable.Move) bool { return int(m.To) >= theGroup+n })
	}
	return moves
}()

// few is used while all the groups fit in registers, where each lane has its own accumulators.
type few struct {
	replicas
	runner *program.Runner // nil if the folds or the target have no such form
}

func (f *few) begin(p *statesPlan, mode program.Mode) (err error) {
	mode.Fused = nil // together the folds would need more registers than there are
	switch target, _ := lane.Current(); {
	case !p.takesFew || target != lane.AVX2 && target != lane.AVX512:
		f.runner = nil
	case target == lane.AVX2 && p.isMostlyWide: // its sixteen registers do not hold such accumulators, so copies are faster
		f.runner = nil
	case f.runner == nil:
		f.runner, err = p.grouped.NewRunner(nil, mode)
	default:
		err = f.runner.Reset(nil, mode)
	}
	return err
}

func (f *few) pay(st *states) bool {
	return f.runner != nil && st.groups <= theGroup+lane.FewGroups && st.rows >= 16*fewAccumulators
}
