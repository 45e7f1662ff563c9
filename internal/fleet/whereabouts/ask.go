// Package whereabouts finds out where tasks' work lies now, from git and the disk, for the
// incidents and the stories that the pure packages word. It changes nothing.
package whereabouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

const (
	// incidentBytes keeps the incidents that are handed to the ledger within one request.
	incidentBytes = events.MaxRequest - 64<<10
	// outputBytes is how much of a run's output is read for its last lines.
	outputBytes = 2 << 10
)

// Incidents gives the incidents that only the repository around the client's folder shows, for
// replay.Incidents.Found. If git fails, or there is work to look for and no repository, tell is
// given a sentence about that, and the caller can still answer all that needs no repository.
func Incidents(ctx context.Context, c *client.Client, allLists bool, tell func(string)) ([]replay.Incident, error) {
	traces, places, err := locateAll(ctx, c, allLists, tell)
	return incidentsOf(traces, places, tell), err
}

// locateAll gives the ledger's traces, and their places unless it could not look.
func locateAll(
	ctx context.Context, c *client.Client, allLists bool, tell func(string),
) ([]replay.Trace, []replay.Whereabouts, error) {
	trail, err := client.Query(ctx, c, replay.Traces{AllLists: allLists})
	if err != nil || len(trail.Traces) == 0 {
		return nil, nil, err
	}
	if !inGit(c) {
		tell("Lost and unlanded work was not looked for. To see it, run `taskledger incidents` in the repository.")
		return trail.Traces, nil, nil
	}
	places, err := Locate(ctx, c.Options().WorkDir, trail.Traces)
	if err != nil {
		tell(fmt.Sprintf("Lost and unlanded work was not looked for: %v", err))
	}
	return trail.Traces, places, nil
}

func incidentsOf(traces []replay.Trace, places []replay.Whereabouts, tell func(string)) []replay.Incident {
	var found []replay.Incident
	for i, place := range places {
		if incident, ok := traces[i].Incident(place); ok {
			found = append(found, incident)
		}
	}
	kept := mostUrgent(found)
	if len(kept) < len(found) {
		tell(fmt.Sprintf("Of the %d incidents that git shows, only %d are counted.", len(found), len(kept)))
	}
	return kept
}

// mostUrgent keeps as many as fit a request: lost work first, and then the newest.
func mostUrgent(found []replay.Incident) []replay.Incident {
	slices.SortFunc(found, func(a, b replay.Incident) int {
		if a.Kind != b.Kind && a.Kind == replay.WorkLost {
			return -1
		} else if a.Kind != b.Kind {
			return 1
		}
		return cmp.Compare(b.Seq, a.Seq)
	})
	size := 0
	for i, incident := range found {
		text, _ := events.Marshal(incident) // it holds only strings and numbers
		size += len(text) + 1
		if size > incidentBytes {
			return found[:i]
		}
	}
	return found
}

// Why tells a task's story with what can be seen of its attempts from here.
func Why(ctx context.Context, c *client.Client, why replay.Why) (replay.Story, error) {
	story, err := c.Why(ctx, why)
	if err != nil || len(story.Attempts) == 0 {
		return story, err
	}
	why.Seen = See(ctx, c, story.Attempts)
	return c.Why(ctx, why)
}

// See looks at what a task's attempts have left on this machine, for replay.Why.Seen. What
// cannot be seen is left out, and the story then claims nothing about it.
func See(ctx context.Context, c *client.Client, attempts []replay.Attempt) replay.Seen {
	seen := replay.Seen{
		Work: map[string]replay.Whereabouts{}, Folders: map[string]bool{}, Outputs: map[events.RunID]replay.OutputEnd{},
	}
	host, _ := os.Hostname()
	// For a hosted client this machine is the server's, of which its caller must learn nothing.
	isHere := func(origin *events.Origin) bool { return !c.IsHosted() && origin != nil && origin.Host == host }
	var traces []replay.Trace
	for _, attempt := range attempts {
		if trace, ok := attempt.Trace(); ok {
			traces = append(traces, trace)
		}
		origins := []*events.Origin{attempt.Origin}
		for i, run := range attempt.Runs {
			origins = append(origins, run.Origin)
			var end replay.OutputEnd
			end.Gone = isHere(run.Origin) && run.Status != events.Running && gone(run.OutputFile)
			// A host's output is for programs, and a failure's note has its last words.
			if (i == len(attempt.Runs)-1 || run.Role == "" || !run.Passed()) && run.Usage == nil {
				end.Lines = lastLines(ctx, c, run.ID)
			}
			seen.Outputs[run.ID] = end
		}
		for _, origin := range origins {
			if isHere(origin) && origin.Worktree != "" {
				seen.Folders[origin.Worktree] = !gone(origin.Worktree)
			}
		}
	}
	if inGit(c) {
		places, _ := Locate(ctx, c.Options().WorkDir, traces)
		for i, place := range places {
			seen.Work[traces[i].Work.Commit] = place
		}
	}
	return seen
}

// inGit reports whether the client's caller works in a repository on this machine.
func inGit(c *client.Client) bool {
	if c.IsHosted() {
		return false
	}
	_, found := repo.Find(c.Options().WorkDir)
	return found
}

func gone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func lastLines(ctx context.Context, c *client.Client, run events.RunID) []string {
	end, _ := c.Output(ctx, client.Output{ID: projections.Ref(run.String()), Tail: outputBytes})
	lines := strings.FieldsFunc(end.Output, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(len(lines)-replay.OutputLines, 0):]
}
