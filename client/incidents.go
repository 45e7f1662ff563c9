package client

import (
	"context"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Incidents finds where work was lost, or may have been.
func (c *Client) Incidents(ctx context.Context, incidents replay.Incidents) (replay.Findings, error) {
	return call(ctx, c, api.Incidents, incidents)
}

// Report tells what needs a person, what was completed, and what is running.
func (c *Client) Report(ctx context.Context, report replay.Report) (replay.Digest, error) {
	return call(ctx, c, api.Report, report)
}

// Dismissal names incidents by the event that shows them, in whichever list that is.
type Dismissal struct {
	Seq uint64
	// Kind and Task, if set, pick among the incidents of that event.
	Kind replay.Kind
	Task projections.Ref
	// StalledAfter and Found are as in the replay.Incidents that gave them.
	StalledAfter events.Duration
	Found        []replay.Incident
}

// Dismiss settles incidents by the caller's word, and returns them. If they are all
// settled already, it changes nothing.
func (c *Client) Dismiss(ctx context.Context, d Dismissal) ([]replay.Incident, error) {
	named, err := c.named(ctx, d)
	if err == nil && len(named) == 0 {
		// The caller may have seen it under a shorter limit than it gives now.
		d.StalledAfter = 1
		named, err = c.named(ctx, d)
	}
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return nil, commands.ErrNoIncident(d.Seq)
	}
	open := slices.DeleteFunc(slices.Clone(named), func(incident replay.Incident) bool { return incident.Settled })
	if len(open) == 0 {
		return named, nil
	}
	dismiss := commands.Dismiss{Seq: d.Seq}
	for i, incident := range open {
		ref := events.IncidentRef{Kind: string(incident.Kind), Task: incident.Task}
		dismiss.Incidents = append(dismiss.Incidents, ref)
		open[i].Settled, open[i].DismissedBy = true, c.options.Agent
	}
	inList, err := c.InList(open[0].List)
	if err != nil {
		return nil, err
	}
	if _, err := call(ctx, inList, api.Dismiss, dismiss); err != nil {
		return nil, err
	}
	return open, nil
}

func (c *Client) named(ctx context.Context, d Dismissal) ([]replay.Incident, error) {
	task, isID := events.ParseTaskID(string(d.Task))
	if d.Task != "" && !isID {
		return nil, commands.Invalid.Errorf("%.80q is not a task's ID", string(d.Task)).
			WithHint("Give the one that the incident names, such as task_001.")
	}
	if d.Seq == 0 {
		return nil, nil
	}
	found, err := c.Incidents(ctx, replay.Incidents{
		StalledAfter: d.StalledAfter, AllLists: true, Found: d.Found, From: d.Seq, Until: d.Seq,
	})
	return slices.DeleteFunc(found.Incidents, func(incident replay.Incident) bool {
		return d.Kind != "" && incident.Kind != d.Kind || isID && incident.Task != task
	}), err
}
