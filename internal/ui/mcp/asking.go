package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/hint"
	"github.com/taskledger/taskledger/projections"
)

func (c *connection) askingTools() []tool {
	return []tool{{
		name: "TaskAsk", run: typed(c.ask),
		params: []param{
			{
				name: "text", kind: aString, required: true, aliases: []string{"question"},
				about: "The question, with all that is needed to answer it",
			},
			{name: "options", kind: aList, prose: true, about: "Suggested answers"},
			{name: "blocks", kind: aList, aliases: []string{"taskId"}, about: "Tasks that must wait for the answer"},
		},
		about: "Put a question to a person, when a decision is not yours to make. It becomes a held task whose " +
			"result will be the answer. This does not wait: go on with other work, and look with TaskGet later.",
	}}
}

func (c *connection) ask(ctx context.Context, ask commands.Ask) (string, error) {
	question, err := c.ledger.Ask(ctx, ask)
	if err != nil {
		return "", err
	}
	return c.asked(&question.Row), nil
}

func (c *connection) asked(question *projections.Row) string {
	switch {
	case c.worker == nil:
		return fmt.Sprintf(
			"Asked as %s. Tell the user, who answers with %s; TaskGet then shows the answer as its result.",
			question.ID, c.ledger.SuggestIn(hint.Answer(question.ID, commands.AsksApproval(question.Labels))))
	case question.List == c.worker.List && slices.Contains(question.Blocks, c.worker.Task):
		return fmt.Sprintf("Asked as %s. Stop now: %s runs again once it is answered.", question.ID, c.worker.Task)
	}
	return fmt.Sprintf("Asked as %s. Your own task does not wait for the answer.", question.ID)
}
