// SPDX-License-Identifier: GPL-2.0

// Package ibcm is the client of the ibcm kernel module, which admits, steers
// and refuses RDMA connections, suppresses duplicate management requests and
// applies a policy to the subnet administrator's capabilities.
//
// Open a Client and call it; several goroutines may share one. Reading needs no
// privilege. Changes, events, talkers and queries to the SA need CAP_NET_ADMIN.
package ibcm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

var (
	// ErrNotLoaded means that the netlink family is not there.
	ErrNotLoaded = errors.New("the ibcm module is not loaded, or this is not the host's network namespace; " +
		`load it with "modprobe ibcm" or "insmod ibcm.ko"`)
	// ErrChanging means that no consistent view could be had.
	ErrChanging = errors.New("the configuration kept changing while it was read; try again")
	// ErrNewerModule means that the configuration cannot be read or written without losing a part of it.
	ErrNewerModule = errors.New("the module's configuration has settings that this program does not know; upgrade it")
)

// Error is a refusal by the module. It unwraps to its errno.
type Error struct {
	Errno   syscall.Errno
	Message string // the module's own words; may be empty
	offset  int    // of the attribute at fault in the request, or 0
}

func (e *Error) Error() string {
	switch {
	case e.Errno == syscall.EPERM:
		return "permission denied: this needs CAP_NET_ADMIN in the initial user namespace; run it as root or with sudo"
	case e.Errno == syscall.EADDRINUSE:
		return e.Message + ", which has the same match and priority; change one of them"
	case e.Message != "":
		return e.Message
	}
	return e.Errno.Error()
}

func (e *Error) Unwrap() error { return e.Errno }

// Dialer opens a generic netlink socket.
type Dialer func() (*genetlink.Conn, error)

// Client talks to the module.
type Client struct {
	conn   *genetlink.Conn
	family genetlink.Family
	dial   Dialer // for calls that need a socket of their own
}

const (
	// An error echoes the request, so this is more than the largest of either.
	messageBuffer = 128 << 10
	readTries     = 20
)

// Open connects to the module.
func Open() (*Client, error) {
	return OpenWith(func() (*genetlink.Conn, error) {
		return genetlink.Dial(&netlink.Config{Strict: true, MessageBufferSize: messageBuffer})
	})
}

// OpenWith is Open over sockets of the caller's making, such as those of genltest.
func OpenWith(dial Dialer) (*Client, error) {
	conn, err := dial()
	if err != nil {
		return nil, fmt.Errorf("cannot open generic netlink: %w", err)
	}
	family, err := conn.GetFamily(uapi.Family)
	if err != nil {
		conn.Close()
		if errors.Is(err, os.ErrNotExist) {
			return nil, ErrNotLoaded
		}
		return nil, err
	}
	return &Client{conn, family, dial}, nil
}

// Close frees the socket.
func (c *Client) Close() error { return c.conn.Close() }

func explainError(err error) error {
	var op *netlink.OpError
	if errors.As(err, &op) {
		// The package wraps a failed system call, but gives the kernel's answer bare.
		if errno, ok := op.Err.(syscall.Errno); ok {
			if errno == syscall.ENOENT && op.Message == "" {
				return ErrNotLoaded
			}
			return &Error{errno, op.Message, op.Offset}
		}
	}
	return err
}

func (c *Client) message(cmd uint8, data []byte) genetlink.Message {
	return genetlink.Message{Header: genetlink.Header{Command: cmd, Version: c.family.Version}, Data: data}
}

// execute sends every request that is answered at once.
func (c *Client) execute(cmd uint8, flags netlink.HeaderFlags, data []byte) ([]genetlink.Message, error) {
	replies, err := c.conn.Execute(c.message(cmd, data), c.family.ID, netlink.Request|flags)
	return replies, explainError(err)
}

// do runs a command that has no answer.
func (c *Client) do(cmd uint8, fill func(encoder)) error {
	data, err := encode(fill)
	if err == nil {
		_, err = c.execute(cmd, netlink.Acknowledge, data)
	}
	return err
}

// ask runs a command and decodes each message of its answer.
func ask[T any](c *Client, cmd uint8, flags netlink.HeaderFlags, fill func(encoder), field func(*T, decoder)) ([]T, error) {
	data, err := encode(fill)
	if err != nil {
		return nil, err
	}
	replies, err := c.execute(cmd, flags, data)
	results := make([]T, len(replies))
	for i := 0; err == nil && i < len(replies); i++ {
		results[i], err = decode(replies[i].Data, field)
	}
	return results, err
}

func askOne[T any](c *Client, cmd uint8, fill func(encoder), field func(*T, decoder)) (result T, err error) {
	results, err := ask(c, cmd, 0, fill, field)
	if err != nil {
		return result, err
	}
	if len(results) != 1 {
		return result, fmt.Errorf("the module gave %d answers, not one", len(results))
	}
	return results[0], nil
}

// consistently repeats read until version gives the same before and after it.
// The netlink package does not report an interrupted dump, so this takes its place.
func (c *Client) consistently(version func(Status) uint32, read func() error) (Status, error) {
	before, err := c.Status()
	for try := 0; err == nil && try < readTries; try++ {
		if err := read(); err != nil {
			return before, err
		}
		var after Status
		if after, err = c.Status(); err == nil && version(after) == version(before) {
			return after, nil
		}
		before = after
	}
	if err == nil {
		err = ErrChanging
	}
	return before, err
}

// stream is a socket of its own, on which the module sends notifications until it is closed.
type stream struct {
	*Client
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
	s := &stream{Client: own}
	// Neither is essential. The module counts what does not fit, and says so.
	_ = s.conn.SetReadBuffer(streamBuffer)
	_ = s.conn.SetOption(netlink.NoENOBUFS, true)
	_, err = s.conn.Send(s.message(cmd, data), s.family.ID, netlink.Request|netlink.Acknowledge)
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
	return acked, explainError(err)
}

func (s *stream) next(ctx context.Context) ([]byte, error) {
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetReadDeadline(time.Unix(1, 0)) })()
	for len(s.pending) == 0 {
		if _, err := s.receive(); err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, err
		}
	}
	data := s.pending[0]
	s.pending = s.pending[1:]
	return data, nil
}
