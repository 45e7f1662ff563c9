package replay

import (
	"math"
	"sort"

	"github.com/taskledger/taskledger/events"
)

// tally lets a report count and add up any stretch of a list's history without
// visiting it. Its slices only grow, so forks share them.
type tally struct {
	// Done leaves out answered questions, and what an import brought in as done.
	Done  []completion
	Spent []spending
}

type completion struct {
	Seq  uint32
	Task events.TaskID
}

// spending is the cost of all runs that had ended by an event.
type spending struct {
	Seq uint32
	USD float64
}

// doneBefore counts the completions before an event.
func (t *tally) doneBefore(seq uint64) int {
	return sort.Search(len(t.Done), func(i int) bool { return uint64(t.Done[i].Seq) >= seq })
}

func (t *tally) spend(seq uint64, usd float64) {
	if usd > 0 {
		t.Spent = append(t.Spent, spending{uint32(seq), t.spentBefore(seq) + usd})
	}
}

func (t *tally) spentBefore(seq uint64) float64 {
	i := sort.Search(len(t.Spent), func(i int) bool { return uint64(t.Spent[i].Seq) >= seq })
	if i == 0 {
		return 0
	}
	return t.Spent[i-1].USD
}

// roundCost drops the noise that adding fractions leaves.
func roundCost(usd float64) float64 { return math.Round(usd*1e6) / 1e6 }
