// Package hooks answers an agent host's hook calls: a brief when a session
// starts, a rare reminder, and a copy of the host's own task calls. Whatever goes
// wrong, the host goes on.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/brief"
	"github.com/taskledger/taskledger/internal/ui/render"
)

const (
	// startPatience leaves time to start a server. A prompt waits less, since a
	// person is waiting too and nothing is lost without an answer.
	startPatience, promptPatience = 4 * time.Second, time.Second
	// maxInput is far beyond any prompt or tool call, in bytes.
	maxInput = 64 << 20
)

// The hook events that get an answer.
const (
	SessionStart = "SessionStart"
	PromptSubmit = "UserPromptSubmit"
	ToolUsed     = "PostToolUse"
	// CursorSessionStart is Cursor's SessionStart, whose input and output differ too.
	CursorSessionStart = "sessionStart"
)

// input is what all of a host's calls have.
type input struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	WorkDir string `json:"cwd"`
	// Roots is what Cursor gives in place of WorkDir.
	Roots []string `json:"workspace_roots"`
	raw   json.RawMessage
	caller
}

// Output is what a host reads from a hook.
type Output struct {
	Specific *Addition `json:"hookSpecificOutput,omitempty"`
	// ForCursor takes the place of Specific.
	ForCursor string `json:"additional_context,omitempty"`
}

// Addition is text for the model, in answer to an event.
type Addition struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// Opener finds the ledger of a folder.
type Opener func(workDir string) (*client.Client, error)

// Answer reads one hook call of a host, and gives nil if there is nothing to say. It
// returns in time even if the input or the disk hangs, and never panics: a panic
// exits with 2, which hosts read as a veto.
func Answer(ctx context.Context, host string, stdin io.Reader, open Opener) (*Output, error) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	var output *Output
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the hook failed: %v", cause)
			}
			done <- err
		}()
		output, err = answer(ctx, host, stdin, open)
	}()
	select {
	case err := <-done:
		return output, err
	case <-ctx.Done():
		return nil, commands.Unavailable.Errorf("the hook got no answer within %s", startPatience).
			WithHint("See `taskledger status`.")
	}
}

func answer(ctx context.Context, host string, stdin io.Reader, open Opener) (*Output, error) {
	var in input
	if err := cmp.Or(json.NewDecoder(io.LimitReader(render.Reader(stdin), maxInput)).
		Decode(&in.raw), json.Unmarshal(in.raw, &in)); err != nil {
		return nil, commands.Invalid.Errorf("standard input is not a hook call: %v", err).
			WithHint("See `taskledger hook --help`.")
	}
	handle := map[string]func(context.Context, *client.Client, input) (string, error){
		SessionStart: start, CursorSessionStart: start, PromptSubmit: prompt, ToolUsed: mirror,
	}[in.Event]
	if handle == nil {
		return nil, nil
	}
	var err error
	if in.caller, err = callerOf(host, in.Event); err != nil {
		return nil, err
	}
	if in.WorkDir == "" && len(in.Roots) > 0 {
		in.WorkDir = in.Roots[0]
	}
	c, err := open(in.WorkDir)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	said, err := handle(ctx, c, in)
	if err != nil || said == "" {
		return nil, err
	}
	if strings.EqualFold(host, "gemini") {
		// It adds this to the prompt, where the file that follows an @ would be read in.
		said = strings.ReplaceAll(said, "@", `\@`)
	}
	if in.Event == CursorSessionStart {
		return &Output{ForCursor: said}, nil
	}
	return &Output{Specific: &Addition{in.Event, said}}, nil
}

// start gives the brief, unless there is nothing in it.
func start(ctx context.Context, c *client.Client, in input) (string, error) {
	briefing, err := load(ctx, c, in)
	if err != nil {
		return "", err
	}
	mirrored, err := unfinishedInMirror(ctx, c, in.Session)
	if err != nil || briefing.Counts.Total+briefing.Unread+mirrored.Total == 0 && briefing.Backup == "" {
		return "", err
	}
	memoryOf(c, in.Session).reset()
	return brief.Text(briefing, mirrored, in.toolName), nil
}

// load gets the brief for both of the agent's names: that of its MCP connection, and its shell's.
func load(ctx context.Context, c *client.Client, in input) (query.BriefResult, error) {
	var query query.Brief
	if in.client != "" {
		query.Alias = c.ConnectionName(in.client)
	}
	return brief.Load(ctx, c, query)
}
