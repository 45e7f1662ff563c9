package redact

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/internal/secrets"
)

const (
	// step is how much of a file is searched at a time.
	step = 8 << 20
	// overlap is read beyond that, for a match that begins within it, however it is escaped.
	overlap = 8 * longest
)

// Blot gives a copy of data with the target overwritten, and everything else in its place.
func (t Target) Blot(data []byte) []byte {
	blotted := slices.Clone(data)
	for _, match := range t.Find(string(data)) {
		copy(blotted[match.Start:], blot(match))
	}
	return blotted
}

func blot(match secrets.Match) string {
	n := match.End - match.Start
	if n < len(secrets.Redacted) {
		return strings.Repeat("*", n)
	}
	return secrets.Redacted + strings.Repeat("*", n-len(secrets.Redacted))
}

// InFiles lists the files at or under some paths that hold the target. Unless dryRun is set, it
// overwrites the target there. A file keeps its length, so a process can go on writing to it.
func (t Target) InFiles(dryRun bool, paths ...string) (holding []string, failed error) {
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			holds := false
			if err == nil && entry.Type().IsRegular() {
				holds, err = t.inFile(path, dryRun)
			}
			if holds {
				holding = append(holding, path)
			}
			// One file that cannot be changed does not spare the rest.
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				failed = errors.Join(failed, fmt.Errorf("a file may still hold it: %w", err))
			}
			return nil
		})
	}
	return holding, failed
}

func (t Target) inFile(path string, dryRun bool) (holds bool, err error) {
	found, err := t.findInFile(path)
	if err != nil || dryRun || len(found) == 0 {
		return len(found) > 0, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return true, err
	}
	for i := 0; i < len(found) && err == nil; i++ {
		_, err = file.WriteAt([]byte(blot(found[i])), int64(found[i].Start))
	}
	return true, errors.Join(err, file.Sync(), file.Close())
}

func (t Target) findInFile(path string) (found []secrets.Match, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	for offset := 0; ; offset += step {
		window, err := io.ReadAll(io.NewSectionReader(file, int64(offset), step+overlap))
		if err != nil {
			return nil, err
		}
		for _, match := range t.Find(string(window)) {
			if match.Start < step {
				found = append(found, secrets.Match{Start: offset + match.Start, End: offset + match.End})
			}
		}
		if len(window) <= step {
			return found, nil
		}
	}
}
