package local

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestOnlyThreeRecentCrashesInARowHoldBackAServer(t *testing.T) {
	t.Parallel()
	const serving = "time=x level=INFO msg=serving url=y\n"
	const panicked, failed = serving + "panic: boom\n\ngoroutine 1\n", "taskledger: unavailable: boom\n"
	for name, test := range map[string]struct {
		lives []string
		later time.Duration
		held  bool
	}{
		"three panics":        {lives: []string{serving, panicked, panicked, panicked}, held: true},
		"failures in service": {lives: []string{panicked, serving + failed, serving + failed}, held: true},
		"two panics":          {lives: []string{panicked, panicked}},
		"long ago":            {lives: []string{panicked, panicked, panicked}, later: crashWindow + time.Second},
		"a clock set back":    {lives: []string{panicked, panicked, panicked}, later: -time.Hour},
		"one that was killed": {lives: []string{panicked, panicked, serving, panicked}},
		"refused starts":      {lives: []string{failed, failed, failed}},
		"a user's text":       {lives: []string{panicked, panicked, serving + "time=x error=\"a\\npanic: b\"\n"}},
	} {
		folder := Folder(t.TempDir())
		for _, life := range test.lives {
			log, err := folder.beginLog()
			if err == nil {
				_, err = log.WriteString(life)
			}
			if err := errors.Join(err, log.Close()); err != nil {
				t.Fatal(err)
			}
		}
		err := folder.checkCrashes(time.Now().Add(test.later))
		if (err != nil) != test.held || test.held && !strings.Contains(err.Error(), "boom") {
			text, _ := os.ReadFile(folder.Log())
			t.Errorf("%s gave %v:\n%s", name, err, text)
		}
	}
}

func FuzzLivesIn(f *testing.F) {
	f.Add("panic: before any start\n" + startPrefix + "2027-01-01T00:00:00Z" + startSuffix + "\npanic: boom")
	f.Fuzz(func(t *testing.T, log string) {
		for _, life := range livesIn(log) {
			if strings.Contains(life.crash, "\n") || len([]rune(life.crash)) > 300 {
				t.Errorf("the crash is not one short line: %q", life.crash)
			}
		}
	})
}
