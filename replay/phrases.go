package replay

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// clip is words.Clip, on one line.
func clip(text string, most int) string { return oneLine(phrase.Clip(strings.TrimSpace(text), most)) }

// oneLine keeps users' text from passing for a sentence of ours.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func quote(text string) string { return "“" + clip(text, 200) + "”" }

func title(task *projections.Task) string {
	return task.ID.String() + " “" + clip(task.Subject, 80) + "”"
}

func runTitle(run *projections.Run) string {
	role := ""
	if run.Role != "" {
		role = string(run.Role) + ": "
	}
	return fmt.Sprintf("%s (%s`%s`)", run.ID, role, clip(shellquote.Join(run.Command...), 80))
}

// someone stands in for the owner that an imported claim may lack.
func someone(name string) string { return cmp.Or(name, "an unnamed agent") }

// series joins items as "a, b and c".
func series(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
