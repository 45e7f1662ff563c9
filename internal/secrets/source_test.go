package secrets_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/secrets"
)

func TestTheProjectsOwnTokensAreMasked(t *testing.T) {
	if got := secrets.Mask(string(access.NewSecret("main", "a"))); got != secrets.Redacted {
		t.Errorf("got %q", got)
	}
}

// The source is full of hashes, UUIDs, base64 and talk of tokens.
func TestNothingInTheProjectsSourceMatches(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		foreign := name == "node_modules" || name == "bin" || name == "dist" || name[0] == '.' && name != ".."
		if entry.IsDir() && foreign {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		content, err := os.ReadFile(path)
		if text := string(content); !strings.Contains(text, "\x00") {
			files++
			for _, match := range secrets.Find(text) {
				line := strings.Count(text[:match.Start], "\n") + 1
				t.Errorf("%s:%d has a %s: build a test's key from parts", path, line, match.Kind)
			}
		}
		return err
	})
	if err != nil || files < 100 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
