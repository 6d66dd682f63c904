// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

const (
	// warningsShown keeps one mistake in a generated file from filling the screen.
	warningsShown = 20
	// Among more listens than this, only check looks for those that can never win.
	neverWinMost = 2000
)

func (c *call) warn(warnings ...error) {
	for _, warning := range warnings[:min(len(warnings), warningsShown)] {
		c.note("warning: %v", warning)
	}
	if len(warnings) > warningsShown {
		c.note("warning: and %d more; check and doctor list them all", len(warnings)-warningsShown)
	}
}

// listenWarnings says what a listen that is in the module does not do.
func listenWarnings(l ibcm.Listen, ports []ibcm.Port) (warnings []error) {
	if l.Owner != "" {
		return nil
	}
	if l.Incomplete {
		return []error{fmt.Errorf("listen %s is not shown whole: %w", l.Name, ibcm.ErrNewerModule)}
	}
	for _, warning := range append(l.Warnings(), l.WarningsOn(ports)...) {
		warnings = append(warnings, fmt.Errorf("listen %s: %w", l.Name, warning))
	}
	return warnings
}

// neverWin finds the administrator's listens that can never win, among those that the module holds.
func neverWin(listens []ibcm.Listen) []*ibcm.ListenError {
	if len(listens) > neverWinMost {
		return nil
	}
	losers, _ := config.NeverWin(slices.DeleteFunc(slices.Clone(listens), func(l ibcm.Listen) bool { return l.Owner != "" || l.Incomplete }))
	return losers
}

// warnOfAdded follows "listen add". The listen is in place, so a failure to read only means fewer warnings.
func (c *call) warnOfAdded(added ibcm.Listen, values ibcm.Values) {
	for _, warning := range ibcm.TextWarnings(values) {
		c.note("warning: listen %s: %v", added.Name, warning)
	}
	if ports, err := c.client.Ports(); err == nil {
		c.warn(listenWarnings(added, ports)...)
		c.warnOfPorts(ports, slices.Values(added.From))
	}
	for _, name := range added.Groups() {
		if groups, _ := c.client.Groups(name, false); len(groups) == 1 && groups[0].Count == 0 {
			c.note("warning: listen %s: from: the group %s is empty, and matches nobody", added.Name, name)
		}
	}
	if status, err := c.client.Status(); err != nil || status.Listens < 2 || status.Listens > neverWinMost {
		return
	}
	listens, _ := c.client.Listens()
	others := slices.DeleteFunc(slices.Clone(listens), func(l ibcm.Listen) bool { return l.Name == added.Name })
	before := convert(neverWin(others), func(loser *ibcm.ListenError) string { return loser.Name })
	for _, loser := range neverWin(listens) {
		if !slices.Contains(before, loser.Name) {
			c.warn(loser.Err)
		}
	}
}

func filters(listens []ibcm.Listen) bool {
	return slices.ContainsFunc(listens, func(l ibcm.Listen) bool { return l.Refuses() && !l.Audit })
}

// warnOfFile follows an apply, or its dry run. wasFiltered is about the configuration that it replaces.
func (c *call) warnOfFile(file *config.File, ports []ibcm.Port, wasFiltered bool) {
	warnings := file.ValueWarnings()
	if len(file.Listens) <= neverWinMost {
		warnings = file.Warnings()
	}
	c.warnOfPolicies(file.Policies, ports)
	c.warn(append(warnings, file.WarningsOn(ports)...)...)
	c.warnOfPorts(ports, hostsIn(file.Listens, file.Groups))
	c.warnIfUncounted(file.Listens...)
	if wasFiltered && !filters(file.Listens) {
		c.warn(errors.New("this host was filtered, but " + file.Path +
			" has no reject or drop in force, so with it every connection is accepted; is the file empty or cut off?"))
	}
}

// warnIfAbsent is for a --device that selects events or describes a request.
func (c *call) warnIfAbsent(device ibcm.Device, ports []ibcm.Port) {
	if err := device.CheckPresent(ports); err != nil {
		c.note("warning: --device: %v", err)
	}
}

// warnIfUncounted is for listens with max-connections, on a host where the module cannot count.
func (c *call) warnIfUncounted(listens ...ibcm.Listen) {
	i := slices.IndexFunc(listens, func(l ibcm.Listen) bool { return l.MaxConnections != 0 })
	if i < 0 {
		return
	}
	if status, err := c.client.Status(); err == nil && !status.Tracking {
		c.warn(fmt.Errorf("listen %s: max-connections has no effect: %w", listens[i].Name, errNotTracking))
	}
}

// warnOfHosts says which of these hosts no packet on this host's ports can come from.
func (c *call) warnOfHosts(what string, ports []ibcm.Port, hosts ...ibcm.Source) {
	var warnings []error
	for _, source := range hosts {
		for _, warning := range source.Warnings(ports) {
			warnings = append(warnings, fmt.Errorf("%s: %w", what, warning))
		}
	}
	c.warn(append(warnings, c.portWarnings(ports, slices.Values(hosts))...)...)
}

// warnOfFrom is warnOfHosts for a --from that may be absent.
func (c *call) warnOfFrom(ports []ibcm.Port, from *ibcm.Source) {
	if from != nil {
		c.warnOfHosts("--from", ports, *from)
	}
}
