// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func (f *Findings) checkRules(listens []ibcm.Listen, policies []ibcm.PolicyRule, ports []ibcm.Port) {
	const renamed = `correct the name, or give the device's GUID, which stays the same; "ibcmctl status" shows both`
	for _, l := range listens {
		for _, warning := range warn.Listen(l, ports) {
			about := &syntax.KeyError{Key: "listen"}
			fix := "correct the listen"
			if errors.As(warning, &about) && about.Key == "device" {
				fix = renamed
			}
			f.add(about.Key, levelWarning, fix, "%v", warning)
		}
	}
	for _, loser := range warn.NeverWin(listens) {
		f.add("listen", levelWarning, "give it a higher priority, or delete it", "%v", loser.Err)
	}
	for _, rule := range policies {
		if err := warn.Device(rule.Device, ports); err != nil {
			f.add("device", levelWarning, renamed, "sa-policy %s: device: %v", rule.Feature, err)
		}
	}
}

func (f *Findings) checkExposure(d Doctor, listens []ibcm.Listen) {
	exposures, err := warn.Exposures(d.Conns, listens)
	if err != nil {
		f.add("exposed", levelWarning, `see "rdma resource show cm_id"`,
			"the listeners on this host are not all known: %v", err)
	}
	f.checkTCP(d.Host, exposures)
	for _, e := range exposures {
		what := fmt.Sprintf("%s listens on %s", e.Program, words.Subject(ibcm.ClassCM, e.Service))
		if e.Address.IsValid() {
			what += " at " + e.Address.String()
		}
		if e.Namespace != "" {
			what += " in the network namespace " + e.Namespace
		}
		if e.OpenOn != nil {
			f.add("exposed", levelWarning,
				fmt.Sprintf("if that is not meant, accept its hosts and reject the rest, with service = %q", e.Service),
				"%s, which no reject covers: on %s, any host that is not refused by name may connect", what,
				strings.Join(words.Shortened(e.OpenOn), ", "))
		} else {
			f.add("exposed", levelOK, "", "%s, for %s", what,
				cmp.Or(strings.Join(words.Shortened(e.Hosts), "; "), "nobody"))
		}
	}
}

// checkTCP looks for the storage services that a host can also reach over TCP, past every listen and ban.
func (f *Findings) checkTCP(h host.Host, exposures []warn.Exposure) {
	sockets, _ := h.StorageSockets() // only for advice
	ports := map[string][]string{}
	for _, s := range sockets {
		if s.Listening &&
			slices.ContainsFunc(exposures, func(e warn.Exposure) bool { return e.Service.Name() == s.Service }) {
			ports[s.Protocol()] = append(ports[s.Protocol()], s.Local.String())
		}
	}
	for _, protocol := range slices.Sorted(maps.Keys(ports)) {
		f.add("tcp", levelWarning,
			"close that port in the firewall, unless that is done; the manual's page on fencing shows how",
			"%s listens on TCP too, at %s, where no listen and no ban holds", protocol,
			strings.Join(words.Shortened(ports[protocol]), ", "))
	}
}

// checkOwn looks at what this host connects.
func (f *Findings) checkOwn(d Doctor, listens []ibcm.Listen) {
	refusesIn := func(scope ibcm.Scope) bool {
		return slices.ContainsFunc(listens,
			func(l ibcm.Listen) bool { return l.Scope() == scope && l.Refuses() && !l.Audit })
	}
	if !d.Status.Tracking && (refusesIn(ibcm.ScopeOut) || refusesIn(ibcm.ScopeVerbs)) {
		f.add("outgoing", levelError, `run "ibcmctl swap", or delete those listens`,
			"the module is blind, so its outgoing and verbs listens also refuse connections that they should admit")
	}
	if refusesIn(ibcm.ScopeVerbs) {
		return
	}
	// Without privilege there is no list.
	if verbs, _ := d.Client.Conns(ibcm.Selection{Verbs: true}); len(verbs) > 0 &&
		(ibcm.Config{Listens: listens}).Filters() {
		f.add("verbs", levelWarning,
			`if that is not meant, add listens with service = "verbs"; "ibcmctl learn --verbs" writes them`,
			"no reject covers the queue pairs that are connected without the CM, not even one for any service; "+
				"there are %d, such as that of %s with %s",
			len(verbs), verbs[0].Owner, verbs[0].Peer)
	}
}

// checkSA looks for a subnet manager on this host whose SA has no limit.
func (f *Findings) checkSA(d Doctor) {
	const isSM = 1 << 1 // in a port's capability mask
	limits, err := d.Client.MADLimits()
	if err != nil ||
		slices.ContainsFunc(limits, func(l ibcm.MADLimit) bool { return l.Class == ibcm.ClassSA && l.From == nil }) {
		return
	}
	for _, p := range d.Ports {
		text := d.Host.Read(fmt.Sprintf("sys/class/infiniband/%s/ports/%d/cap_mask", p.Device.Name, p.Device.Port))
		if mask, _ := strconv.ParseUint(text, 0, 32); mask&isSM != 0 && p.Link != ibcm.LinkRoCE {
			f.add("sa", levelWarning, `run "ibcmctl limit set sa auto", and put that limit into the config file`,
				"a subnet manager runs on %s, and any one port can flood its SA", p.Device)
		}
	}
}

// checkHosts looks at the hosts that the limits, the groups, the bans and these listens name.
func (f *Findings) checkHosts(d Doctor, listens []ibcm.Listen) error {
	limits, limitsErr := d.Client.MADLimits()
	for _, limit := range limits {
		for _, warning := range warn.Limit(limit, d.Ports, d.Names) {
			f.add("mad-limit", levelWarning, "correct the limit", "%v", warning)
		}
	}
	groups, groupsErr := d.Client.Groups("", true)
	for _, group := range groups {
		for _, warning := range warn.Group(group, d.Ports, d.Names) {
			f.add("group", levelWarning, "correct the group", "%v", warning)
		}
	}
	inForce, bansErr := d.Client.BansAndHostLimits()
	for _, fault := range d.Bans.Compare(inForce).Faults {
		f.add("bans", levelError, "", "%v", fault)
	}
	for _, ban := range inForce {
		if err := warn.Via(ban.Via, d.Ports); err != nil {
			f.add("via", levelWarning, "correct the ban", "the ban of %s: %v", ban.Whom(), err)
		}
	}
	groups = append(groups,
		ibcm.Group{Members: lists.Map(inForce, func(ban ibcm.Ban) ibcm.Source { return ban.Hosts })})
	for _, warning := range warn.GUIDs(d.Module, warn.HostsIn(listens, groups)) {
		f.add("guid", levelWarning,
			`see that the subnet manager runs, and that the rule has the "Port GUID" from ibstat`, "%v", warning)
	}
	return errors.Join(limitsErr, groupsErr, bansErr)
}
