package natsbus

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
)

const (
	// stampHeader is where NATS describes the sender of a request that comes
	// from another account.
	stampHeader = "Nats-Request-Info"
	// importedReply begins the reply subject of such a request. NATS lets no
	// client use it.
	importedReply = "_R_."
	// maxHeaders keeps the size check in userOf sound. A header line without its space or
	// carriage return is shorter than it is counted, and many of them could offset a hidden stamp.
	maxHeaders = 8
)

// userOf gives the authenticated user that sent a request, where NATS says.
// Within one account it does not, and the header is only the sender's word.
func userOf(msg *nats.Msg) (string, error) {
	if !strings.HasPrefix(msg.Reply, importedReply) {
		return "", nil
	}
	// NATS puts its stamp last. A sender's own blank line would end the headers
	// before it, so what was parsed has to account for every byte.
	parsed, lines := nats.Msg{Subject: msg.Subject, Reply: msg.Reply, Header: msg.Header, Data: msg.Data}, 0
	for _, values := range msg.Header {
		lines += len(values)
	}
	var stamp struct {
		User string `json:"user"`
		// Name is the name in a signed user JWT, whose User is only a key.
		Name string `json:"name_tag"`
	}
	stamps := msg.Header.Values(stampHeader)
	if lines > maxHeaders || parsed.Size() != msg.Size() {
		return "", errHeaders()
	}
	if len(stamps) == 0 {
		return "", nil
	}
	if err := json.Unmarshal([]byte(stamps[len(stamps)-1]), &stamp); err != nil {
		return "", errHeaders()
	}
	return cmp.Or(stamp.Name, stamp.User), nil
}

func errHeaders() error {
	return commands.Invalid.Errorf("the request's headers are too many or malformed").
		WithHint("Send it without headers.")
}
