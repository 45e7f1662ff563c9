package whereabouts

import (
	"context"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/replay"
)

// Report gives a report with the incidents that git shows, and with the present place of each
// completed task's work. tell is as in Incidents.
func Report(ctx context.Context, c *client.Client, report replay.Report, tell func(string)) (replay.Digest, error) {
	traces, places, err := locateAll(ctx, c, report.AllLists, tell)
	if err != nil {
		return replay.Digest{}, err
	}
	report.Found = incidentsOf(traces, places, tell)
	digest, err := c.Report(ctx, report)
	byCommit := map[string]replay.Whereabouts{}
	for i, place := range places {
		byCommit[traces[i].Work.Commit] = place
	}
	for i, task := range digest.Completed {
		if task.Work != nil {
			digest.Completed[i].Whereabouts = byCommit[task.Work.Commit]
		}
	}
	return digest, err
}
