package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func (c *checker) requires(line string) string {
	line = c.line("required command", line, events.MaxSubject)
	if _, err := shellquote.Split(line); err != nil {
		c.fail(Invalid.Errorf("the required command ends inside a quote or after a backslash").
			WithHint("Write it as you would type it in a shell."))
	}
	return line
}

// checkProof refuses unless the task's required command, if it has one, passed
// in its latest run since the claim, and did so where the work lies.
func (d *Draft) checkProof(task *projections.Task) error {
	if task.Requires == "" {
		return nil
	}
	proof := proofOf(task.Requires)
	facts := refusal.Facts{Kind: refusal.NoProof, Task: task.ID, List: d.Env.List, Command: proof.line}
	refuse := func(format string, args ...any) error {
		why := fmt.Sprintf(format, args...)
		return Unverified.Errorf("%s requires `%s` to pass, and %s", task.ID, task.Requires, why).WithFacts(facts)
	}
	if task.Claim == nil {
		facts.Kind = refusal.ProofNeedsClaim
		return refuse("only a run after its claim counts")
	}
	var latest *projections.Run
	// A holder may move to another worktree, unless a worker gave the task its own.
	since, home, movable := task.Token, task.Claim.Origin, !task.Claim.Isolated
	if task.Submission != nil {
		// Saved work keeps the proof that it had under an earlier claim.
		since, home = task.Submission.Claim, task.Submission.Origin
	}
	for run := range d.List().RunsOf(task.ID) {
		if run.Seq < since {
			break
		}
		if latest == nil && proof.is(run.Command) && (run.Role == "" || run.Role == events.RoleProof) {
			latest = run
		}
		if movable && run.Attempt == task.Token && run.Origin != nil && !sameWorktree(run.Origin, home) {
			home, movable = run.Origin, false
		}
	}
	switch {
	case latest == nil:
		return refuse("it has not run since the claim")
	case !latest.Passed():
		return refuse("its latest run, %s, %s", latest.ID, latest.Fate())
	case latest.Role == events.RoleProof, latest.Origin == nil, !inGit(home), sameWorktree(latest.Origin, home):
		return nil
	case movable && sameWorktree(latest.Origin, d.Origin):
		return nil
	}
	ran, lies := latest.Origin.Worktree, home.Worktree
	if latest.Origin.Host != home.Host {
		ran, lies = ran+" on "+latest.Origin.Host, lies+" on "+home.Host
	}
	facts.Kind, facts.WorkIn = refusal.ProofElsewhere, lies
	if movable {
		facts.MayMoveTo, facts.Claim = ran, task.Token
	}
	return refuse("its latest run, %s, passed in %s, and the work lies in %s", latest.ID, ran, lies)
}

// inGit reports whether an origin is a worktree. Any other folder says nothing
// of where its project ends.
func inGit(o *events.Origin) bool { return o != nil && o.Branch+o.Commit != "" }

func sameWorktree(a, b *events.Origin) bool {
	return a != nil && b != nil && a.Host == b.Host && a.Worktree == b.Worktree
}

// proof is a required command line, as a run can meet it.
type proof struct {
	// line is what to type after `run --`.
	line string
	// forms holds each list of words that counts as the command.
	forms [][]string
}

// proofOf reads a command line. One that needs a shell is met only by sh -c:
// typed bare, `a && b` would have the caller's shell run b outside the ledger.
func proofOf(line string) proof {
	p := proof{line: line, forms: [][]string{{"sh", "-c", line}}}
	words, err := shellquote.Split(line)
	special := unquoted(line)
	needsShell := err != nil || len(words) == 0 || strings.Contains(words[0], "=") || words[0] == "!" ||
		strings.ContainsAny(special, "|&;<>()$`") || strings.Contains(" "+special, " #")
	if !needsShell {
		p.forms = append(p.forms, words)
	}
	// The caller's shell would turn a pattern into other words.
	if needsShell || strings.ContainsAny(special, "*?[{") || strings.Contains(" "+special, " ~") {
		p.line = shellquote.Join(p.forms[0]...)
	}
	return p
}

func (p proof) is(command []string) bool {
	return slices.ContainsFunc(p.forms, func(form []string) bool { return slices.EqualFunc(form, command, matches) })
}

// unquoted blanks out each character of a command line that quoting keeps a
// shell from acting on.
func unquoted(line string) string {
	var quote rune
	escaped := false
	return strings.Map(func(r rune) rune {
		switch {
		case escaped:
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && r == '\t':
			return ' '
		case quote == 0, quote == '"' && (r == '$' || r == '`'):
			return r
		}
		return '_'
	}, line)
}
