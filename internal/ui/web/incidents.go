package web

import (
	"context"
	"slices"

	"github.com/taskledger/taskledger/internal/fleet/whereabouts"
	"github.com/taskledger/taskledger/replay"
)

// shownIncidents bounds the page.
const shownIncidents = 200

type incidentsView struct {
	*frame
	// Incidents has the open ones and then the settled ones, each with the newest first.
	Incidents     []replay.Incident
	Open, Settled int
	// Cut says that there are more.
	Cut bool
	// Trouble says what is amiss with the incidents that look at git.
	Trouble string
}

func loadIncidents(ctx context.Context, r request) (_ any, err error) {
	r.Title = "Incidents"
	view, query := incidentsView{frame: r.frame}, replay.Incidents{Last: shownIncidents}
	if r.Past() {
		if r.Seq() == 0 {
			return view, nil
		}
		query.Until = r.Seq()
	} else { // git tells only of the present
		query.Found, err = whereabouts.Incidents(ctx, r.client, false, func(text string) { view.Trouble = text })
		if err != nil {
			return nil, err
		}
	}
	all, err := r.client.Incidents(ctx, query)
	if err != nil {
		return nil, err
	}
	query.Open = true
	open, err := r.client.Incidents(ctx, query)
	if err != nil {
		return nil, err
	}
	settled := slices.DeleteFunc(all.Incidents, func(incident replay.Incident) bool { return !incident.Settled })
	view.Incidents = slices.Concat(settled, open.Incidents)
	slices.Reverse(view.Incidents)
	view.Incidents = view.Incidents[:min(len(view.Incidents), shownIncidents)]
	view.Open, view.Settled = open.Total, max(all.Total-open.Total, 0)
	view.Cut = len(view.Incidents) < all.Total
	return view, nil
}
