package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/taskledger/taskledger/events"
)

// maxLine has room for the largest request that a ledger takes, with every character escaped.
const maxLine = 8 * events.MaxRequest

// soundLines passes on the lines of its input that are JSON-RPC, and answers any other with an
// error. The SDK would end the connection at the first, and with it the host's claims.
type soundLines struct {
	in      *bufio.Reader
	out     io.Writer
	pending []byte
}

// Read implements io.Reader.
func (s *soundLines) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		line, err := s.next()
		if len(line) == 0 {
			if err != nil {
				return 0, err
			}
			continue
		}
		fault := faultOf(line)
		if fault == nil {
			s.pending = append(line, '\n')
		} else if err := s.refuse(line, fault); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

// next gives a line, of which it keeps only a little more than maxLine.
func (s *soundLines) next() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = s.in.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
	}
	return bytes.Trim(line, "\ufeff \t\r\n"), err
}

func faultOf(line []byte) *jsonrpc.Error {
	invalid := func(format string, args ...any) *jsonrpc.Error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case len(line) > maxLine:
		return invalid("the message is longer than the limit of %d MiB", maxLine>>20)
	case events.NestsDeeper(line, events.MaxDepth):
		return invalid("the message nests more than %d deep", events.MaxDepth)
	case !json.Valid(line):
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send one message a line"}
	}
	var batch []json.RawMessage
	if line[0] != '[' || json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	ids := map[jsonrpc.ID]bool{}
	for _, raw := range batch {
		message, err := jsonrpc.DecodeMessage(raw)
		if err != nil {
			return invalid("the line is not a JSON-RPC 2.0 message: %.200v", err)
		}
		if request, ok := message.(*jsonrpc.Request); ok {
			if ids[request.ID] {
				return invalid("each message of a batch needs an ID of its own")
			}
			ids[request.ID] = true
		}
	}
	return nil
}

// refuse answers under the line's ID if it has one, so that its sender stops waiting.
func (s *soundLines) refuse(line []byte, fault *jsonrpc.Error) error {
	answer := struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *jsonrpc.Error  `json:"error"`
	}{Version: "2.0", Error: fault}
	id := gjson.GetBytes(line, "id")
	if line[0] == '{' && (id.Type == gjson.String || id.Type == gjson.Number) && json.Valid([]byte(id.Raw)) {
		answer.ID = json.RawMessage(id.Raw)
	}
	return json.NewEncoder(s.out).Encode(answer)
}
