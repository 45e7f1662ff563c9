package cluster

import (
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/storage/natslog"
)

// roomCheck names the checks of limits. A problem with one stops writes, but not serve.
const roomCheck = "room"

// leastRoom is about what a small event takes.
const leastRoom = 1 << 10

// checkRoom names the limits that the ledger's stream can run into.
func checkRoom(info *jetstream.StreamInfo, account *jetstream.AccountInfo, all nodes) (checks []api.Check) {
	for _, room := range natslog.Rooms(info, account) {
		checks = append(checks, checkUse(room))
	}
	checks = append(checks, checkServerRoom(all)...)
	if size := info.Config.MaxMsgSize; size > 0 && size < events.MaxRequest {
		checks = append(checks, api.Warning.Check(roomCheck,
			fmt.Sprintf("the stream %s has a max_msg_size of %d bytes, so larger events are refused",
				info.Config.Name, size),
			"Run `nats stream edit "+info.Config.Name+" --max-msg-size=-1`."))
	}
	return checks
}

// checkServerRoom speaks only of servers that are near their limit, since every server has one.
func checkServerRoom(all nodes) (checks []api.Check) {
	for _, n := range all {
		if check := checkUse(n.room()); check.Status != api.OK && n.room().Size > 0 {
			check.Detail += ", on " + n.Name
			checks = append(checks, check)
		}
	}
	return checks
}

func checkUse(room natslog.Room) api.Check {
	use := fmt.Sprintf("%d of %d KiB are used within %s", min(room.Used, room.Size)>>10, room.Size>>10, room.Name)
	switch left := room.Size - room.Used; {
	case left < leastRoom:
		return api.Problem.Check(roomCheck, "no room is left: "+use, room.Remedy)
	case left < room.Size/10:
		return api.Warning.Check(roomCheck, use, room.Remedy)
	}
	return api.OK.Check(roomCheck, use, "")
}
