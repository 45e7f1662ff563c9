package backup

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/replay"
)

// At gives the backup that a path names: its folder, or the file of events in that.
func At(path string) (_ local.Backup, ok bool) {
	if filepath.Base(path) == local.BackupEvents {
		path = filepath.Dir(path)
	}
	backup := local.Backup{Path: path}
	_, err := os.Stat(backup.Events())
	return backup, err == nil
}

// Measure checks a backup's checksums, and says how far it goes. At an *events.Damage, that is
// how far it is sound.
func Measure(backup local.Backup) (Extent, error) {
	return scanBackup(backup, func([]byte) error { return nil })
}

// Export writes a backup as an export. Its reader has yet to check the chain.
func Export(backup local.Backup, out io.Writer) (Extent, error) {
	extent, err := scanBackup(backup, func(lines []byte) error {
		_, err := out.Write(lines)
		return err
	})
	if err != nil {
		return extent, err
	}
	if extent.Cut && extent.Head.Seq == 0 {
		return extent, &events.Damage{Seq: 1, Reason: "begins the backup's only segment, which is cut off or altered"}
	}
	return extent, json.NewEncoder(out).Encode(replay.Trailer{Head: &extent.Head})
}

func scanBackup(backup local.Backup, visit func(lines []byte) error) (Extent, error) {
	file, err := os.Open(backup.Events())
	if err != nil {
		return Extent{}, err
	}
	defer func() { _ = file.Close() }()
	return scan(file, visit)
}
