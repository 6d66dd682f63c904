// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// MaxConfirmWithin is the longest that a commit may wait for confirmation.
const MaxConfirmWithin = uapi.ConfirmMaxMs * time.Millisecond

// Config is everything that the administrator sets.
type Config struct {
	Listens  []Listen
	Dedups   []Dedup
	Policies []PolicyRule
	Groups   []Group
}

// Config reads the running configuration as it was at one moment. If a newer module holds
// settings that a Config cannot, it fails with ErrNewerModule and gives no partial copy.
func (c *Client) Config() (config Config, generation Generation, err error) {
	status, err := c.consistently(func(s Status) uint32 { return uint32(s.Generation) }, func() (err error) {
		if config.Listens, err = c.dumpListens(); err != nil {
			return err
		}
		if config.Dedups, err = dumpWhole(c, uapi.CmdDedupGet, uapi.ADedupSuppressed, (*Dedup).decode); err != nil {
			return err
		}
		config.Policies, err = dumpWhole(c, uapi.CmdPolicyGet, uapi.APolicyPolicy, (*PolicyRule).decode)
		if err == nil {
			// An older module has no groups.
			if config.Groups, err = c.dumpGroups("", true); errors.Is(err, syscall.EOPNOTSUPP) {
				return nil
			}
		}
		return err
	})
	config.Listens = slices.DeleteFunc(config.Listens, func(l Listen) bool { return l.Owner != "" })
	if err == nil {
		err = config.checkWhole(status)
	}
	if err != nil {
		return Config{}, status.Generation, err
	}
	return config, status.Generation, nil
}

// ConfigContext is Config, but gives up when ctx ends.
func (c *Client) ConfigContext(ctx context.Context) (config Config, generation Generation, err error) {
	err = c.onOwnSocket(ctx, func(own *Client) (err error) {
		config, generation, err = own.Config()
		return err
	})
	return config, generation, err
}

// dumpWhole is a dump that fails on any attribute past the last one known.
func dumpWhole[T any](c *Client, cmd uint8, last uint16, field func(*T, decoder)) ([]T, error) {
	return ask(c, cmd, netlink.Dump, nil, func(item *T, a decoder) {
		if a.Type() > last {
			a.Do(func([]byte) error { return ErrNewerModule })
		}
		field(item, a)
	})
}

// checkWhole looks for the other signs that config is only a part of what the module holds.
func (config Config) checkWhole(status Status) error {
	if i := slices.IndexFunc(config.Listens, func(l Listen) bool { return l.Incomplete }); i >= 0 {
		return fmt.Errorf("listen %s: %w", config.Listens[i].Name, ErrNewerModule)
	}
	unknown := func(r PolicyRule) bool {
		return int(r.Feature) >= len(uapi.FeatureNames) || int(r.Policy) >= len(uapi.SAPolicyNames)
	}
	if status.sections>>len(uapi.SectionNames) != 0 || slices.ContainsFunc(config.Policies, unknown) {
		return ErrNewerModule
	}
	return nil
}

// ListenError is the module's refusal of one listen in a Config.
type ListenError struct {
	Index int
	Name  string
	Err   error
}

func (e *ListenError) Error() string { return "listen " + e.Name + ": " + e.Err.Error() }
func (e *ListenError) Unwrap() error { return e.Err }

// Stage is a configuration that the module has built aside. It has no effect until Commit.
type Stage struct{ own *Client }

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
			if _, err := b.add(uapi.AConfigGroup, part); err != nil {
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
	if err != nil {
		return culprit, err
	}
	return b.flush()
}

// Stage has the module check and build config. Close the result, committed or not.
// If one listen is at fault, the error is a *ListenError.
func (c *Client) Stage(config Config) (*Stage, error) {
	return c.StageContext(context.Background(), config)
}

// StageContext is Stage, but gives up when ctx ends. Once it has returned, ctx plays no part.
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
		return &Stage{own}, nil
	}
	own.Close()
	if culprit != notAboutItem && culprit < len(config.Listens) {
		err = &ListenError{culprit, config.Listens[culprit].Name, err}
	}
	return nil, err
}

// Commit replaces the running configuration in one step. Unless expected is 0, it
// fails with ErrStale if another generation is running, and may then be
// tried again. Unless confirmWithin is 0, the module rolls back after that long
// if Confirm is not called.
func (s *Stage) Commit(expected Generation, confirmWithin time.Duration) error {
	return s.own.do(uapi.CmdConfigCommit, func(e encoder) {
		e.Uint32(uapi.AConfigGeneration, uint32(expected))
		if confirmWithin != 0 {
			e.milliseconds(uapi.AConfigConfirmMs, confirmWithin)
		}
	})
}

// Close discards the configuration if it was not committed.
func (s *Stage) Close() error { return s.own.Close() }

// Confirm keeps a configuration that was committed with a time to confirm.
func (c *Client) Confirm() error { return c.do(uapi.CmdConfigConfirm, nil) }

// Rollback returns now to the configuration that such a commit replaced.
func (c *Client) Rollback() error { return c.do(uapi.CmdConfigRollback, nil) }
