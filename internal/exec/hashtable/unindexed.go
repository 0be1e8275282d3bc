package hashtable

import (
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
)

// assignAscending needs no index, for as long as each row either repeats the key before it or has
// a greater first word, as rows in order of time or of an ID do. Otherwise it adds no group, and
// reports false.
func (t *Table) assignAscending(groups []int32) bool {
	first, before := t.words[0], t.len
	t.fresh = memory.Scratch(t.fresh, len(groups))
	fresh := t.fresh
	added := 0
	last := first.stored[before-1]
	for row, word := range first.rows[:len(groups)] {
		if !t.keeps(row) {
			continue
		}
		fresh[added] = int32(row)
		if before+added-1 == Spare {
			added++
		} else if word < last {
			return false
		} else {
			added += differ(word, last)
		}
		groups[row], last = int32(before+added-1), word
	}
	t.store(fresh[:added])
	if t.othersAgree(groups) {
		return true
	}
	t.len = before
	for _, w := range t.words {
		w.stored = w.stored[:before]
	}
	return false
}

// differ is 0 or 1, without a branch to mispredict.
func differ(a, b int64) int { return int(uint64((a^b)|-(a^b)) >> 63) }

// othersAgree reports whether the rows have their groups' words after the first.
func (t *Table) othersAgree(groups []int32) bool {
	for _, w := range t.words[1:] {
		for row, group := range groups {
			if t.keeps(row) && w.stored[group] != w.rows[row] {
				return false
			}
		}
	}
	return true
}

// assignNumbered takes a pool's number as the group, which serves until there is a NULL. It then adds no group, and reports false.
func (t *Table) assignNumbered(groups []int32) bool {
	w := t.words[0]
	stock.Narrow(groups, w.rows[:len(groups)])
	if least, anyKept := kernels.Min(groups, t.kept); anyKept && least == Spare {
		return false
	}
	end := max(t.len, int(stock.GreatestInt32(groups, Spare))+1)
	w.stored = w.stored[:end]
	stock.ProgressionInt64(w.stored[t.len:], int64(t.len), 1)
	t.len = end
	return true
}
