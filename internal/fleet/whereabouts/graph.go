package whereabouts

import (
	"context"
	"strings"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

// A node numbers a commit of a graph.
type node int

const absent node = -1

// commitSet has a bit for each node.
type commitSet []uint64

func (s commitSet) has(n node) bool { return n != absent && s[n/64]&(1<<(n%64)) != 0 }

func (s commitSet) add(n node) { s[n/64] |= 1 << (n % 64) }

func (s commitSet) addExcept(more, except commitSet) {
	for i := range s {
		s[i] |= more[i] &^ except[i]
	}
}

// graph holds the commits that are newer than the oldest work, so that asking whether one
// contains another costs no process.
type graph struct {
	nodes map[string]node
	// firstParents has each node's commit after its first parent, which need not be in the graph.
	firstParents [][2]string
	parents      [][]node
	walked       map[string]commitSet
}

// readGraph reads the ancestors of some commits, down to those of floor.
func readGraph(ctx context.Context, dir git.Dir, commits []string, floor string) (*graph, error) {
	out, err := dir.WithInput(strings.Join(commits, "\n")+"\n^"+floor+"\n").Run(ctx, "rev-list", "--parents", "--stdin")
	g := &graph{nodes: map[string]node{}, walked: map[string]commitSet{}}
	var lines [][]string
	for line := range strings.Lines(out) {
		names := strings.Fields(line)
		g.nodes[names[0]], lines = node(len(lines)), append(lines, names)
		g.firstParents = append(g.firstParents, [2]string{append(names, "")[1], names[0]})
	}
	for _, names := range lines {
		var parents []node
		for _, name := range names[1:] {
			parents = append(parents, g.find(name))
		}
		g.parents = append(g.parents, parents)
	}
	return g, err
}

func (g *graph) find(commit string) node {
	if n, ok := g.nodes[commit]; ok {
		return n
	}
	return absent
}

func (g *graph) none() commitSet { return make(commitSet, len(g.parents)/64+1) }

// walk gives some commits and their ancestors.
func (g *graph) walk(commits ...string) commitSet {
	seen := g.none()
	for _, commit := range commits {
		g.visit(commit, seen, func(node) {})
	}
	return seen
}

// under is walk for a commit that is asked about often.
func (g *graph) under(commit string) commitSet {
	if g.walked[commit] == nil {
		g.walked[commit] = g.walk(commit)
	}
	return g.walked[commit]
}

// holders gives for each node the first of the tips that has it, or nil.
func (g *graph) holders(tips []tip) []*tip {
	holders, seen := make([]*tip, len(g.parents)), g.none()
	for i := range tips {
		g.visit(tips[i].commit, seen, func(n node) { holders[n] = &tips[i] })
	}
	return holders
}

// visit adds a commit and its ancestors to seen, and calls reached for each that is new there.
func (g *graph) visit(commit string, seen commitSet, reached func(node)) {
	for stack := []node{g.find(commit)}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if n != absent && !seen.has(n) {
			seen.add(n)
			reached(n)
			stack = append(stack, g.parents[n]...)
		}
	}
}
