package whereabouts

import (
	"slices"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

// version is a file with certain contents.
type version struct{ path, blob string }

func madeBy(change git.Change) version { return version{change.Path, change.NewBlob} }

// lineage holds what tasks did to the files that other tasks had left.
type lineage struct {
	// created holds the files that a task wrote anew. Those are not another task's, moved.
	created map[version]bool
	// rewrites holds what workers' commits made of each version.
	rewrites map[version][]git.Change
}

func newLineage() lineage { return lineage{map[version]bool{}, map[version][]git.Change{}} }

func (l lineage) add(changes []git.Change, saved bool) {
	deleted := map[string]bool{}
	for _, change := range changes {
		if change.NewMode == git.ModeAbsent {
			deleted[change.OldBlob] = true
		}
	}
	for _, change := range changes {
		switch before := (version{change.Path, change.OldBlob}); {
		case change.Added():
			l.created[madeBy(change)] = !deleted[change.NewBlob]
		case saved:
			l.rewrites[before] = append(l.rewrites[before], change)
		}
	}
}

// since gives a change and those that were made on top of it. A squash of them all has only the last.
func (l lineage) since(change git.Change) []git.Change {
	all := []git.Change{change}
	for i := 0; i < len(all); i++ {
		for _, next := range l.rewrites[madeBy(all[i])] {
			if !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}

// findHeir gives one among some commits that has a change's result as a later task left it, or
// under another name, or absent.
func (s *survey) findHeir(change git.Change, among func(node) bool) node {
	for _, heir := range s.lineage.since(change) {
		if n := s.history.findExact(heir, among); n != absent {
			return n
		}
		for _, e := range s.history.additions[heir.NewBlob] {
			if among(e.commit) && !s.lineage.created[madeBy(e.Change)] {
				return e.commit
			}
		}
	}
	return absent
}
