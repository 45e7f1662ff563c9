package mcp_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
)

func TestAMalformedLineIsAnsweredAndEndsNothing(t *testing.T) {
	dir, lead := ledger(t)
	cmd := testbed.Command(t, dir, "mcp")
	in, out := testbed.Must(cmd.StdinPipe())(t), bufio.NewReader(testbed.Must(cmd.StdoutPipe())(t))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = in.Close(); _ = cmd.Wait() }()
	exchange := func(line string, words ...string) {
		t.Helper()
		testbed.Must(fmt.Fprintln(in, line))(t)
		has(t, testbed.Must(out.ReadString('\n'))(t), words...)
	}
	call := func(tool, args string) string {
		return `{"jsonrpc":"2.0","id":2,"method":"tools/call",` +
			`"params":{"name":"` + tool + `","arguments":` + args + `}}`
	}
	exchange("\ufeff"+`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}`,
		"result")
	exchange(call("TaskCreate", `{"subject":"Build"}`), "task_001")
	exchange(call("TaskUpdate", `{"taskId":"1","status":"in_progress"}`), "task_001")

	const ping = `{"jsonrpc":"2.0","id":3,"method":"ping"}`
	for line, want := range map[string]string{
		"npm WARN deprecated":             `"id":null,"error":{"code":-32700`,
		`{"jsonrpc":"2.0","id":"a","meth`: `"id":"a","error":{"code":-32700`,
		ping + " {}":                      `"id":3,"error":{"code":-32700`,
		`{"id":4,"method":"ping"}`:        `"id":4,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":{}}`:       `"id":null,"error":{"code":-32600`,
		"[]":                              `"id":null,"error":{"code":-32600`,
		"[" + ping + "," + ping + "]":     `"id":null,"error":{"code":-32600`,
		strings.Repeat("[", 1_000_000):    "deep",
		`"` + strings.Repeat("x", 20<<20): "longer than the limit",
		"\r\n \n[" + ping + "]\r":         `[{"jsonrpc":"2.0","id":3,"result"`,
	} {
		exchange(line, want)
	}
	if task := get(t, lead, "1"); task.Status != projections.InProgress {
		t.Fatalf("the task is %s", task.Status)
	}
	exchange(call("TaskUpdate", `{"taskId":"1","status":"completed"}`), "task_001")
}
