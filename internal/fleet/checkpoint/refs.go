package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// refOf names the ref of a task's claim: refs/taskledger/LEDGER/LIST/TASK/TOKEN-TIME. The time
// tells apart the ledgers that have one name, such as a restored one and its original.
func refOf(ledger string, task *projections.Row) string {
	return fmt.Sprintf("%s%s/%s/%s/%d-%s", events.CheckpointRefs, ledger, task.List, task.ID, task.Claim,
		strconv.FormatInt(int64(task.ClaimedAt), 36))
}

func (k *Keeper) pruneIfDue() {
	k.mu.Lock()
	due := time.Since(k.pruned) > pruneEvery
	if due {
		k.pruned = time.Now()
	}
	k.mu.Unlock()
	if !due {
		return
	}
	if repository, err := k.open(); err == nil {
		ask := func(q replay.SpentCheckpoints) (replay.SpentRefs, error) { return client.Query(k.ctx, k.client, q) }
		_ = prune(k.ctx, repository.Unnoticed(), k.client.Options().Ledger, ask) // the next process tries again
	}
}

// tasksAtOnce keeps a question about refs within a request's size.
const tasksAtOnce = 5000

// prune removes the refs that the ledger knows as its own, and has no more use for.
func prune(
	ctx context.Context, dir git.Dir, ledger string, ask func(replay.SpentCheckpoints) (replay.SpentRefs, error),
) error {
	prefix := events.CheckpointRefs + ledger + "/"
	out, err := dir.Run(ctx, "for-each-ref", "--format=%(refname)", prefix)
	if err != nil {
		return err
	}
	var script strings.Builder
	for refs := range slices.Chunk(strings.Fields(out), tasksAtOnce) {
		spent, err := ask(replay.SpentCheckpoints{Tasks: tasksOf(refs, prefix)})
		if err != nil {
			return err
		}
		for _, ref := range spent.Refs {
			// An event may name any ref, and git has listed these in order.
			if _, here := slices.BinarySearch(refs, ref); here {
				fmt.Fprintf(&script, "delete %s\n", ref)
			}
		}
	}
	if script.Len() == 0 {
		return nil
	}
	return dir.WithInput(script.String()).Do(ctx, "update-ref", "--no-deref", "--stdin")
}

func tasksOf(refs []string, prefix string) map[string][]events.TaskID {
	tasks := map[string][]events.TaskID{}
	for _, ref := range refs {
		list, rest, _ := strings.Cut(strings.TrimPrefix(ref, prefix), "/")
		name, _, _ := strings.Cut(rest, "/")
		id, ok := events.ParseTaskID(name)
		if ids := tasks[list]; ok && (len(ids) == 0 || ids[len(ids)-1] != id) {
			tasks[list] = append(ids, id)
		}
	}
	return tasks
}
