// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/precedence"
	"ibcm/ctl/syntax"
)

const (
	// NeverWinMost is the number of listens above which only check looks for those that can never win.
	NeverWinMost = 2000
	// From here up, an IB path record would take a LID for a multicast one.
	firstExtendedLID ibcm.LID = 0xc000
)

// Listen says what a listen that is in the module does not do.
func Listen(l ibcm.Listen, ports []ibcm.Port) (warnings []error) {
	if l.Owner != "" {
		return nil
	}
	if l.Incomplete {
		return []error{fmt.Errorf("listen %s is not shown whole: %w", l.Name, l.CheckWhole())}
	}
	for _, warning := range append(Anywhere(l), On(l, ports)...) {
		warnings = append(warnings, fmt.Errorf("listen %s: %w", l.Name, warning))
	}
	return warnings
}

// NeverWin finds the administrator's listens that can never win, among those that the module holds.
func NeverWin(listens []ibcm.Listen) []*ibcm.ListenError {
	if len(listens) > NeverWinMost {
		return nil
	}
	losers, _ := precedence.NeverWin(slices.DeleteFunc(slices.Clone(listens),
		func(l ibcm.Listen) bool { return l.Owner != "" || l.Incomplete }))
	return losers
}

// Added says what a listen that has just been added, from these values, does not do.
// The listen is in place, so a failure to read only means fewer warnings.
func Added(t conns.Table, added ibcm.Listen, values syntax.Values) (warnings []error) {
	for _, warning := range Text(values) {
		warnings = append(warnings, fmt.Errorf("listen %s: %w", added.Name, warning))
	}
	if t.Look() != nil {
		return warnings
	}
	warnings = slices.Concat(warnings, Listen(added, t.Ports), GUIDs(t.Module, slices.Values(added.From)))
	if (ibcm.Config{Listens: []ibcm.Listen{added}}).FiltersOneWay(true) {
		warnings = append(warnings, Bypassed(t, t.Status.DEVX)...)
	}
	far, _ := added.HostKeys()
	for _, name := range added.Groups() {
		if groups, _ := t.Client.Groups(name, false); len(groups) == 1 && groups[0].Count == 0 {
			warnings = append(warnings,
				fmt.Errorf("listen %s: %s: the group %s is empty, and matches nobody", added.Name, far, name))
		}
	}
	if t.Status.Listens < 2 || t.Status.Listens > NeverWinMost {
		return warnings
	}
	listens, _ := t.Client.ListensContext(t.Ctx)
	others := slices.DeleteFunc(slices.Clone(listens), func(l ibcm.Listen) bool { return l.Name == added.Name })
	before := lists.Set(NeverWin(others), func(loser *ibcm.ListenError) string { return loser.Name })
	for _, loser := range NeverWin(listens) {
		if !before[loser.Name] {
			warnings = append(warnings, loser.Err)
		}
	}
	return warnings
}

// Policies names the ports that cannot do without a feature that rules deny.
func Policies(rules []ibcm.PolicyRule, ports []ibcm.Port) (warnings []error) {
	for _, rule := range rules {
		if rule.Feature != ibcm.FeatureOPAPathRecord || rule.Policy != ibcm.Deny {
			continue
		}
		for _, port := range ports {
			if port.In(rule.Device) && port.Link == ibcm.LinkOPA && port.LID >= firstExtendedLID {
				warnings = append(warnings, fmt.Errorf("%s has LID 0x%x, which only OPA path records can hold; "+
					"with %s denied its path queries fail",
					port.Device, uint32(port.LID), rule.Feature))
			}
		}
	}
	return warnings
}

// DEVX is for a rule or a ban that needs DEVX to be refused. It says where new DEVX contexts are not, under setting.
func DEVX(t conns.Table, setting ibcm.DEVX) (warnings []error) {
	for _, p := range slices.CompactFunc(slices.Clone(t.Ports),
		func(a, b ibcm.Port) bool { return a.Device.Name == b.Device.Name }) {
		if p.DEVX && setting == ibcm.DEVXAllow {
			warnings = append(warnings,
				fmt.Errorf(`on %s, any program can get past this with DEVX, because of devx = "allow"`, p.Device.Name))
		} else if p.DEVX && !p.DEVXSeen {
			warnings = append(warnings,
				fmt.Errorf("on %s, any program can get past this with DEVX, which cannot be refused: "+
					"the probe on mlx5_ib is not set", p.Device.Name))
		}
	}
	return warnings
}

// Bypassed is DEVX, and also names the programs that have DEVX or DC already.
func Bypassed(t conns.Table, setting ibcm.DEVX) []error {
	return append(DEVX(t, setting), lists.Map(t.Bypasses(), errors.New)...)
}

func onPorts(t conns.Table, what string, hosts []ibcm.Source) (warnings []error) {
	for _, source := range hosts {
		for _, warning := range Host(source, t.Ports, t.Names) {
			warnings = append(warnings, fmt.Errorf("%s: %w", what, warning))
		}
	}
	return warnings
}

// Hosts says which of these hosts no packet on this host's ports can come from. Its warnings start with what.
func Hosts(t conns.Table, what string, hosts ...ibcm.Source) []error {
	return append(onPorts(t, what, hosts), GUIDs(t.Module, slices.Values(hosts))...)
}

// Peers is Hosts for a ban or a choice of connections. Unless canMatch is true,
// none of the hosts can be a peer on via, and the first warning says why. Without ports, any host can.
func Peers(t conns.Table, what string, via ibcm.Via, hosts ...ibcm.Source) (warnings []error, canMatch bool) {
	var aliases []ibcm.Source
	var others []error
	warnings = onPorts(t, what, hosts)
	for _, warning := range GUIDs(t.Module, slices.Values(hosts)) {
		if alias, is := errors.AsType[*aliasGUID](warning); is {
			aliases, warnings = append(aliases, alias.Host), append(warnings, fmt.Errorf("%s: %w", what, warning))
		} else {
			others = append(others, warning)
		}
	}
	canMatch = len(t.Ports) == 0
	var viaErr error
	for i := range t.Ports {
		port := t.Ports[i : i+1]
		if slices.ContainsFunc(hosts,
			func(s ibcm.Source) bool { return Source(s, port) == nil && !slices.Contains(aliases, s) }) {
			viaErr = Via(via, port)
			canMatch = canMatch || viaErr == nil || port[0].HidesVLANs
		}
	}
	if err := Via(via, t.Ports); err != nil {
		warnings = append(warnings, fmt.Errorf("--via: %w", err))
	} else if !canMatch && viaErr != nil {
		warnings = append(warnings, fmt.Errorf("--via: %w", viaErr))
	}
	return append(warnings, others...), canMatch || warnings == nil
}
