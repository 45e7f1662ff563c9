package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/fleet/whereabouts"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, reportVerb) }

// screenRows is how many items of each part fit one screen.
const screenRows = 12

func reportVerb(a *app) *cobra.Command {
	var report replay.Report
	formats := map[string]func(reportPage){"text": a.printTextReport, "markdown": a.printMarkdownReport}
	format := formats["text"]
	cmd := &cobra.Command{
		Use:        "report",
		SuggestFor: []string{"summary", "digest", "standup"},
		Short:      "Show what needs you, what was completed, and what is running",
		Long: `Show what someone who left agents running should know. First come the open
questions and incidents, of any age, the most urgent first. Then come the tasks that
were completed in the last 24 hours, or since POINT, and those in progress.`,
		Example: `  taskledger report
  taskledger report --since 12h --all-lists
  taskledger report --format markdown --limit 100`,
		Args: takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			if report.Limit == 0 && !a.json {
				report.Limit = screenRows
			}
			digest, err := whereabouts.Report(ctx, c, report, a.tellOfGit)
			if err == nil {
				addBackupFailure(c, &digest, cmp.Or(report.Limit, replay.DefaultNeedsLimit))
			}
			return show(a, digest, err, func(digest replay.Digest) { format(pageOf(digest, report)) })
		}),
	}
	searchFlags(cmd, &report.AllLists, &report.StalledAfter)
	cmd.Flags().Var(point(&report.Since), "since", "count completions and cost from this point on (default 24h)")
	cmd.Flags().IntVar(&report.Limit, "limit", 0, "at most `N` items in each part (default 12, and more with --json)")
	cmd.Flags().Func("format", "`FORMAT` is text (default) or markdown", func(name string) error {
		format = formats[name]
		if format == nil {
			return errors.New("use text or markdown")
		}
		return nil
	})
	return cmd
}

func (a *app) printTextReport(page reportPage) {
	a.println("%s", a.paint(bold, page.headline))
	a.println("%s", page.standing)
	if len(page.needs) > 0 {
		a.println("\n%s", a.paint(bold, "Needs you"))
	}
	for _, need := range page.needs {
		summary := wrap(render.Line(need.Summary), len(need.Kind)+4, a.columns())
		a.println("  %s  %s", a.paint(yellow, string(need.Kind)), summary)
		a.println("    %s", a.remedyLine(need.Remedy))
	}
	a.printMore(page.moreNeeds, len(page.needs))
	for _, part := range page.parts {
		a.println("\n%s", a.paint(bold, render.Line(part.title)))
		var table strings.Builder
		columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
		for _, row := range part.rows {
			cells := append([]string{row.id, phrase.Clip(row.subject, 44), row.commit}, row.facts...)
			for i, cell := range cells {
				cells[i] = render.Line(cell)
			}
			_, _ = fmt.Fprintln(columns, "  "+strings.Join(cells, "\v")+"\v") // a builder never fails
		}
		_ = columns.Flush()
		for line := range strings.Lines(table.String()) {
			a.println("%s", strings.TrimRight(line, " \n"))
		}
		a.printMore(part.more, len(part.rows))
	}
}

// columns is the width of the terminal, or zero if the output goes elsewhere.
func (a *app) columns() (width int) {
	if file, ok := a.stdout.(*os.File); ok {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return width
}

// wrap breaks text that starts at a column into indented lines, unless width is zero.
func wrap(text string, column, width int) string {
	const indent = "    "
	words := strings.Fields(text)
	for i, word := range words {
		size := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case width > 0 && column+size >= width:
			words[i], column = "\n"+indent+word, len(indent)
		default:
			words[i], column = " "+word, column+1
		}
		column += size
	}
	return strings.Join(words, "")
}

func (a *app) printMore(n, shown int) {
	if n > 0 {
		a.println("  %s", a.paint(dim, fmt.Sprintf("and %d more; see all with --limit %d", n, shown+n)))
	}
}

// printMarkdownReport uses lists, since a chat shows no table.
func (a *app) printMarkdownReport(page reportPage) {
	more := func(n int) {
		if n > 0 {
			a.println("- and %d more", n)
		}
	}
	a.println("**%s**\n\n%s", page.headline, page.standing)
	if len(page.needs) > 0 {
		a.println("\n### Needs you\n")
	}
	for _, need := range page.needs {
		a.println("- **%s**: %s", render.Markdown(string(need.Kind)), render.Markdown(need.Summary))
		a.println("  - %s: %s", render.Markdown(strings.TrimSuffix(need.Advice, ".")), render.Code(need.Command))
	}
	more(page.moreNeeds)
	for _, part := range page.parts {
		a.println("\n### %s\n", render.Markdown(part.title))
		for _, row := range part.rows {
			var facts []string
			for _, fact := range append([]string{row.commit}, row.facts...) {
				if fact != "" {
					facts = append(facts, render.Markdown(fact))
				}
			}
			a.println("- **%s** %s — %s",
				render.Markdown(row.id), render.Markdown(row.subject), strings.Join(facts, " · "))
		}
		more(part.more)
	}
}
