// SPDX-License-Identifier: GPL-2.0

// Package warn finds the rules that are valid, but do not do what their author most likely meant.
package warn

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
	"ibcm/ctl/syntax"
)

// A warning is about a value that is valid, but does not do what its author most
// likely meant. Each is a *KeyError, so that it names its key.

type warnings []*syntax.KeyError

func (w *warnings) add(key, format string, args ...any) {
	*w = append(*w, &syntax.KeyError{Key: key, Err: fmt.Errorf(format, args...)})
}

// Text reports the mistakes in a listen's values that parsing them hides.
func Text(values syntax.Values) []*syntax.KeyError {
	var found []*syntax.KeyError
	for i, text := range values["data"] {
		var masked, whole ibcm.Data
		unmasked, _, _ := scan.Cut(text, "/")
		if masked.Add(text) == nil && whole.Add(unmasked) == nil && masked.Value != whole.Value {
			found = append(found, &syntax.KeyError{Key: "data", Index: i, Err: fmt.Errorf(
				"%q has bits outside its mask, which are not compared; it means %s", text,
				strings.Join(masked.Strings(), ","))})
		}
	}
	return found
}

// Anywhere reports what l will not do, on any host, although it looks as if it would.
func Anywhere(l ibcm.Listen) []*syntax.KeyError {
	var w warnings
	far, own := l.HostKeys()
	for _, service := range l.Services() {
		if !l.Verbs {
			w.checkService(service)
		}
	}
	if name := l.Service.First.Name(); name != "" && l.Service.First == l.Service.Last && l.MoreServices == nil {
		if both, _ := ibcm.ParseServices(name); len(both) > 1 && both[0] == l.Service {
			w.add("service", "%s also uses %s; write %[1]s for both ports", name, both[1])
		}
	}
	from := make([]netip.Prefix, len(l.From))
	for i, source := range l.From {
		from[i] = source.Prefix
		w.checkLID(far, source)
	}
	w.checkAddresses(far, from)
	w.checkAddresses(own, l.To)
	w.checkAddresses("claimed-from", l.ClaimedFrom)
	if l.Refuses() {
		w.checkEverySource(far, l.From)
	}
	if l.MaxConnections != 0 && l.Span().Space() == "udp" {
		w.add("max-connections", "datagram services make no connections, so this limits nothing; use limit")
	}
	if l.ClaimedSame && l.Refuses() {
		w.add("claimed-from", "same matches the honest hosts, so this refuses them and lets liars pass; "+
			"accept with same, and refuse the rest with a second listen")
	}
	w.checkBothFamilies(own, l.To)
	w.checkBothFamilies("claimed-from", l.ClaimedFrom)
	return w
}

const (
	roceV2Port        = 4791
	firstMulticastLID = 0xc000
	permissiveLID     = 0xffff
)

// overTCP holds the ports that protocols use without RDMA, where those differ.
var overTCP = map[ibcm.ServiceID]string{2049: "nfs", 988: "lustre"}

func (w *warnings) checkService(s ibcm.Service) {
	port, space := s.First&ibcm.PortMask, s.Space()
	switch {
	case s.Last <= ibcm.PortMask:
		meant := ibcm.Service{First: ibcm.SpaceTCP | s.First, Last: ibcm.SpaceTCP | s.Last}
		w.add("service", "%s is a whole service ID, not a port, and rdma_cm never asks for it; did you mean %s?", s,
			withName(meant))
	case s.First != s.Last || space == "":
	case port == 0:
		w.add("service", "%s can never match: no listener has port 0; for every port, write %s:any", s, space)
	case port == roceV2Port:
		w.add("service", "%s: 4791 is the UDP port that carries all of RoCE v2, and no request asks for it; "+
			"write any for every service, or name one, such as nvme", s)
	case overTCP[port] != "":
		meant, _ := ibcm.ParseService(overTCP[port])
		w.add("service", "%s is the port of %s without RDMA; did you mean %s?", s, overTCP[port], withName(meant))
	case space == "udp" && (ibcm.SpaceTCP|port).Name() != "":
		w.add("service", "%s covers only datagram services, also on RoCE v2; did you mean %s?",
			s, withName(ibcm.Service{First: ibcm.SpaceTCP | port, Last: ibcm.SpaceTCP | port}))
	}
}

func withName(s ibcm.Service) string {
	if name := s.First.Name(); name != "" && s.First == s.Last {
		return fmt.Sprintf("%s (%s)", name, s)
	}
	return s.String()
}

// guidIn finds a GUID that was read as an IPv6 address: written byte by byte, or after "::".
func guidIn(p netip.Prefix) (ibcm.GUID, bool) {
	if !p.IsSingleIP() || !p.Addr().Is6() {
		return 0, false
	}
	var high, low, tail ibcm.GUID
	bytes := p.Addr().As16()
	for i := range 8 {
		high, low, tail = high<<8|ibcm.GUID(bytes[2*i]), low<<8|ibcm.GUID(bytes[2*i+1]), tail<<8|ibcm.GUID(bytes[8+i])
	}
	// A GUID starts with its maker's number, of 24 bits, which is never 0.
	if high == 0 && low>>40 != 0 {
		return low, true
	}
	return tail, [8]byte(bytes[:8]) == [8]byte{} && tail>>48 != 0
}

var (
	multicast = []netip.Prefix{netip.MustParsePrefix("224.0.0.0/4"), netip.MustParsePrefix("ff00::/8")}
	broadcast = netip.MustParseAddr("255.255.255.255")
)

// checkAddresses finds those that no host has. It passes over prefixes that are not valid.
func (w *warnings) checkAddresses(key string, prefixes []netip.Prefix) {
	for _, p := range prefixes {
		switch addr := p.Addr(); {
		case p.IsSingleIP() && addr.IsUnspecified():
			w.add(key, "%s is one address, which no host has; leave the key out to match every host", addr)
		case addr == broadcast || addr.IsMulticast() && p.Bits() >= multicast[addr.BitLen()/128].Bits():
			w.add(key, "%s can never match: connections are never made with a multicast or broadcast address",
				ibcm.FormatPrefix(p))
		case key == "from" && addr.IsLoopback() && (addr.Is6() || p.Bits() >= 8):
			w.add(key, "%s can never match: even a connection to this host itself comes from the address of an RDMA "+
				"port", ibcm.FormatPrefix(p))
		}
		if guid, ok := guidIn(p); ok {
			w.add(key, "%s is read as an IPv6 address that no host has, but looks like the GUID %s; "+
				"to name that port, write the GUID in this form, in from", p.Addr(), guid)
		}
	}
}

var (
	allIPv4 = netip.MustParsePrefix("0.0.0.0/0")
	allIPv6 = netip.MustParsePrefix("::/0")
)

func (w *warnings) checkLID(key string, s ibcm.Source) {
	if s.FirstLID == permissiveLID && s.LastLID == permissiveLID {
		w.add(key, "%s is no port's LID; ibstat prints it for a port that is down, so name that port by its guid:", s)
	}
}

// checkEverySource is for a refusal that seems to be meant for everyone.
func (w *warnings) checkEverySource(key string, from []ibcm.Source) {
	advice := "leave " + key + " out to refuse every source"
	hasLIDs := slices.ContainsFunc(from, func(s ibcm.Source) bool { return s.FirstLID != 0 })
	switch {
	case slices.Contains(from, ibcm.Source{Prefix: allIPv6}):
		if !hasLIDs {
			w.add(key, "::/0 covers IPv4 and IPv6, but not InfiniBand, where the source is a LID; %s", advice)
		}
	case slices.Contains(from, ibcm.Source{Prefix: allIPv4}):
		w.add(key, "0.0.0.0/0 covers only IPv4, not IPv6 or InfiniBand; %s", advice)
	}
}

func (w *warnings) checkBothFamilies(key string, prefixes []netip.Prefix) {
	const advice = "nor InfiniBand requests without IP addresses; leave the key out to match every request"
	if slices.Contains(prefixes, allIPv6) &&
		!slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Addr().Is4() }) {
		w.add(key, "here ::/0 covers only IPv6: not IPv4, %s", advice)
	}
	if slices.Contains(prefixes, allIPv4) &&
		!slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		w.add(key, "0.0.0.0/0 covers only IPv4: not IPv6, %s", advice)
	}
}

// On reports what l will not do on the host that has these ports.
func On(l ibcm.Listen, ports []ibcm.Port) []*syntax.KeyError {
	var w warnings
	devices := l.Devices()
	for _, device := range devices {
		if err := Device(device, ports); err != nil {
			w = append(w, &syntax.KeyError{Key: "device", Err: err})
		}
	}
	// The first port of each kind of fabric speaks for the others.
	covered := func(roce bool) int {
		return slices.IndexFunc(ports,
			func(p ibcm.Port) bool { return (p.Link == ibcm.LinkRoCE) == roce && slices.ContainsFunc(devices, p.In) })
	}
	if i := covered(false); i >= 0 && l.ClaimedSame {
		w.add("claimed-from", "packets on the %s port %s have no IP source, so same can never match there",
			ports[i].Link, ports[i].Device)
	}
	here := slices.DeleteFunc(slices.Clone(ports),
		func(p ibcm.Port) bool { return !slices.ContainsFunc(devices, p.In) })
	w.checkVias(l, here)
	w.checkOwnAddresses(l, here)
	if l.From == nil {
		return w
	}
	far, _ := l.HostKeys()
	if i := covered(false); i >= 0 {
		w.checkSourcesOnIB(l, ports[i])
	} else if i := covered(true); i >= 0 &&
		!slices.ContainsFunc(l.From, func(s ibcm.Source) bool { return s.FirstLID == 0 && s.GUID == 0 }) {
		w.add(far, "packets on the RoCE port %s have no LID or GUID, so the %s of %s can never match there",
			ports[i].Device, far, l.Name)
	}
	return w
}

// Source reports why s, in a group, a ban or a selection, does not cover the hosts that it appears to.
// Without ports, it reports only what holds on any host.
func Source(s ibcm.Source, ports []ibcm.Port) (found []error) {
	var w warnings
	w.checkAddresses("from", []netip.Prefix{s.Prefix})
	w.checkLID("from", s)
	address := cmp.Or(s.Prefix.Addr(), s.FirstAddress)
	switch {
	case len(ports) == 0:
	case !address.IsValid():
		if !slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.Link != ibcm.LinkRoCE }) {
			w.add("from", "%s matches nothing: this host has only RoCE ports, whose packets have no LID or GUID; "+
				"write the host's IP address", s)
		} else if s.FirstLID >= firstMulticastLID && s.FirstLID != permissiveLID &&
			!slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.Link == ibcm.LinkOPA }) {
			w.add("from", "%s matches nothing: LIDs from %d on are for multicast; name the host by its guid:", s,
				firstMulticastLID)
		}
	case slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.InSubnet(address) }):
		if !s.NamesPort() {
			w.add("from", "within an InfiniBand subnet a sender chooses its GID, so %s does not hold it; "+
				"name each port by its guid:", s)
		}
	case !slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.Link == ibcm.LinkRoCE || p.IsGID(address) }):
		w.add("from", "%s matches nothing: packets on InfiniBand and Omni-Path have no IP source; "+
			"name the host by its guid:", s)
	}
	for _, warning := range w {
		found = append(found, warning.Err)
	}
	return found
}

func (w *warnings) checkSourcesOnIB(l ibcm.Listen, port ibcm.Port) {
	far, _ := l.HostKeys()
	if !slices.ContainsFunc(l.From, func(s ibcm.Source) bool {
		return !s.Prefix.IsValid() || port.IsGID(s.Prefix.Addr()) || s.Prefix == allIPv6
	}) {
		w.add(far, "packets on the %s port %s have no IP source, so the %s of %s can never match there; "+
			"match by guid:, or tie the listen to a RoCE device", port.Link, port.Device, far, l.Name)
	}
	if i := slices.IndexFunc(l.From,
		func(s ibcm.Source) bool { return port.InSubnet(s.Prefix.Addr()) && !s.NamesPort() }); i >= 0 {
		w.add(far, "on %s, packets from within the subnet carry no GID or one that their sender chose, "+
			"so %s does not hold them; "+
			"name each port by its guid:", port.Device, l.From[i])
	}
	if i := slices.IndexFunc(l.From, func(s ibcm.Source) bool {
		return s.FirstLID >= firstMulticastLID &&
			s.FirstLID != permissiveLID
	}); i >= 0 && port.Link == ibcm.LinkIB {
		w.add(far, "%s can never match on %s: LIDs from %d on are for multicast", l.From[i], port.Device,
			firstMulticastLID)
	}
	block := ibcm.LID(1)<<port.LMC - 1
	for _, s := range l.From {
		if whole := (ibcm.Source{FirstLID: max(s.FirstLID&^block, 1),
			LastLID: min(s.LastLID|block, uapi.LIDMax)}); s.FirstLID != 0 && s != whole {
			w.add(far, "each port in the subnet of %s has %d LIDs, and may send from any; %s leaves some out, "+
				"so write %s",
				port.Device, block+1, s, whole)
			break
		}
	}
}

// Device returns an error, which names the ports that there are, unless one of them is d's.
func Device(d ibcm.Device, ports []ibcm.Port) error {
	const shown = 8
	if d.Name == "" || slices.ContainsFunc(ports, func(p ibcm.Port) bool { p.FormerNames = nil; return p.In(d) }) {
		return nil
	}
	if i := slices.IndexFunc(ports, func(p ibcm.Port) bool { return p.In(d) }); i >= 0 {
		return fmt.Errorf("%s has been renamed to %s; the old name holds only until the device is made anew, "+
			"as by a reboot", d.Name, ports[i].Device.Name)
	}
	if len(ports) == 0 {
		return fmt.Errorf("%s matches nothing: no RDMA device that ibcm can filter is present", d)
	}
	names := lists.Map(ports[:min(len(ports), shown)],
		func(p ibcm.Port) string { return fmt.Sprintf("%s (%s)", p.Device, p.GUID) })
	if len(ports) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(ports)-shown))
	}
	return fmt.Errorf("%s matches nothing: no such RDMA device or port is present; there are %s", d,
		strings.Join(names, ", "))
}
