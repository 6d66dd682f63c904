// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"

	"github.com/mdlayher/netlink"
)

// stream is a socket of its own, on which the module sends notifications until it is closed.
type stream struct {
	*Client
	cmd     uint8 // that opened it
	pending [][]byte
}

const streamBuffer = 4 << 20

// openStream sends a command and waits for its ACK, which notifications may overtake.
func (c *Client) openStream(cmd uint8, fill func(encoder)) (*stream, error) {
	data, err := encode(fill)
	if err != nil {
		return nil, err
	}
	own, err := OpenWith(c.dial)
	if err != nil {
		return nil, err
	}
	s := &stream{Client: own, cmd: cmd}
	// Neither is essential. The module counts what does not fit, and says so.
	_ = s.conn.SetReadBuffer(streamBuffer)
	_ = s.conn.SetOption(netlink.NoENOBUFS, true)
	family := s.family.Load()
	_, err = s.conn.Send(message(family, cmd, data), family.ID, netlink.Request|netlink.Acknowledge)
	for acked := false; err == nil && !acked; {
		acked, err = s.receive()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *stream) receive() (acked bool, err error) {
	messages, raw, err := s.conn.Receive()
	for i := range messages {
		if raw[i].Header.Type == netlink.Error {
			acked = true
		} else {
			s.pending = append(s.pending, messages[i].Data)
		}
	}
	return acked, explainError(s.cmd, err)
}

func (s *stream) next(ctx context.Context) ([]byte, error) {
	for len(s.pending) == 0 {
		err := s.until(ctx, func() error {
			_, err := s.receive()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	data := s.pending[0]
	s.pending = s.pending[1:]
	return data, nil
}
