package embedded_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

const (
	threeIssues = `{"id":"bd-1","title":"First","status":"open"}
{"id":"bd-2","title":"Second","status":"open"}
{"id":"bd-3","title":"Third","status":"open","dependencies":[{"depends_on_id":"bd-1","type":"blocks"}]}
`
	threeTodos = `[{"content":"First","status":"pending"},{"content":"Second","status":"pending"},
{"content":"Third","status":"pending"}]`
)

func TestAnImportWarnsOfAPlaceholderThatItCannotPlace(t *testing.T) {
	t.Parallel()
	l, file := newLedger(t), filepath.Join(t.TempDir(), "tasks.json")
	l.check(os.WriteFile(file, []byte(threeIssues), 0o600))
	testbed.JSON[struct{}](l, l.dir, "import", file)
	l.stop()
	l.flip(l.block(1), `"First"`)
	l.flip(l.block(1), "import.marked")
	l.repair()
	warnings := testbed.JSON[struct{ Warnings []string }](l, l.dir, "import", file).Warnings
	if len(warnings) != 1 || !strings.Contains(warnings[0], "placeholder task_001") {
		t.Errorf("it warns of %q", warnings)
	}
}

func TestAnImportAfterARepairBringsEachTaskOnce(t *testing.T) {
	for name, c := range map[string]struct {
		file, lost string
		ready      int
	}{
		"a lost creation":            {threeIssues, `"Second"`, 2},
		"a lost creation of a link":  {threeIssues, `"First"`, 2},
		"a lost record":              {threeIssues, "import.marked", 2},
		"a lost record, with no IDs": {threeTodos, "import.marked", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, file := newLedger(t), filepath.Join(t.TempDir(), "tasks.json")
			l.check(os.WriteFile(file, []byte(c.file), 0o600))
			bring := func() int { return testbed.JSON[struct{ Imported int }](l, l.dir, "import", file).Imported }
			bring()
			l.stop()
			l.flip(l.block(1), c.lost)
			l.repair()

			bring()
			got := l.subjects()
			slices.Sort(got)
			ready := testbed.JSON[replay.Page](l, l.dir, "list", "--ready").Tasks
			if !slices.Equal(got, []string{"First", "Second", "Third"}) || len(ready) != c.ready {
				t.Errorf("the list has %q, and %d ready", got, len(ready))
			}
			if changed := bring(); changed != 0 {
				t.Errorf("a third import changed %d tasks", changed)
			}
		})
	}
}
