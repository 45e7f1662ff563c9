package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/hint"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
)

func init() { register(groupAgents, askVerb) }

func askVerb(a *app) *cobra.Command {
	var ask commands.Ask
	cmd := &cobra.Command{
		Use:   "ask TEXT",
		Short: "Put a question to a person",
		Long: `Put a question to a person. It is a held task labelled question, which no worker
takes. The tasks that it blocks wait for the answer, and whoever claims them is shown it.`,
		Example: `  taskledger ask "Which database?" --option PostgreSQL --option SQLite --blocks 3
  taskledger list --label question --status pending`,
		Args: takes("TEXT"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			ask.Text = args[0]
			if err := a.readTexts(&ask.Text); err != nil {
				return err
			}
			if len(ask.Blocks) == 0 && workersTask(c) != "" {
				ask.Blocks = []projections.Ref{workersTask(c)}
			}
			question, err := c.Ask(ctx, ask)
			return show(a, question, err, func(question client.Task) { a.printQuestion(c, question) })
		}),
	}
	cmd.Flags().Var(commaList(&ask.Blocks, "IDS"), "blocks",
		`tasks that wait for the answer (default: inside "work", its task)`)
	cmd.Flags().StringArrayVar(&ask.Options, "option", nil, "the `TEXT` of a suggested answer; may be repeated")
	cmd.Flags().BoolVar(&ask.Approval, "approval", false, "ask for a yes or a no; a no holds the tasks that wait")
	return cmd
}

func (a *app) printQuestion(c *client.Client, question client.Task) {
	a.printBriefly(question)
	var metadata struct{ Options []string }
	_ = json.Unmarshal(question.Metadata, &metadata) // without options there are none to show
	for _, option := range metadata.Options {
		a.println("   • %s", render.Line(option))
	}
	answer := hint.Answer(question.ID, commands.AsksApproval(question.Labels))
	a.println("Answer with %s.", render.Line(c.SuggestIn(answer)))
}
