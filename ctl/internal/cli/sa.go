// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

const (
	refreshWait = 6 * time.Second
	refreshPoll = 50 * time.Millisecond
)

func saCommands() []command {
	return []command{{name: "sa", usage: "ask the subnet administrator (SA) for its capabilities, or for a path",
		sub: []command{
			{name: "show", usage: "show what each port's SA supports", flags: []cli.Flag{deviceFlag(), jsonFlag()},
				run: saShow},
			{name: "refresh", usage: "ask the SA again, and wait for its answer", flags: []cli.Flag{deviceFlag()},
				run: saRefresh},
			{name: "path", usage: "query paths through the module", run: saPath, flags: []cli.Flag{
				textFlag("dgid", "the destination `GID`"),
				boolFlag("all", "ask for up to 127 paths, and not for one"),
				textFlag("pkey", "only in the partition with this `KEY`"),
				textFlag("timeout", "give up after `TIME` (default 4s)"),
				textFlag("device", "ask on this `DEVICE` or DEVICE:PORT (default: the first with an SA)"),
				jsonFlag(),
			}},
			{name: "policy", usage: "override what the SA advertises", sub: []command{
				{
					name:    "set",
					usage:   "set a feature's policy: auto, deny or assume",
					args:    []string{"FEATURE", "POLICY"},
					flags:   []cli.Flag{deviceFlag(), jsonFlag()},
					run:     saPolicySet,
					changes: true,
				},
			}},
		}}}
}

type saJSON struct {
	module.Where
	Type         ibcm.SAType                   `json:"type"`
	CapMask      uint16                        `json:"cap_mask"`
	CapMask2     uint32                        `json:"cap_mask2"`
	AgeMs        *int64                        `json:"age_ms"`
	Fault        ibcm.Fault                    `json:"fault"`
	Features     map[ibcm.Feature]ibcm.Support `json:"features"`
	Capabilities []ibcm.Capability             `json:"capabilities"`
	Nodes        uint32                        `json:"nodes"`
	NodesAgeMs   *int64                        `json:"nodes_age_ms"`
	NodesFault   ibcm.Fault                    `json:"nodes_fault"`
}

func saToJSON(sa ibcm.SA) saJSON {
	features := map[ibcm.Feature]ibcm.Support{}
	for _, capability := range sa.Capabilities {
		features[capability.Feature] = capability.Result
	}
	j := saJSON{Where: module.At(sa.Device), Type: sa.Type, CapMask: sa.CapMask, CapMask2: sa.CapMask2,
		Fault: sa.Failure.Fault, Features: features, Capabilities: sa.Capabilities, Nodes: sa.Nodes,
		NodesFault: sa.NodesFault}
	if sa.Nodes > 0 {
		j.NodesAgeMs = new(sa.NodesAge.Milliseconds())
	}
	if sa.Cached() {
		j.AgeMs = new(sa.Age.Milliseconds())
	}
	return j
}

func (c *call) sas() ([]ibcm.SA, error) {
	ports, err := c.selectedPorts()
	if err != nil {
		return nil, err
	}
	sas, err := c.module.Client.SAs()
	wanted := lists.Set(ports, func(p ibcm.Port) ibcm.Device { return p.Device })
	return slices.DeleteFunc(sas, func(sa ibcm.SA) bool { return !wanted[sa.Device] }), err
}

func summary(sa ibcm.SA) string {
	switch {
	case sa.Type == ibcm.SANone:
		return fmt.Sprintf("%s: no SA: a RoCE port has none", sa.Device)
	case sa.Cached():
		return fmt.Sprintf("%s: type %s, CapMask 0x%04x, CapMask2 0x%08x, age %s",
			sa.Device, sa.Type, sa.CapMask, sa.CapMask2, sa.Age.Round(time.Second))
	case sa.Failure.Fault == ibcm.FaultNone:
		return fmt.Sprintf("%s: unknown: the SA is being asked", sa.Device)
	}
	return fmt.Sprintf("%s: unknown: %v", sa.Device, sa.Failure)
}

func saShow(c *call) error {
	sas, err := c.sas()
	if err != nil {
		return err
	}
	return c.show(lists.Map(sas, saToJSON), func() {
		for _, sa := range sas {
			if c.say("%s", summary(sa)); sa.Type != ibcm.SANone {
				if nodes := identity.Summary(sa); nodes != "" {
					c.say("%s", nodes)
				}
				table(c, "FEATURE\tADVERTISED\tPOLICY\tRESULT", sa.Capabilities, func(f ibcm.Capability) []any {
					return []any{f.Feature, f.Advertised, f.Policy, f.Result}
				})
				c.say("")
			}
		}
	})
}

func saRefresh(c *call) error {
	sas, err := c.sas()
	if err == nil {
		err = c.module.Client.RefreshSA(c.device())
	}
	asking := func(sa ibcm.SA) bool { return sa.Type == ibcm.SAUnknown && sa.Failure.Fault == ibcm.FaultNone }
	for deadline := time.Now().Add(refreshWait); err == nil; time.Sleep(refreshPoll) {
		if sas, err = c.sas(); !slices.ContainsFunc(sas, asking) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		return err
	}
	for _, sa := range sas {
		c.say("%s", summary(sa))
	}
	if slices.ContainsFunc(sas, func(sa ibcm.SA) bool { return sa.Type == ibcm.SAUnknown }) {
		c.log.Note("note: the module keeps asking where it has no answer")
	}
	return nil
}

func saPolicySet(c *call) error {
	rules, err := syntax.ParsePolicyRules(c.values(syntax.Values{"feature": {c.Args().Get(0)},
		"policy": {c.Args().Get(1)}}))
	c.parsed(err)
	if err := c.look(); err != nil {
		return err
	}
	changed, err := c.changer().SetPolicies(rules)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		c.warnIfAbsent(rule.Device)
		if !slices.ContainsFunc(c.module.Ports,
			func(p ibcm.Port) bool { return p.In(rule.Device) && p.Link != ibcm.LinkRoCE }) {
			c.log.Note("note: no such port has an SA now; RoCE ports have none")
		}
	}
	c.log.Warn(warn.Policies(rules, c.module.Ports)...)
	return c.showChanged(changed, struct{}{}, func() {
		for _, rule := range rules {
			c.say("%s is %s on %s", rule.Feature, rule.Policy, cmp.Or(rule.Device.String(), "every port"))
		}
		c.say("The stock ib_sa picks this up only at its next refresh: an SM change, client reregister, " +
			"LID change or port active.")
	})
}

func parseGID(text string) (netip.Addr, error) {
	gid, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || !gid.Is6() {
		return gid, fmt.Errorf("%q is not a GID; write it as in fe80::2:c903:0:1", text)
	}
	return gid, nil
}

func parsePKey(text string) (uint16, error) {
	key, err := strconv.ParseUint(text, 0, 16)
	if err != nil {
		return 0, fmt.Errorf("%q is not a partition key; write it as in 0xffff", text)
	}
	return uint16(key), nil
}

func saPath(c *call) error {
	query := ibcm.PathQuery{
		Device: c.device(), DGID: required(c, "dgid", parseGID), PKey: orElse(c, "pkey", parsePKey, 0),
		All: c.Bool("all"), Timeout: c.duration("timeout", ibcm.MaxPathTimeout),
	}
	if err := c.connect(); err != nil {
		return err
	}
	result, err := c.module.Client.Paths(c.module.Ctx, query)
	what := fmt.Sprintf("%s: %s PathRecord query", result.Device, strings.ToUpper(result.Type.String()))
	if errors.As(err, new(ibcm.SAError)) {
		return fmt.Errorf("%s: %w", what, err)
	} else if err != nil {
		return err
	}
	return c.show(struct {
		module.Where
		Type  ibcm.SAType `json:"type"`
		Paths []ibcm.Path `json:"paths"`
	}{module.At(result.Device), result.Type, result.Paths}, func() {
		c.say("%s", what)
		table(c, "DGID\tSGID\tDLID\tSLID\tPKEY\tSL\tMTU\tRATE\tLIFETIME\tREVERSIBLE", result.Paths,
			func(p ibcm.Path) []any {
				return []any{
					p.DGID,
					p.SGID,
					p.DLID,
					p.SLID,
					fmt.Sprintf("0x%04x", p.PKey),
					p.SL,
					mtuBytes(p.MTU),
					p.Rate,
					p.Lifetime,
					p.Reversible,
				}
			})
	})
}

// mtuBytes decodes an MTU. The largest is Omni-Path's, and breaks the pattern.
func mtuBytes(code uint8) int { return min(128<<min(code, 7), 10240) }
