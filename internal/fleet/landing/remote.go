package landing

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/fleet/git"
)

// remotePatience bounds one fetch or push, so that a dead connection cannot hold a task for ever.
const remotePatience = 15 * time.Minute

// Remote is a branch of another repository, which workers on several machines can share.
// Git runs in the worker's own checkout, where a relative URL has its meaning.
type Remote struct {
	repo           *git.Repo
	remote, branch string
	// copy is the ref that holds the branch as it was last fetched.
	copy     string
	fetching sync.Mutex
}

// Unreachable is the error of a remote that does not answer, which is an outage.
type Unreachable struct{ error }

func openRemote(ctx context.Context, repo *git.Repo, remote, branch string, create bool) (*Remote, error) {
	digest := sha256.Sum256([]byte(remote + "\n" + branch))
	r := &Remote{repo: repo, remote: remote, branch: branch, copy: fmt.Sprintf("%s%x", git.WorkRefs, digest[:8])}
	tips, err := r.Branches(ctx, branch)
	switch {
	case err != nil:
		return nil, commands.Invalid.Errorf("cannot use the remote %.200q: %v", remote, err).
			WithHint("Check it with `git ls-remote`. It must work without a prompt.")
	case tips[branch] != "":
		return r, nil
	case !create:
		return nil, commands.Invalid.Errorf("the remote has no branch %s to land on", branch).
			WithHint("Push it first, or have it made from HEAD with --land=%s.", branch)
	}
	pushErr := r.push(ctx, branch, "", "HEAD")
	if _, err := r.Tip(ctx); err != nil { // another machine may have made it meanwhile
		return nil, commands.Invalid.Errorf("cannot make the branch %s on the remote: %v",
			branch, errors.Join(pushErr, err)).
			WithHint("Push it yourself, or name another with --land=BRANCH.")
	}
	return r, nil
}

// Name implements Target.
func (r *Remote) Name() string { return r.branch }

func (*Remote) pollEvery() time.Duration { return 5 * time.Second }

func (r *Remote) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, remotePatience,
		fmt.Errorf("git %s took over %s", args[0], remotePatience))
	defer cancel()
	return r.repo.Run(ctx, args...)
}

// Branches gives the commit of each branch of the remote that matches a pattern.
func (r *Remote) Branches(ctx context.Context, pattern string) (map[string]string, error) {
	out, err := r.run(ctx, "ls-remote", "--", r.remote, git.Heads+pattern)
	if err != nil {
		return nil, Unreachable{err}
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, branch, ok := strings.Cut(strings.TrimSpace(line), "\t"+git.Heads); ok {
			tips[branch] = commit
		}
	}
	return tips, nil
}

func (r *Remote) fetch(ctx context.Context, refspec string) error {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	// Fetching looks at every worktree, and other workers fetch into the same ref.
	var err error
	for range 3 {
		_, err = r.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
			"--", r.remote, refspec)
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

// Tip implements Target.
func (r *Remote) Tip(ctx context.Context) (string, error) {
	fetchErr := r.fetch(ctx, "+"+git.Heads+r.branch+":"+r.copy)
	if fetchErr == nil {
		return r.repo.Resolve(ctx, r.copy)
	}
	if tips, err := r.Branches(ctx, r.branch); err == nil && tips[r.branch] == "" {
		return "",
			&Gone{commands.Invalid.Errorf("the remote no longer has the branch %s, which work lands on", r.branch).
				WithHint("Start the worker again with --land=BRANCH. It goes on from the saved work.")}
	}
	return "", Unreachable{fetchErr}
}

// Fetch brings in a task's branch, if the remote has it.
func (r *Remote) Fetch(ctx context.Context, branch string) error {
	tips, err := r.Branches(ctx, branch)
	if err != nil || tips[branch] == "" {
		return err
	}
	if err := r.fetch(ctx, git.Heads+branch); err != nil {
		return Unreachable{err}
	}
	return nil
}

// push moves a branch of the remote, but only from the given commit. An empty one stands
// for no branch, on either side.
func (r *Remote) push(ctx context.Context, branch, from, to string) error {
	ref := git.Heads + branch
	_, err := r.run(ctx, "push", "--quiet", "--no-follow-tags", "--force-with-lease="+ref+":"+from,
		"--", r.remote, to+":"+ref)
	return err
}

// Publish pushes a task's commit in place of the one that was saved before, and returns
// the branch that has it. That is another if this one holds anything else.
func (r *Remote) Publish(ctx context.Context, branch, earlier, commit string) (string, error) {
	pushErr := r.push(ctx, branch, earlier, commit)
	if pushErr == nil {
		return branch, nil
	}
	tips, err := r.Branches(ctx, branch)
	if err != nil {
		return "", err
	}
	from := tips[branch]
	// A push whose worker was killed before it could say so has left an ancestor there.
	if ours, _ := r.repo.Contains(ctx, commit, from); from != "" && from != earlier && !ours {
		branch, from = fmt.Sprintf("%s-%.10s", branch, commit), ""
	}
	if err := r.push(ctx, branch, from, commit); err != nil {
		return "", fmt.Errorf("the remote refused the branch %s, and must allow such branches: %w", branch, err)
	}
	return branch, nil
}

// Delete removes a landed task's branch from the remote, unless it has moved on from commit.
func (r *Remote) Delete(ctx context.Context, branch, commit string) error {
	err := r.push(ctx, branch, commit, "")
	if err != nil {
		if tips, listErr := r.Branches(ctx, branch); listErr == nil && tips[branch] == "" {
			return nil
		}
	}
	return err
}

func (r *Remote) move(ctx context.Context, from, to string, confirm func() error) error {
	if err := confirm(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	pushErr := r.push(ctx, r.branch, from, to)
	if pushErr == nil {
		// The copy may be all that shows here that the work has landed. If it has moved, a fetch did that.
		r.fetching.Lock()
		defer r.fetching.Unlock()
		_ = r.repo.Do(ctx, "update-ref", r.copy, to, from)
		return nil
	}
	// If the push arrived and only its answer was lost, the next round finds the work in.
	tip, err := r.Tip(ctx)
	switch {
	case err != nil:
		return err
	case tip != from:
		return errMoved
	}
	return &Obstacle{Why: fmt.Sprintf("the remote refused to move %s: %v", r.branch, pushErr)}
}

func (*Remote) obstacle(context.Context, string, string) error { return nil }
