package replay

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// library holds each list's book, and the dismissals, which go by the ledger's seqs.
type library struct {
	books btree.Map[string, *book]
	// dismissed has the name of who dismissed an incident, by dismissalKey.
	dismissed btree.Map[string, string]
	// command is the UUID of the command whose events are being applied, and
	// commandStart the seq of its first.
	command      string
	commandStart uint64
	// epoch tells the books that this library may change from those that it shares.
	epoch *byte
}

func (lib library) fork() library {
	lib.books, lib.dismissed, lib.epoch = *lib.books.Copy(), *lib.dismissed.Copy(), new(byte)
	return lib
}

// read gives a list's book, which must not be changed.
func (lib *library) read(list string) *book {
	if b, ok := lib.books.Get(list); ok {
		return b
	}
	return newBook()
}

// write gives a list's book, to be changed.
func (lib *library) write(list string) *book {
	b, ok := lib.books.Get(list)
	if ok && b.epoch == lib.epoch {
		return b
	}
	b = lib.read(list).fork()
	b.epoch = lib.epoch
	lib.books.Set(list, b)
	return b
}

func dismissalKey(seq uint64, kind Kind, task events.TaskID) string {
	return fmt.Sprint(seq, " ", kind, " ", task)
}

func (lib *library) dismiss(by string, dismissed *events.Dismissed) {
	for _, incident := range dismissed.Incidents {
		key := dismissalKey(dismissed.Seq, Kind(incident.Kind), incident.Task)
		if _, again := lib.dismissed.Get(key); !again {
			lib.dismissed.Set(key, by)
		}
	}
	seq := min(dismissed.Seq, maxSeq)
	for _, list := range lib.books.Keys() {
		shown, _ := lib.read(list).newest(math.MaxInt, seqRange{seq, seq})
		for _, c := range shown {
			if _, ok := lib.dismissed.Get(dismissalKey(seq, c.kind(), c.Task)); ok {
				lib.write(list).settle(c)
			}
		}
	}
}

// A shelf is a tree as a snapshot holds it.
type shelf[K cmp.Ordered, V any] struct {
	Keys   []K
	Values []V
}

func shelve[K cmp.Ordered, V any](tree *btree.Map[K, V]) shelf[K, V] {
	keys, values := tree.KeyValues()
	return shelf[K, V]{keys, values}
}

func (s shelf[K, V]) tree() (tree btree.Map[K, V]) {
	for i, key := range s.Keys {
		tree.Load(key, s.Values[i])
	}
	return tree
}

type storedLibrary struct {
	Kinds     []Kind
	Lists     []string
	Dismissed shelf[string, string]
}

type storedBook struct {
	Clues      []clue
	Redos      shelf[events.TaskID, events.TaskID]
	Disordered shelf[events.TaskID, bool]
	Restart    events.TaskID
	Makers     shelf[uint64, maker]
	Edits      shelf[events.TaskID, *editing]
	Removals   shelf[uint64, removal]
	Tally      tally
}

func (lib *library) encode(enc *gob.Encoder) error {
	if err := enc.Encode(storedLibrary{kinds[:], lib.books.Keys(), shelve(&lib.dismissed)}); err != nil {
		return err
	}
	for _, b := range lib.books.Values() {
		err := enc.Encode(storedBook{
			Clues: b.clues.Values(), Redos: shelve(&b.redos), Disordered: shelve(&b.disordered), Restart: b.restart,
			Makers: shelve(&b.makers), Edits: shelve(&b.edits), Removals: shelve(&b.removals), Tally: b.tally,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (lib *library) decode(dec *gob.Decoder) error {
	var stored storedLibrary
	if err := dec.Decode(&stored); err != nil {
		return err
	}
	if !slices.Equal(stored.Kinds, kinds[:]) {
		return errors.New("the snapshot has other kinds of incident")
	}
	lib.dismissed = stored.Dismissed.tree()
	for _, list := range stored.Lists {
		var from storedBook
		if err := dec.Decode(&from); err != nil {
			return err
		}
		b := lib.write(list)
		b.redos, b.disordered, b.restart = from.Redos.tree(), from.Disordered.tree(), from.Restart
		b.makers, b.edits, b.removals = from.Makers.tree(), from.Edits.tree(), from.Removals.tree()
		b.tally = from.Tally
		for _, c := range from.Clues {
			b.put(c)
		}
	}
	return nil
}
