package redact_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/redact"
)

func target(t *testing.T, text string) redact.Target {
	t.Helper()
	target, err := redact.NewTarget(text, false)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestATextIsFoundHoweverItIsEscaped(t *testing.T) {
	secret := target(t, `p"ä/s\s😀<1`)
	for in, want := range map[string]string{
		`a p"ä/s\s😀<1 b p"ä/s\s😀<1`:                     "a [redacted] b [redacted]",
		`"p\"ä/s\\s😀<1"`:                                `"[redacted]"`,
		`"\u0070\"\u00E4\/s\\s\ud83d\ude00\u003c1"`:     `"[redacted]"`,
		`\"p\\\"\\u00e4/s\\\\s\\ud83d\\ude00\\u003c1\"`: `\"[redacted]\"`,
		`p"ä/s\s😀<2 \u12 \`:                             `p"ä/s\s😀<2 \u12 \`,
	} {
		if got := secret.Replace(in); got != want {
			t.Errorf("%s became %s, not %s", in, got, want)
		}
	}
}

func TestARefusalDoesNotRepeatTheText(t *testing.T) {
	for text, code := range map[string]error{
		"äääääää": commands.Invalid, "redacted]": commands.Invalid, strings.Repeat("k", 64<<10+1): commands.TooLarge,
	} {
		if _, err := redact.NewTarget(text, false); !errors.Is(err, code) || strings.Contains(err.Error(), text) {
			t.Errorf("%.20s gave %v", text, err)
		}
	}
}

func TestAFileKeepsItsLength(t *testing.T) {
	const secret = "hunter2-of-staging"
	padding := strings.Repeat("x", 8<<20-len(secret)-5) // the second one lies across two reads
	path := filepath.Join(t.TempDir(), "run.log")
	if err := os.WriteFile(path, []byte(secret+padding+secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for round, dryRun := range []bool{true, false, false} {
		holding, err := target(t, secret).InFiles(dryRun, filepath.Dir(path), path+".missing")
		if err != nil || (len(holding) == 1) != (round < 2) {
			t.Fatalf("round %d found %v, %v", round, holding, err)
		}
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, []byte("[redacted]********"+padding+"[redacted]********\n")) {
		t.Errorf("the file ends in %q", got[len(got)-30:])
	}
}

func FuzzFind(f *testing.F) {
	f.Add("pass\"wörd\n\\<", `\ud83d\u00`)
	f.Fuzz(func(t *testing.T, text, around string) {
		secret, err := redact.NewTarget(text, false)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		once, _ := json.Marshal(text)
		twice, _ := json.Marshal(string(once))
		for _, form := range []string{text, string(once), string(twice)} {
			in := around + form + around
			if len(secret.Find(in)) == 0 || len(secret.Blot([]byte(in))) != len(in) {
				t.Errorf("%q is not found in %q", text, in)
			}
		}
	})
}

func TestLineEndsMakeNoDifference(t *testing.T) {
	for _, given := range []string{"first\nsecond", "first\r\nsecond"} {
		for _, stored := range []string{"first\nsecond", "first\r\nsecond", `first\r\nsecond`} {
			if got := target(t, given).Replace(stored); got != "[redacted]" {
				t.Errorf("redacting %q from %q left %q", given, stored, got)
			}
		}
	}
}
