//go:build !windows

package gateway_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/internal/testkit/hostbed"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

func TestClaudeCodeWorksOverHTTP(t *testing.T) {
	t.Parallel()
	hostbed.Run(t, "claude", func(t *testing.T, bed *hostbed.Bed) {
		// In the bed's own network, every address is still only loopback.
		team := testbed.Listen(t, testbed.Dir(t), "--listen", "0.0.0.0:0", "--behind-proxy")
		address := "http://127.0.0.1:" + testbed.Must(url.Parse(team.URL))(t).Port() + "/mcp"
		bed.Output("claude", "mcp", "add", "--transport", "http", "taskledger", address,
			"--header", "Authorization: Bearer "+team.Token("ann", ""))
		bed.Script(
			hostbed.Call("TaskCreate", hostbed.Args{"subject": "From afar"}),
			hostbed.Call("TaskClaim", nil),
			hostbed.Call("TaskUpdate", hostbed.Args{"taskId": "1", "status": "completed"}),
			hostbed.Say("Done"))
		bed.Output("claude", "--print", "Work", "--allowedTools", "mcp__taskledger")
		task, err := team.Owner.Get(t.Context(), replay.Get{ID: "1"})
		if err != nil || task.Status != projections.Completed || task.Owner != "claude-code@ann" {
			t.Errorf("got %+v, %v after:\n%s", task.Row, err, strings.Join(bed.Last().Results, "\n"))
		}
	})
}
