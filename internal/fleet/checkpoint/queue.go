package checkpoint

import (
	"fmt"
	"time"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

// request asks for a checkpoint, unless the claim has had its last. Requests that come during
// a scan share the next one. The caller holds the lock.
func (k *Keeper) request(c *Claim) {
	if c.due || k.claims[c.task] != c {
		return
	}
	c.due, c.latest = true, make(chan struct{})
	waiting, served := k.due[c.worktree]
	k.due[c.worktree] = append(waiting, c)
	if !served {
		k.saving.Go(func() { k.serve(c.worktree) })
	}
}

// serve makes the checkpoints that are due in a worktree, until none is.
func (k *Keeper) serve(worktree string) {
	for {
		due := k.takeDue(worktree)
		if len(due) == 0 {
			return
		}
		began := time.Now()
		dir, files, failure := k.scan(worktree, due[len(due)-1].private)
		for _, r := range due {
			err := failure
			if err == nil {
				err = r.save(k.ctx, dir, r.share(files))
			}
			k.report(r.Claim, err)
			close(r.done)
		}
		k.pruneIfDue()
		if k.unhurried {
			select {
			case <-time.After(min(3*time.Since(began), maxRest)):
			case <-k.closing:
			}
		}
	}
}

type request struct {
	*Claim
	done chan struct{}
	// heir is the first claim that began in the worktree after this one ended, or nil.
	heir *Claim
}

// share leaves out what was done after the claim's end, if its heir's checkpoints will have that.
func (r request) share(files snapshot) snapshot {
	if r.heir == nil {
		return files
	}
	return files.before(r.heir.began, r.heir.headAtClaim)
}

func (k *Keeper) takeDue(worktree string) (due []request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range k.due[worktree] {
		due, c.due = append(due, request{c, c.latest, c.heir}), false
	}
	k.due[worktree] = nil
	if len(due) == 0 {
		delete(k.due, worktree)
	}
	return due
}

func (k *Keeper) scan(worktree string, private []string) (dir git.Dir, files snapshot, err error) {
	repository, err := k.open()
	if err != nil {
		return dir, files, err
	}
	dir = repository.At(worktree).Unnoticed()
	dir.Limit = gitLimit
	files, err = scan(k.ctx, dir, private)
	return dir, files, err
}

func (k *Keeper) report(c *Claim, err error) {
	if err == nil || k.ctx.Err() != nil {
		return
	}
	k.told.Do(func() {
		k.tell(fmt.Sprintf("A checkpoint of %s failed, so `recover` may lack its files: %v. This is said only once.",
			c.task.id, err))
	})
}
