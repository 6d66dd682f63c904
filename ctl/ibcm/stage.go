// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// MaxConfirmWithin is the longest that a commit may wait for confirmation.
const MaxConfirmWithin = uapi.ConfirmMaxMs * time.Millisecond

// ListenError is the module's refusal of one listen in a Config.
type ListenError struct {
	Index int
	Name  string
	Err   error
}

func (e *ListenError) Error() string { return "listen " + e.Name + ": " + e.Err.Error() }
func (e *ListenError) Unwrap() error { return e.Err }

// Stage is a configuration that the module has built aside. It has no effect until Commit.
type Stage struct {
	// EvictOnConfirm is for a Commit with a time to confirm. Confirm then ends the connections that are refused.
	EvictOnConfirm bool

	own *Client
}

const (
	batchSize    = 48 << 10
	headersLen   = 20 // netlink's and generic netlink's, which an error's offset counts
	notAboutItem = -1
)

// batch packs objects into config-add messages.
type batch struct {
	client *Client
	data   []byte
	starts []int // where each object in data begins
	sent   int   // how many objects went before those
}

// flush returns, with an error, the number of the object at fault.
func (b *batch) flush() (int, error) {
	_, err := b.client.execute(uapi.CmdConfigAdd, netlink.Acknowledge, b.data)
	var refusal *Error
	if errors.As(err, &refusal) && refusal.offset >= headersLen {
		after, _ := slices.BinarySearch(b.starts, refusal.offset-headersLen+1)
		return b.sent + after - 1, err
	}
	b.sent += len(b.starts)
	b.data, b.starts = b.data[:0], b.starts[:0]
	return notAboutItem, err
}

func (b *batch) add(attr uint16, fill func(encoder)) (int, error) {
	object, err := encode(func(e encoder) { e.nest(attr, fill) })
	if err != nil {
		return b.sent + len(b.starts), err
	}
	b.starts = append(b.starts, len(b.data))
	if b.data = append(b.data, object...); len(b.data) < batchSize {
		return notAboutItem, nil
	}
	return b.flush()
}

func (b *batch) send(config Config) (culprit int, err error) {
	// The groups go first, since listens name them. They are not counted among the objects.
	for _, group := range config.Groups {
		for _, part := range group.parts() {
			if _, err := b.add(uapi.AConfigGroup, part.encode); err != nil {
				return notAboutItem, fmt.Errorf("in the groups: %w", err)
			}
		}
	}
	if len(b.data) > 0 {
		if _, err := b.flush(); err != nil {
			return notAboutItem, fmt.Errorf("in the groups: %w", err)
		}
	}
	b.sent = 0
	for i := 0; err == nil && i < len(config.Listens); i++ {
		culprit, err = b.add(uapi.AConfigListen, config.Listens[i].encode)
	}
	for i := 0; err == nil && i < len(config.Dedups); i++ {
		culprit, err = b.add(uapi.AConfigDedup, config.Dedups[i].encode)
	}
	for i := 0; err == nil && i < len(config.Policies); i++ {
		culprit, err = b.add(uapi.AConfigPolicy, config.Policies[i].encode)
	}
	for i := 0; err == nil && i < len(config.Limits); i++ {
		culprit, err = b.add(uapi.AConfigMadLimit, config.Limits[i].encode)
	}
	if err == nil && config.DEVX != DEVXAuto {
		culprit, err = b.add(uapi.AConfigDevx, bypassSettings{config.DEVX}.encode)
	}
	if err != nil {
		return culprit, err
	}
	return b.flush()
}

// StageContext has the module check and build config. Close the result, committed or not. If one listen is
// at fault, the error is a *ListenError. It gives up when ctx ends; once it has returned, ctx plays no part.
func (c *Client) StageContext(ctx context.Context, config Config) (*Stage, error) {
	own, err := OpenWith(c.dial)
	if err != nil {
		return nil, err
	}
	culprit := notAboutItem
	err = own.until(ctx, func() (err error) {
		if err = own.do(uapi.CmdConfigBegin, nil); err == nil {
			culprit, err = (&batch{client: own}).send(config)
		}
		return err
	})
	if err == nil {
		return &Stage{own: own}, nil
	}
	own.Close()
	if culprit != notAboutItem && culprit < len(config.Listens) {
		err = &ListenError{culprit, config.Listens[culprit].Name, err}
	}
	return nil, err
}

type commit struct {
	Generation Generation
	Confirm    time.Duration
	Evict      bool
}

// Commit replaces the running configuration in one step. Unless expected is 0, it
// fails with ErrStale if another generation is running, and may then be
// tried again. Unless confirmWithin is 0, the module rolls back after that long
// if Confirm is not called.
func (s *Stage) Commit(expected Generation, confirmWithin time.Duration) error {
	return s.own.do(uapi.CmdConfigCommit, commit{expected, confirmWithin, s.EvictOnConfirm}.encode)
}

// Close discards the configuration if it was not committed.
func (s *Stage) Close() error { return s.own.Close() }

// Confirm keeps a configuration that was committed with a time to confirm.
func (c *Client) Confirm() error { return c.do(uapi.CmdConfigConfirm, nil) }

// Rollback returns now to the configuration that such a commit replaced.
func (c *Client) Rollback() error { return c.do(uapi.CmdConfigRollback, nil) }
