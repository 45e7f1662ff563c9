package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
)

func init() { register(groupAgents, answerVerb) }

func answerVerb(a *app) *cobra.Command {
	var answer commands.Answer
	cmd := &cobra.Command{
		Use:        "answer ID [TEXT]",
		SuggestFor: []string{"approve", "reject"},
		Short:      "Answer a question, or approve or reject",
		Long: `Answer a question. That frees the tasks that waited for it, and is shown to whoever
claims them. An approval needs --approve or --reject. A rejection puts those tasks on
hold, with the text as a note.`,
		Example: `  taskledger answer 7 "PostgreSQL, version 17"
  taskledger answer 8 --approve
  taskledger answer 8 --reject "Not before the audit"`,
		Args: takes("ID", "[TEXT]"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			answer.ID, answer.Text = optionalRef(args), strings.Join(args[1:], "")
			if err := a.readTexts(&answer.Text); err != nil {
				return err
			}
			done, err := c.Answer(ctx, answer)
			return show(a, done, err, func(commands.Done) {
				a.printDone(done)
				if answer.Reject && len(done.Blocks) > 0 {
					a.println("On hold: %s", commands.JoinIDs(done.Blocks, ", "))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&answer.Approve, "approve", false, "let the tasks behind an approval start")
	cmd.Flags().BoolVar(&answer.Reject, "reject", false, "put them on hold")
	return cmd
}
