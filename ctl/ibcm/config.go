// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Config is everything that the administrator sets.
type Config struct {
	Listens  []Listen
	Dedups   []Dedup
	Policies []PolicyRule
	Groups   []Group
	Limits   []MADLimit
}

// Config reads the running configuration as it was at one moment. If a newer module holds
// settings that a Config cannot, it fails with ErrNewerModule and gives no partial copy.
// Only without privilege can it fail with ErrChanging, when writers never pause.
func (c *Client) Config() (config Config, generation Generation, err error) {
	// Reading part by part costs the module no memory, so that comes first.
	config, generation, err = c.configInParts(1)
	if errors.Is(err, ErrChanging) {
		config, generation, err = c.configAtOnce()
		if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.EOPNOTSUPP) {
			config, generation, err = c.configInParts(readTries)
		}
	}
	if err == nil {
		err = config.checkWhole()
	}
	if err != nil {
		return Config{}, generation, err
	}
	return config, generation, nil
}

func (c *Client) configInParts(tries int) (config Config, _ Generation, _ error) {
	status, err := c.consistently(tries, func(s Status) uint32 { return uint32(s.Generation) }, func() (err error) {
		if config.Listens, err = c.dumpListens(); err != nil {
			return err
		}
		if config.Dedups, err = dump(c, uapi.CmdDedupGet, wholeDedup); err != nil {
			return err
		}
		if config.Policies, err = dump(c, uapi.CmdPolicyGet, wholePolicy); err != nil {
			return err
		}
		if config.Groups, err = orNone(c.dumpGroups("", true)); err != nil {
			return err
		}
		config.Limits, err = c.MADLimits()
		return err
	})
	config.Listens = slices.DeleteFunc(config.Listens, func(l Listen) bool { return l.Owner != "" })
	if err == nil && status.sections>>len(uapi.SectionNames) != 0 {
		err = ErrNewerModule
	}
	return config, status.Generation, err
}

// configAtOnce has the module copy the configuration, which no writer can disturb.
func (c *Client) configAtOnce() (config Config, generation Generation, err error) {
	groups := newGroupReader()
	_, err = dump(c, uapi.CmdConfigGet, func(_ *struct{}, a decoder) {
		switch a.Type() {
		case uapi.AConfigGeneration:
			generation = Generation(a.Uint32())
		case uapi.AConfigListen:
			config.Listens = append(config.Listens, nested(a, (*Listen).decode))
			config.Listens[len(config.Listens)-1].sortLists()
		case uapi.AConfigDedup:
			config.Dedups = append(config.Dedups, nested(a, wholeDedup))
		case uapi.AConfigPolicy:
			config.Policies = append(config.Policies, nested(a, wholePolicy))
		case uapi.AConfigGroup:
			nested(a, groups.decode)
		case uapi.AConfigMadLimit:
			config.Limits = append(config.Limits, nested(a, wholeMADLimit))
		default:
			a.Do(func([]byte) error { return ErrNewerModule })
		}
	})
	config.Groups = groups.all()
	return config, generation, err
}

// ConfigContext is Config, but gives up when ctx ends.
func (c *Client) ConfigContext(ctx context.Context) (config Config, generation Generation, err error) {
	err = c.onOwnSocket(ctx, func(own *Client) (err error) {
		config, generation, err = own.Config()
		return err
	})
	return config, generation, err
}

func dump[T any](c *Client, cmd uint8, field func(*T, decoder)) ([]T, error) {
	return ask(c, cmd, netlink.Dump, nil, field)
}

// orNone takes the result of a dump that an older module lacks.
func orNone[T any](all []T, err error) ([]T, error) {
	if errors.Is(err, syscall.EOPNOTSUPP) {
		return nil, nil
	}
	return all, err
}

// whole makes a decoder fail on any attribute past the last one known.
func whole[T any](last uint16, field func(*T, decoder)) func(*T, decoder) {
	return func(item *T, a decoder) {
		if a.Type() > last {
			a.Do(func([]byte) error { return ErrNewerModule })
		}
		field(item, a)
	}
}

var (
	wholeDedup    = whole(uapi.ADedupSuppressed, (*Dedup).decode)
	wholePolicy   = whole(uapi.APolicyPolicy, (*PolicyRule).decode)
	wholeMADLimit = whole(uapi.AMadLimitLimited, (*MADLimit).decode)
)

// checkWhole looks for the other signs that config is only a part of what the module holds.
func (config Config) checkWhole() error {
	if i := slices.IndexFunc(config.Listens, func(l Listen) bool { return l.Incomplete }); i >= 0 {
		return fmt.Errorf("listen %s: %w", config.Listens[i].Name, ErrNewerModule)
	}
	unknown := func(r PolicyRule) bool {
		return int(r.Feature) >= len(uapi.FeatureNames) || int(r.Policy) >= len(uapi.SAPolicyNames)
	}
	if slices.ContainsFunc(config.Policies, unknown) {
		return ErrNewerModule
	}
	return nil
}
