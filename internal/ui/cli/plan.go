package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func init() { register(groupTasks, planVerb) }

// maxPlanFile leaves room for the white space that a request does without.
const maxPlanFile = 4 * events.MaxRequest

func planVerb(a *app) *cobra.Command {
	var blockedBy []projections.Ref
	var ask string
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Add several tasks and their dependencies, whole or not at all",
		Long: `Add the tasks of a JSON file, or of standard input for -.

The file is {"tasks":[…]} or the bare array. A task has a subject, and may have
key, description, activeForm, priority, labels, parent, blockedBy, blocks, owner,
metadata, requires, held and notBefore. A reference is another task's key, in any
order, or the ID of an existing task.`,
		Example: `  taskledger plan - <<'EOF'
  [{"key": "schema", "subject": "Design the schema"},
   {"key": "api", "subject": "Build the API", "blockedBy": ["schema"]}]
  EOF
  taskledger plan plan.json --ask "Go ahead with this plan?"`,
		Args: takes("FILE"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			content, err := a.readFile(args[0], maxPlanFile)
			if err != nil {
				return err
			}
			plan, err := parsePlan(content)
			if err != nil {
				return commands.Invalid.Errorf("%s: %v", args[0], err).
					WithHint("See the form of a plan in `taskledger plan --help`.")
			}
			plan.BlockedBy, plan.Ask = append(plan.BlockedBy, blockedBy...), cmp.Or(ask, plan.Ask)
			if err := a.readTexts(&plan.Ask); err != nil {
				return err
			}
			planned, err := c.Plan(ctx, plan)
			return show(a, planned, err, func(planned commands.Planned) {
				for _, task := range planned.Tasks {
					a.printBriefly(task)
				}
				if planned.Question != nil {
					a.printQuestion(c, *planned.Question)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&ask, "ask", "", "have the whole plan wait until a person answers this `QUESTION`")
	cmd.Flags().Var(commaList(&blockedBy, "IDS"), "blocked-by", "have the whole plan wait for these tasks")
	return cmd
}

func parsePlan(content []byte) (plan commands.Plan, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
		err = decoder.Decode(&plan.Tasks)
	} else {
		err = decoder.Decode(&plan)
	}
	line := func(offset int64) int {
		return 1 + bytes.Count(content[:min(offset, int64(len(content)))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return plan, fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		what := "a plan or a task"
		if wrong.Field != "" {
			what = strconv.Quote(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:])
		}
		return plan, fmt.Errorf("line %d: %s cannot be a JSON %s", line(wrong.Offset), what, wrong.Value)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return plan, errors.New("it ends before the plan does")
	case err != nil:
		return plan, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(content[decoder.InputOffset():])) > 0:
		return plan, fmt.Errorf("line %d: there is more after the end of the plan", line(decoder.InputOffset()))
	case plan.Tasks == nil:
		return plan, errors.New(`it has no "tasks"`)
	}
	return plan, nil
}
