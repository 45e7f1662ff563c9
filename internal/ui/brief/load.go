// Package brief tells an agent that has no memory where its list stands.
package brief

import (
	"context"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/system/proc"
)

// Load asks what is under way in the client's worktree and elsewhere, and what is ready.
func Load(ctx context.Context, c *client.Client, q query.Brief) (query.BriefResult, error) {
	if under := c.Under(); under != nil && q.Claim == 0 {
		q.Claim = under.Claim
	}
	result, err := client.Query(ctx, c, q)
	if path := LeftBehind(c); path != "" {
		result.Backup = BackupNotice(c, path)
	}
	// Only this machine can tell how its processes stand, and only now.
	for i, task := range result.Here.Tasks {
		switch {
		case task.Process == nil || c.Options().Export != nil:
		case proc.Dead(*task.Process):
			result.Here.Tasks[i].Holder = query.DeadConnection
		case proc.Unrelated(*task.Process):
			result.Here.Tasks[i].Holder = query.SomeoneElse
		}
	}
	return result, err
}
