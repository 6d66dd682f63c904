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
	DEVX     DEVX
}

// IsEmpty reports whether config sets nothing at all.
func (config Config) IsEmpty() bool {
	return len(config.Listens)+len(config.Dedups)+len(config.Policies)+len(config.Groups)+len(config.Limits) == 0 &&
		config.DEVX == DEVXAuto
}

// Filters reports whether config has a reject or a drop in force.
func (config Config) Filters() bool {
	return slices.ContainsFunc(config.Listens, func(l Listen) bool { return l.Refuses() && !l.Audit })
}

// FiltersOneWay reports whether it has one for incoming requests; or with own, for what this host connects.
func (config Config) FiltersOneWay(own bool) bool {
	return slices.ContainsFunc(config.Listens,
		func(l Listen) bool { return l.Refuses() && !l.Audit && own == (l.Scope() != ScopeIn) })
}

// ConfigContext reads the running configuration as it was at one moment, and gives up when ctx ends. If a newer
// module holds settings that a Config cannot, it fails with ErrNewerModule and gives no partial copy.
// Only without privilege can it fail with ErrChanging, when writers never pause.
func (c *Client) ConfigContext(ctx context.Context) (config Config, generation Generation, err error) {
	err = c.onOwnSocket(ctx, func(own *Client) (err error) {
		config, generation, err = own.readConfig()
		return err
	})
	return config, generation, err
}

func (c *Client) readConfig() (config Config, generation Generation, err error) {
	// Reading part by part costs the module no memory, so that comes first.
	config, generation, err = c.configInParts(1)
	if errors.Is(err, ErrChanging) {
		config, generation, err = c.configAtOnce()
		if errors.Is(err, syscall.EPERM) {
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
		if config.Groups, err = c.dumpGroups("", true); err != nil {
			return err
		}
		config.Limits, err = c.MADLimits()
		return err
	})
	config.DEVX = status.DEVX
	config.Listens = slices.DeleteFunc(config.Listens, func(l Listen) bool { return l.Owner != "" })
	if err == nil && status.sections>>len(uapi.SectionNames) != 0 {
		err = ErrNewerModule
	}
	return config, status.Generation, err
}

// configPart is what the messages of config-get add up to.
type configPart struct {
	Config
	Generation Generation
	groups     []groupPart
}

func (p *configPart) decodeRest(a decoder) {
	switch a.Type() {
	case uapi.AConfigListen:
		p.Listens = append(p.Listens, nested(a, (*Listen).decodeNoting).finished())
	case uapi.AConfigDedup:
		p.Dedups = append(p.Dedups, nested(a, wholeDedup))
	case uapi.AConfigPolicy:
		p.Policies = append(p.Policies, nested(a, wholePolicy))
	case uapi.AConfigGroup:
		p.groups = append(p.groups, nested(a, wholeGroupPart))
	case uapi.AConfigMadLimit:
		p.Limits = append(p.Limits, nested(a, wholeMADLimit))
	case uapi.AConfigDevx:
		p.DEVX = nested(a, whole(uapi.ABypassMax, (*bypassSettings).decode)).DEVX
	}
}

// configAtOnce has the module copy the configuration, which no writer can disturb.
func (c *Client) configAtOnce() (Config, Generation, error) {
	var all configPart
	_, err := dump(c, uapi.CmdConfigGet, whole(uapi.AConfigMax, func(_ *struct{}, a decoder) { all.decode(a) }))
	all.Groups = joinParts(all.groups)
	return all.Config, all.Generation, err
}

func dump[T any](c *Client, cmd uint8, field func(*T, decoder)) ([]T, error) {
	return ask(c, cmd, netlink.Dump, nil, field)
}

var (
	wholeDedup     = whole(uapi.ADedupMax, (*Dedup).decode)
	wholePolicy    = whole(uapi.APolicyMax, (*PolicyRule).decode)
	wholeGroupPart = whole(uapi.AGroupMax, (*groupPart).decode)
	wholeMADLimit  = whole(uapi.AMadLimitMax, (*MADLimit).decode)
)

// checkWhole looks for the other signs that config is only a part of what the module holds.
func (config Config) checkWhole() error {
	if i := slices.IndexFunc(config.Listens, func(l Listen) bool { return l.Incomplete }); i >= 0 {
		return fmt.Errorf("listen %s: %w", config.Listens[i].Name, config.Listens[i].CheckWhole())
	}
	unknown := func(r PolicyRule) bool {
		return int(r.Feature) >= len(uapi.FeatureNames) || int(r.Policy) >= len(uapi.SAPolicyNames)
	}
	if slices.ContainsFunc(config.Policies, unknown) || int(config.DEVX) >= len(uapi.DevxNames) {
		return ErrNewerModule
	}
	return nil
}
