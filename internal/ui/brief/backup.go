package brief

import (
	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// OwnFolder gives the folder that keeps a client's ledger, unless a file or another system does.
func OwnFolder(c *client.Client) (_ local.Folder, ok bool) {
	o := c.Options()
	return local.Folder(o.Dir), o.Export == nil && o.URL == "" && o.NATS == "" && !c.IsHosted()
}

// LeftBehind gives the path of a backup if the client's ledger is gone, as with a deleted clone.
func LeftBehind(c *client.Client) string {
	if folder, ok := OwnFolder(c); ok {
		return folder.LeftBehind(c.Options().Ledger)
	}
	return ""
}

// BackupNotice tells of what LeftBehind gave, before or after a write has begun a new ledger.
func BackupNotice(c *client.Client, path string) string {
	const left = "An earlier ledger at this path left a backup. "
	restore := "taskledger restore " + shellquote.Join(path)
	folder, _ := OwnFolder(c)
	if folder.Has(c.Options().Ledger) {
		return render.Line("This began a new ledger. " + left + "`" + c.Suggest(restore+" --ledger earlier") +
			"` brings it back beside the new one.")
	}
	notice := left + "`" + c.Suggest(restore) + "` brings it back, before any other write."
	if all, _ := folder.BackupsOf(c.Options().Ledger, ""); len(all) > 1 {
		notice += " That is the newest: `taskledger backups` shows the others, which may have more."
	}
	return render.Line(notice)
}
