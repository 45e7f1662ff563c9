package mcp_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
)

func TestAModelAndAProgramAreToldOfMasking(t *testing.T) {
	dir, c := ledger(t)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	h := connect(t, dir)
	h.ok("TaskCreate", `{"subject":"Rotate `+key+`"}`, "A secret (GitHub token) was stored as [redacted].")
	lacks(t, h.ok("TaskGet", `{"taskId":"1"}`, "Rotate [redacted]"), key, "A secret")

	var told []string
	ctx := client.WithMasked(context.Background(), func(kinds []string) { told = kinds })
	task, err := c.Create(ctx, commands.Create{Subject: key})
	if err != nil || task.Subject != "[redacted]" || !slices.Equal(told, []string{"GitHub token"}) {
		t.Errorf("made %q, and told %q: %v", task.Subject, told, err)
	}
}
