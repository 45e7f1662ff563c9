package whereabouts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/replay"
)

const remotes = "refs/remotes/"

// A tip is a commit that keeps work, with the name of the branch, stash or worktree that has it.
type tip struct {
	commit, name string
	place        replay.Place
}

// tips are all the places in which committed work counts as kept.
type tips struct {
	head tip
	all  []tip
	// branches holds by name each local branch, and then its namesakes on remotes.
	branches map[string][]tip
	// pushed holds workers' copies of the remote branches that they land on.
	pushed    []tip
	stashes   []stash
	checkouts []git.Checkout
}

type stash struct {
	tip
	// branch is the one that it was made on, and made is when, in seconds.
	branch string
	made   int64
}

func readTips(ctx context.Context, repository *git.Repo) (t *tips, err error) {
	t = &tips{branches: map[string][]tip{}}
	if t.checkouts, err = repository.Checkouts(ctx); err != nil {
		return nil, err
	}
	out, err := repository.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)",
		git.Heads, remotes, "refs/stash", git.WorkRefs+"*")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if ref != "refs/stash" {
			t.addRef(commit, ref)
		} else if err := t.addStashes(ctx, repository.Dir); err != nil {
			return nil, err
		}
	}
	for _, checkout := range t.checkouts {
		if checkout.Path == repository.Path {
			t.head = tip{checkout.Head, cmp.Or(checkout.Branch, "HEAD"), replay.Merged}
		} else if checkout.Branch == "" && checkout.Head != "" {
			t.all = append(t.all, detached(checkout))
		}
	}
	// A submodule's own checkout is listed under its git folder.
	if t.head.commit == "" {
		t.head = tip{name: "HEAD", place: replay.Merged}
		t.head.commit, err = repository.Resolve(ctx, "HEAD")
	}
	t.all = slices.DeleteFunc(slices.Insert(t.all, 0, t.head), func(t tip) bool { return !events.IsCommit(t.commit) })
	return t, err
}

func detached(checkout git.Checkout) tip { return tip{checkout.Head, checkout.Path, replay.Detached} }

func (t *tips) addRef(commit, ref string) {
	found, branch := tip{commit, "the remote", replay.Merged}, ""
	if name, ok := strings.CutPrefix(ref, git.Heads); ok {
		found, branch = tip{commit, name, replay.OnBranch}, name
	} else if name, ok := strings.CutPrefix(ref, remotes); ok {
		found = tip{commit, name, replay.OnBranch}
		_, branch, _ = strings.Cut(name, "/")
	}
	t.all = append(t.all, found)
	if branch == "" {
		t.pushed = append(t.pushed, found)
	} else {
		t.branches[branch] = append(t.branches[branch], found)
	}
}

func (t *tips) addStashes(ctx context.Context, dir git.Dir) error {
	out, err := dir.Run(ctx, "rev-list", "--walk-reflogs", "--no-commit-header", "--format=%H %ct %s",
		"refs/stash", "--")
	for line := range strings.Lines(out) {
		s := stash{tip: tip{name: fmt.Sprintf("stash@{%d}", len(t.stashes)), place: replay.InStash}}
		_, _ = fmt.Sscan(line, &s.commit, &s.made) // git prints both
		// Git begins the subject with "WIP on main:" or "On main:", in any language.
		start, _, _ := strings.Cut(line, ":")
		if !strings.HasSuffix(start, "(no branch)") {
			s.branch = start[strings.LastIndexByte(start, ' ')+1:]
		}
		t.all, t.stashes = append(t.all, s.tip), append(t.stashes, s)
	}
	return err
}

// targets gives where work is meant to be: HEAD, and the branch that it landed on, if any.
func (t *tips) targets(landedOn string) []tip {
	if landedOn == "" {
		return []tip{t.head}
	}
	return slices.Concat([]tip{t.head}, t.branches[landedOn], t.pushed)
}

// linesOf gives the tips that continue a trace's work: its branch, what has since been stashed
// from that, and whatever the worktree in which it was done has now.
func (t *tips) linesOf(trace *replay.Trace) []tip {
	lines := slices.Clone(t.branches[trace.Work.Branch])
	for _, s := range t.stashes {
		if s.branch == trace.Work.Branch && s.made >= trace.Time.Std().Unix() {
			lines = append(lines, s.tip)
		}
	}
	for _, checkout := range t.checkouts {
		switch {
		case trace.Saved || checkout.Path != trace.Worktree:
		case checkout.Branch == "":
			lines = append(lines, detached(checkout))
		default:
			lines = append(lines, tip{checkout.Head, checkout.Branch, replay.OnBranch})
		}
	}
	return lines
}

func commitsOf(tips []tip) []string {
	commits := make([]string, len(tips))
	for i, t := range tips {
		commits[i] = t.commit
	}
	return commits
}
