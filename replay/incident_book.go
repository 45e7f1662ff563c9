package replay

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// A clue is an incident that an event showed, without its words. Clues are noted and
// settled as events apply. So a settled one stays settled, and counting them or
// finding the newest reads no event.
type clue struct {
	ID   clueID
	Task events.TaskID
	// Other is the blocker, or the task that Task replaces or duplicates.
	Other events.TaskID
	// Instead is the task that stands in for a deleted blocker.
	Instead events.TaskID
	// Run is the one that failed or was lost.
	Run events.RunID
	// Earlier is the event that wrote the text or proof that was replaced, or that
	// removed the blocker.
	Earlier uint32
	// Rank is the place of its kind in kinds.
	Rank uint8
	// Subject says that the subject was overwritten, and not the description.
	Subject bool
	Settled bool
}

func (c clue) kind() Kind { return kinds[c.Rank] }

// clueID is a seq, followed by a number for each clue of that event.
type clueID uint64

const (
	seqShift  = 24
	rankShift = seqShift + 32
	maxSeq    = math.MaxUint32 // as in the index
)

func firstID(seq uint64) clueID { return clueID(seq << seqShift) }

func (id clueID) seq() uint64 { return uint64(id >> seqShift) }

// rankedID sorts clues by kind, and then by ID.
type rankedID uint64

func ranked(rank uint8, id clueID) rankedID { return rankedID(rank)<<rankShift + rankedID(id) }

func (r rankedID) id() clueID { return clueID(r % (1 << rankShift)) }

// A watch says that an event about Task may settle a clue.
type watch struct {
	Task events.TaskID
	Clue rankedID
}

// book holds what incidents and reports need to know of one list's past. Like the
// state, it is copy-on-write.
type book struct {
	clues   btree.Map[clueID, clue]
	open    btree.Set[rankedID]
	watches btree.BTreeG[watch]

	// redos has the newest redo of each task that was made again.
	redos btree.Map[events.TaskID, events.TaskID]
	// disordered has the tasks that have been OutOfOrder.
	disordered btree.Map[events.TaskID, bool]
	// restart is the first task since the source last started its IDs again.
	restart events.TaskID

	// These are about unfinished tasks only.
	makers   btree.Map[uint64, maker] // by nameKey
	edits    btree.Map[events.TaskID, *editing]
	removals btree.Map[uint64, removal] // by edgeKey

	tally
	epoch *byte
}

func newBook() *book {
	less := func(a, b watch) bool { return a.Task < b.Task || a.Task == b.Task && a.Clue < b.Clue }
	return &book{watches: *btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

// fork takes the book by value because a tree's Copy writes to its receiver, which
// other goroutines may be reading.
func (b book) fork() *book {
	b.clues, b.open, b.watches = *b.clues.Copy(), *b.open.Copy(), *b.watches.Copy()
	b.redos, b.disordered = *b.redos.Copy(), *b.disordered.Copy()
	b.makers, b.edits, b.removals = *b.makers.Copy(), *b.edits.Copy(), *b.removals.Copy()
	return &b
}

// add files a new clue of the event at seq.
func (b *book) add(seq uint64, kind Kind, c clue) clueID {
	last, _, _ := b.clues.Max()
	c.ID, c.Rank = max(firstID(seq), last+1), uint8(kind.rank())
	b.put(c)
	return c.ID
}

func (b *book) put(c clue) {
	b.clues.Set(c.ID, c)
	if c.Settled {
		return
	}
	b.open.Insert(ranked(c.Rank, c.ID))
	for _, w := range c.watches() {
		b.watches.Set(w)
	}
}

func (c clue) watches() []watch {
	key := ranked(c.Rank, c.ID)
	return []watch{{c.Task, key}, {cmp.Or(c.Other, c.Task), key}, {cmp.Or(c.Instead, c.Task), key}}
}

// withdraw forgets a clue that proved innocent, or that a later one replaces.
func (b *book) withdraw(c clue) {
	b.clues.Delete(c.ID)
	b.open.Delete(ranked(c.Rank, c.ID))
	for _, w := range c.watches() {
		b.watches.Delete(w)
	}
}

func (b *book) settle(c clue) {
	b.withdraw(c)
	c.Settled = true
	b.put(c)
}

// about lists the open clues of some kinds that name a task, in any role.
func (b *book) about(task events.TaskID, wanted ...Kind) (found []clue) {
	if b.watches.Len() == 0 {
		return nil
	}
	for _, kind := range wanted {
		rank := uint8(kind.rank())
		b.watches.Ascend(watch{task, ranked(rank, 0)}, func(w watch) bool {
			if w.Task != task || w.Clue >= ranked(rank+1, 0) {
				return false
			}
			c, _ := b.clues.Get(w.Clue.id())
			found = append(found, c)
			return true
		})
	}
	return found
}

// seqRange includes both its ends.
type seqRange struct{ first, last uint64 }

func (r seqRange) holds(seq uint64) bool { return r.first <= seq && seq <= r.last }

// newest gives the last n clues in a range, settled or not, and the number of all.
func (b *book) newest(n int, seqs seqRange) (found []clue, total int) {
	before := func(seq uint64) int {
		return sort.Search(b.clues.Len(), func(i int) bool {
			id, _, _ := b.clues.GetAt(i)
			return id.seq() >= seq
		})
	}
	b.clues.Descend(firstID(seqs.last+1)-1, func(id clueID, c clue) bool {
		if len(found) == n || id.seq() < seqs.first {
			return false
		}
		found = append(found, c)
		return true
	})
	slices.Reverse(found)
	return found, before(seqs.last+1) - before(seqs.first)
}

// newestOpen is newest for the open clues of one kind.
func (b *book) newestOpen(kind Kind, n int, seqs seqRange) (found []clue, total int) {
	before := func(seq uint64) int {
		key := ranked(uint8(kind.rank()), firstID(seq))
		return sort.Search(b.open.Len(), func(i int) bool {
			at, _ := b.open.GetAt(i)
			return at >= key
		})
	}
	first, end := before(seqs.first), before(seqs.last+1)
	for i := max(first, end-n); i < end; i++ {
		key, _ := b.open.GetAt(i)
		c, _ := b.clues.Get(key.id())
		found = append(found, c)
	}
	return found, end - first
}
