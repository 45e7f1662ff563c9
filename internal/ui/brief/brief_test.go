package brief_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/brief"
	"github.com/taskledger/taskledger/projections"
)

func inClaudeCode(tool string) string { return "mcp__taskledger__" + tool }

func TestABriefIsBoundedAndSafeWhateverItHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := func() string {
			return strings.Repeat(
				rapid.SampledFrom([]string{"a", "𝔸", "\x1b", "\n- ", `"`}).Draw(t, "unit"),
				rapid.SampledFrom([]int{1, 40, 256, 1000}).Draw(t, "n"),
			)
		}
		group := func() query.Group {
			g := query.Group{Total: 1 << 30}
			for range rapid.SampledFrom([]int{1, 3, 12}).Draw(t, "tasks") {
				g.Tasks = append(g.Tasks, query.Glance{
					Row: projections.Row{
						ID:      1 << 30,
						Status:  projections.InProgress,
						Subject: words(),
						Owner:   words(),
						Origin:  &events.Origin{Worktree: words()},
					},
					Description: words(), LastNote: &projections.Note{Actor: words(), Text: "NOTE" + words()},
				})
			}
			return g
		}
		b := query.BriefResult{
			List: strings.Repeat(
				"l",
				64,
			),
			Counts: projections.Counts{
				Total:      1 << 30,
				Completed:  1 << 30,
				Pending:    1 << 30,
				Ready:      1 << 30,
				Blocked:    1 << 30,
				InProgress: 1 << 30,
			},
			Here:      group(),
			Elsewhere: group(),
			Ready:     group(),
			Questions: group(),
			Held:      group(),
			Unread:    1 << 30,
			Newest:    &projections.Message{From: words(), To: words(), Text: words()},
		}
		text := brief.Text(b, group(), rapid.SampledFrom([]brief.ToolName{nil, inClaudeCode}).Draw(t, "names"))
		here, _, _ := strings.Cut(text, "Under way elsewhere")
		switch {
		case len(text) > brief.MaxSize:
			t.Fatalf("%d bytes", len(text))
		case !utf8.ValidString(text), strings.Contains(text, "\x1b"), strings.Contains(text, "\n- \n"):
			t.Fatalf("unsafe: %q", text)
		case !strings.Contains(here, "NOTE"):
			t.Fatalf("this worktree's last note is missing:\n%s", text)
		}
	})
}
