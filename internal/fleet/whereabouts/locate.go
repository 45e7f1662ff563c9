package whereabouts

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/replay"
)

// namedFiles is how many lost files are named.
const namedFiles = 3

// search is the search for one trace's work.
type search struct {
	*replay.Trace
	found *replay.Whereabouts
	// earlier holds the commits that the work began with, which cannot have it.
	earlier commitSet
	// missing holds the changes that have not been found yet, out of so many.
	missing []git.Change
	changed int
}

// survey looks for many traces at once. Each step asks git once, about all that are left.
type survey struct {
	repo *git.Repo
	*tips
	graph   *graph
	history history
	lineage lineage
	// searches are those that are left, out of all whose commits are here.
	searches, known []*search
}

// Locate gives the whereabouts of each trace in the repository around a folder. One whose
// commits are not there has no place.
func Locate(ctx context.Context, folder string, traces []replay.Trace) ([]replay.Whereabouts, error) {
	if len(traces) == 0 {
		return nil, nil
	}
	repository, err := git.OpenToRead(ctx, folder)
	if err != nil {
		return nil, err
	}
	// A partial clone would otherwise ask its remote for each commit that it lacks.
	repository.Dir = repository.Unnoticed().WithEnv("GIT_NO_LAZY_FETCH=1")
	s, places := &survey{repo: repository}, make([]replay.Whereabouts, len(traces))
	for i := range traces {
		s.searches = append(s.searches, &search{Trace: &traces[i], found: &places[i]})
	}
	for _, step := range []func(context.Context) error{s.findTips, s.findMerged, s.findSquashed, s.findElsewhere} {
		if err := step(ctx); err != nil {
			return nil, err
		}
		s.dropPlaced()
		if len(s.searches) == 0 {
			break
		}
	}
	return places, nil
}

func (s *survey) dropPlaced() {
	s.searches = slices.DeleteFunc(s.searches, func(w *search) bool { return w.found.Place != "" })
}

// findTips also gives up on the traces whose commits this repository lacks.
func (s *survey) findTips(ctx context.Context) error {
	var commits []string
	for _, w := range s.searches {
		commits = append(commits, w.Work.Base, w.Work.Commit)
	}
	var here map[string]object
	var both errgroup.Group
	both.Go(func() (err error) {
		s.tips, err = readTips(ctx, s.repo)
		return err
	})
	both.Go(func() (err error) {
		here, err = readObjects(ctx, s.repo.Dir, commits)
		return err
	})
	err := both.Wait()
	s.searches = slices.DeleteFunc(s.searches, func(w *search) bool {
		return here[w.Work.Base].kind != "commit" || here[w.Work.Commit].kind != "commit"
	})
	return err
}

// findMerged finds the work whose own commit is where it was meant to go.
func (s *survey) findMerged(ctx context.Context) (err error) {
	commits := commitsOf(s.all)
	for _, w := range s.searches {
		commits = append(commits, w.Work.Base, w.Work.Commit)
	}
	first := slices.MinFunc(s.searches, func(a, b *search) int { return cmp.Compare(a.Begun, b.Begun) })
	if s.graph, err = readGraph(ctx, s.repo.Dir, commits, first.Work.Base); err != nil {
		return err
	}
	// A commit that is older than all the work says nothing of it.
	s.searches = slices.DeleteFunc(s.searches, func(w *search) bool { return s.graph.find(w.Work.Commit) == absent })
	s.known = slices.Clone(s.searches)
	for _, w := range s.searches {
		for _, target := range s.targets(w.Work.LandedOn) {
			if w.found.Place == "" && s.graph.under(target.commit).has(s.graph.find(w.Work.Commit)) {
				w.settle(replay.Merged, target.name)
			}
		}
	}
	return nil
}

// findSquashed finds the work whose changes got there in other commits, and then that which
// still has its own commit somewhere else.
func (s *survey) findSquashed(ctx context.Context) error {
	var both errgroup.Group
	both.Go(func() error { return s.readChanges(ctx) })
	both.Go(func() error {
		return s.history.read(ctx, s.repo.Dir, s.graph, s.laterInTargets())
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if err := s.history.compare(ctx, s.repo.Dir, s.searches); err != nil {
		return err
	}
	holders := s.graph.holders(s.all)
	for _, w := range s.searches {
		for _, target := range s.targets(w.Work.LandedOn) {
			if len(w.missing) > 0 {
				s.lookIn(w, s.graph.under(target.commit).has, false)
			}
			if len(w.missing) == 0 && w.found.Place == "" {
				w.settle(replay.Merged, target.name)
			}
		}
		commit := s.graph.find(w.Work.Commit)
		for _, own := range s.branches[w.Work.Branch] {
			if w.found.Place == "" && (own.commit == w.Work.Commit || s.graph.under(own.commit).has(commit)) {
				w.settle(replay.OnItsOwn, own.name)
			}
		}
		if holder := holders[commit]; holder != nil && w.found.Place == "" {
			w.settle(holder.place, holder.name)
		}
	}
	return nil
}

// readChanges finds out what each trace changed, also those that are found: they may be the
// heirs of the rest.
func (s *survey) readChanges(ctx context.Context) error {
	var pairs [][2]string
	for _, w := range s.known {
		pairs = append(pairs, [2]string{w.Work.Base, w.Work.Commit})
	}
	diffs, err := s.repo.DiffEach(ctx, pairs)
	s.lineage = newLineage()
	for i, changes := range diffs {
		s.known[i].missing, s.known[i].changed = changes, len(changes)
		s.lineage.add(changes, s.known[i].Saved)
	}
	return err
}

// laterInTargets gives the commits of the targets that came after any trace's work began.
func (s *survey) laterInTargets() commitSet {
	wanted := s.graph.none()
	for _, w := range s.searches {
		w.earlier = s.graph.walk(w.Work.Base)
		for _, target := range s.targets(w.Work.LandedOn) {
			wanted.addExcept(s.graph.under(target.commit), w.earlier)
		}
	}
	return wanted
}

// findElsewhere looks for each change that is left in the worktrees, and in all other commits.
func (s *survey) findElsewhere(ctx context.Context) error {
	files := newWorktrees(s.repo, s.checkouts, s.lineage)
	for _, w := range s.searches {
		if files.hasAll(w) {
			w.settle(replay.InWorktree, w.Worktree)
		}
	}
	s.dropPlaced()
	anywhere, wanted := s.graph.walk(commitsOf(s.all)...), s.graph.none()
	for _, w := range s.searches {
		wanted.addExcept(anywhere, w.earlier)
	}
	if err := s.history.read(ctx, s.repo.Dir, s.graph, wanted); err != nil {
		return err
	}
	if err := s.history.compare(ctx, s.repo.Dir, s.searches); err != nil {
		return err
	}
	holders := s.graph.holders(s.all)
	for _, w := range s.searches {
		s.lookInOwnBranch(w)
		if in := s.lookIn(w, anywhere.has, false); in != absent {
			w.settle(holders[in].place, holders[in].name)
		}
		if err := files.look(ctx, w); err != nil {
			return err
		}
		if len(w.missing) > 0 {
			*w.found = replay.Whereabouts{
				Place: replay.Nowhere, LostCount: len(w.missing), Changed: w.changed,
				Lost: git.Paths(w.missing[:min(len(w.missing), namedFiles)]),
			}
		}
	}
	return nil
}

// lookInOwnBranch lets a later edit of a file stand for a checkpoint's change to it, if the edit
// may have been made on top of that change. A worker's commit gets no such benefit.
func (s *survey) lookInOwnBranch(w *search) {
	for _, own := range s.linesOf(w.Trace) {
		if s.lookIn(w, s.graph.under(own.commit).has, !w.Saved) == absent {
			continue
		}
		if own.commit == s.head.commit {
			w.settle(replay.Merged, s.head.name)
		} else if own.place == replay.OnBranch {
			w.settle(replay.OnItsOwn, own.name)
		} else {
			w.settle(own.place, own.name)
		}
	}
}

// lookIn crosses off the changes that some commits have, and gives one of those commits, or absent.
func (s *survey) lookIn(w *search, among func(node) bool, anyEdit bool) node {
	in, later := absent, func(n node) bool { return among(n) && !w.earlier.has(n) }
	// The work's own first commits are like it, and yet lack its last changes.
	foreign := func(n node) bool { return later(n) && !s.graph.under(w.Work.Commit).has(n) }
	w.missing = slices.DeleteFunc(w.missing, func(change git.Change) bool {
		n := s.history.findExact(change, later)
		if n == absent {
			n = s.history.findLike(change, foreign)
		}
		if n == absent {
			n = s.findHeir(change, foreign)
		}
		if n == absent && anyEdit {
			n = s.history.findEdit(change, foreign)
		}
		in = max(in, n)
		return n != absent
	})
	return in
}

func (w *search) settle(place replay.Place, name string) {
	*w.found = replay.Whereabouts{Place: place, Name: name}
}
