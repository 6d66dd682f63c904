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
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Dialer opens a generic netlink socket.
type Dialer func() (*genetlink.Conn, error)

// Client talks to the module. It outlives a reload: while the module is away, calls
// fail with ErrNotLoaded, and afterwards they work again.
type Client struct {
	conn   *genetlink.Conn
	family atomic.Pointer[genetlink.Family]
	dial   Dialer // for calls that need a socket of their own
}

const (
	// More than the largest answer, also of an error that echoes its request.
	messageBuffer = 128 << 10
	largeRequest  = messageBuffer - 8<<10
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
	c := &Client{conn: conn, dial: dial}
	if err := c.findFamily(); err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) findFamily() error {
	family, err := c.conn.GetFamily(uapi.Family)
	if errors.Is(err, os.ErrNotExist) {
		return ErrNotLoaded
	}
	if err == nil {
		c.family.Store(&family)
	}
	return err
}

// Close frees the socket.
func (c *Client) Close() error { return c.conn.Close() }

func message(family *genetlink.Family, cmd uint8, data []byte) genetlink.Message {
	return genetlink.Message{Header: genetlink.Header{Command: cmd, Version: family.Version}, Data: data}
}

// execute sends every request that is answered at once.
func (c *Client) execute(cmd uint8, flags netlink.HeaderFlags, data []byte) ([]genetlink.Message, error) {
	if len(data) > largeRequest {
		return c.executeLarge(cmd, flags, data)
	}
	send := func() ([]genetlink.Message, error) {
		family := c.family.Load()
		replies, err := c.conn.Execute(message(family, cmd, data), family.ID, netlink.Request|flags)
		return replies, explainError(cmd, err)
	}
	replies, err := send()
	if !errors.Is(err, ErrNotLoaded) {
		return replies, err
	}
	// A reloaded module has a new family ID. The request reached nobody, so it is safe to repeat.
	if err := c.findFamily(); err != nil {
		return nil, err
	}
	return send()
}

// executeLarge lets a change of any size be one request, which the module makes whole or not at all.
// An error must not echo such a request, and the netlink package cannot read the text of an error
// that does not. So that text is made here.
func (c *Client) executeLarge(cmd uint8, flags netlink.HeaderFlags, data []byte) ([]genetlink.Message, error) {
	own, err := OpenWith(c.dial)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	if err := errors.Join(own.conn.SetWriteBuffer(2*len(data)), own.conn.SetOption(netlink.CapAcknowledge, true),
		own.conn.SetOption(netlink.ExtendedAcknowledge, false)); err != nil {
		return nil, err
	}
	family := own.family.Load()
	replies, err := own.conn.Execute(message(family, cmd, data), family.ID, netlink.Request|flags)
	errno, refused := errors.AsType[syscall.Errno](err)
	if !refused {
		return replies, err
	}
	refusal := &Error{Errno: errno, cmd: cmd}
	switch {
	case refusal.kind() != nil:
		refusal.Message = refusal.kind().Error()
	case errno == syscall.ENOSPC && cmd == uapi.CmdBanAdd:
		refusal.Message = ErrTooManyBans.Error()
	case errno == syscall.ENOSPC:
		refusal.Message = fmt.Sprintf("the groups would have more than %d members, or be more than %d", MaxMembers,
			MaxGroups)
	}
	return nil, refusal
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
func ask[T any](c *Client, cmd uint8, flags netlink.HeaderFlags, fill func(encoder), field func(*T, decoder)) ([]T,
	error) {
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
func (c *Client) consistently(tries int, version func(Status) uint32, read func() error) (Status, error) {
	before, err := c.Status()
	for try := 0; err == nil && try < tries; try++ {
		load := c.family.Load().ID // versions start again with each load of the module
		if err := read(); err != nil {
			return before, err
		}
		var after Status
		if after, err = c.Status(); err == nil && version(after) == version(before) && c.family.Load().ID == load {
			return after, nil
		}
		before = after
	}
	if err == nil {
		err = ErrChanging
	}
	return before, err
}

// until runs work, which uses c's socket, and interrupts it when ctx ends.
// No other goroutine may be using that socket.
func (c *Client) until(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.conn.SetDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	err := work()
	if stop() {
		return err
	}
	// Lift the deadline again, or every later call would fail too.
	<-interrupted
	_ = c.conn.SetDeadline(time.Time{})
	if err != nil {
		return ctx.Err()
	}
	return nil
}

// onOwnSocket is until on a new socket, because an interrupted dump leaves its rest behind.
func (c *Client) onOwnSocket(ctx context.Context, work func(own *Client) error) error {
	own, err := OpenWith(c.dial)
	if err != nil {
		return err
	}
	defer own.Close()
	return own.until(ctx, func() error { return work(own) })
}
