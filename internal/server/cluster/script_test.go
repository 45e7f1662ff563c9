package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

// The scripts have four more commands:
//
//	nats VAR CONF…   starts a lone server with those lines of configuration;
//	                 sets $VAR and $VAR_MONITOR to its addresses
//	certificate      makes tls/ca.pem, and node.pem and node.key in tls/n1
//	fetch ADDRESS    prints a page
//	address VAR      sets $VAR to a free address
func TestScripts(t *testing.T) {
	t.Parallel()
	testbed.Scripts(t, testscript.Params{Dir: "testdata/script", Cmds: testbed.ScriptCommands{
		"address": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv(args[0], testcluster.FreeAddress())
		},
		"certificate": func(ts *testscript.TestScript, _ bool, _ []string) {
			ts.Check(testcluster.Folder(ts.MkAbs("tls")).Configure(testcluster.Plan(1)))
		},
		"fetch": func(ts *testscript.TestScript, _ bool, args []string) {
			_, body := get(t, args[0])
			_, _ = fmt.Fprint(ts.Stdout(), body)
		},
		"nats": func(ts *testscript.TestScript, _ bool, args []string) {
			dir, node := ts.MkAbs("nats-"+args[0]), testcluster.Plan(1)[0]
			conf := fmt.Sprintf("listen: %q\nhttp: %q\n%s\n", node.Listen, node.Monitor, strings.Join(args[1:], "\n"))
			ts.Check(os.Mkdir(dir, 0o700))
			ts.Check(os.WriteFile(dir+"/nats.conf", []byte(conf), 0o600))
			server, err := testcluster.NATS(dir)
			ts.Check(err)
			ts.Check(server.Start())
			ts.Defer(server.Kill)
			ts.Check(server.AwaitOutput(t.Context(), "Server is ready"))
			ts.Setenv(args[0], node.Listen)
			ts.Setenv(args[0]+"_MONITOR", node.Monitor)
		},
	}})
}
