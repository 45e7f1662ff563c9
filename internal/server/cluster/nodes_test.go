package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/taskledger/taskledger/internal/api"
)

func TestSyncNeedsMostNodesAndNoneAgainst(t *testing.T) {
	for _, c := range []struct {
		always []bool
		assume bool
		want   api.Verdict
	}{
		{[]bool{true, true, true}, false, api.OK},
		{[]bool{true, true}, false, api.Warning},
		{[]bool{true}, false, api.Problem},
		{[]bool{true, true, false}, false, api.Problem},
		{nil, false, api.Problem},
		{nil, true, api.Warning},
	} {
		var all nodes
		for i, always := range c.always {
			var n node
			const format = `{"server_id":"%d","jetstream":{"config":{"sync_always":%t},"meta":{"cluster_size":3}}}`
			varz := fmt.Appendf(nil, format, i, always)
			if err := json.Unmarshal(varz, &n); err != nil {
				t.Fatal(err)
			}
			all = all.with(n, "").with(n, "")
		}
		if got := checkSync(all, c.assume); got.Status != c.want {
			t.Errorf("%v: %+v", c, got)
		}
	}
}

func TestVersionsAreComparedByNumber(t *testing.T) {
	for version, want := range map[string]api.Verdict{"2.9.10": api.Problem, "2.15.0-RC.1": api.OK, "2.100.0": api.OK,
		"3.0.0": api.OK} {
		if got := checkServer("n1", version, 1<<20); got.Status != want {
			t.Errorf("%s: %+v", version, got)
		}
	}
}

func TestOnlyTheUsualPortImpliesAMonitor(t *testing.T) {
	got := usualMonitors([]string{"nats://n1:4222", "tls://[::1]:4222", "nats://n3:14222"})
	if !slices.Equal(got, []string{"n1:8222", "[::1]:8222"}) {
		t.Error(got)
	}
}
