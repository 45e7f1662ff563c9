package whereabouts

import (
	"context"
	"slices"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

// history holds what commits did to files. A squash, a rebase and a later commit of work that
// was left uncommitted all lose the work's own commit, and keep what it did.
type history struct {
	known commitSet
	// edits holds them by path.
	edits map[string][]edit
	// additions holds by their contents those that made a new file.
	additions map[string][]edit
	lines     map[blobPair]lineChanges
	// makers holds the commits that added or removed each line, of the paths in indexed, and
	// indexed how many of a path's edits that covers.
	makers  map[pathLine][]node
	indexed map[string]int
}

type edit struct {
	commit node
	git.Change
}

type pathLine struct {
	path string
	line
}

// read adds the edits of the wanted commits, each against its first parent.
func (h *history) read(ctx context.Context, dir git.Dir, g *graph, wanted commitSet) error {
	if h.known == nil {
		*h = history{
			known: g.none(), edits: map[string][]edit{}, additions: map[string][]edit{},
			lines: map[blobPair]lineChanges{}, makers: map[pathLine][]node{}, indexed: map[string]int{},
		}
	}
	var commits []node
	var pairs [][2]string
	for i, pair := range g.firstParents {
		if n := node(i); wanted.has(n) && !h.known.has(n) {
			h.known.add(n)
			commits, pairs = append(commits, n), append(pairs, pair)
		}
	}
	diffs, err := dir.DiffEach(ctx, pairs)
	for i, changes := range diffs {
		for _, change := range changes {
			h.edits[change.Path] = append(h.edits[change.Path], edit{commits[i], change})
			if change.Added() {
				h.additions[change.NewBlob] = append(h.additions[change.NewBlob], edit{commits[i], change})
			}
		}
	}
	return err
}

// compare reads the lines of the missing changes that no edit matches exactly, and those of
// the other edits of their files.
func (h *history) compare(ctx context.Context, dir git.Dir, searches []*search) error {
	var pairs []blobPair
	fresh := map[string][]edit{}
	for _, w := range searches {
		for _, change := range w.missing {
			edits := h.edits[change.Path]
			if len(edits) == 0 || h.findExact(change, func(n node) bool { return !w.earlier.has(n) }) != absent {
				continue
			}
			pairs = append(pairs, pairOf(change))
			for _, e := range edits[h.indexed[change.Path]:] {
				pairs, fresh[change.Path] = append(pairs, pairOf(e.Change)), append(fresh[change.Path], e)
			}
			h.indexed[change.Path] = len(edits)
		}
	}
	err := readLines(ctx, dir, pairs, h.lines)
	for path, edits := range fresh {
		for _, e := range edits {
			for _, l := range h.lines[pairOf(e.Change)].lines {
				h.makers[pathLine{path, l}] = append(h.makers[pathLine{path, l}], e.commit)
			}
		}
	}
	return err
}

// findEdit gives one among some commits that edited a file on top of a change, or absent.
func (h *history) findEdit(change git.Change, among func(node) bool) node {
	found := absent
	for _, e := range h.edits[change.Path] {
		switch {
		case !among(e.commit) || e.NewBlob == change.OldBlob:
		case e.OldBlob == change.OldBlob && h.lines[pairOf(e.Change)].passesOver(h.lines[pairOf(change)]):
			return absent
		case found == absent:
			found = e.commit
		}
	}
	return found
}

// findLike gives one among some commits that made much the same change, or absent.
func (h *history) findLike(change git.Change, among func(node) bool) node {
	// Most of its text is enough, since a conflict may have been resolved on the way.
	found, matched, total := absent, 0, 0
	for _, l := range h.lines[pairOf(change)].telling() {
		makers := h.makers[pathLine{change.Path, l}]
		total += len(l.text)
		if i := slices.IndexFunc(makers, among); i >= 0 {
			found, matched = makers[i], matched+len(l.text)
		}
	}
	if 2*matched <= total {
		return absent
	}
	return found
}

// findExact gives one among some commits that left the file as the change did, or absent.
func (h *history) findExact(change git.Change, among func(node) bool) node {
	for _, e := range h.edits[change.Path] {
		if e.NewBlob == change.NewBlob && among(e.commit) {
			return e.commit
		}
	}
	return absent
}
