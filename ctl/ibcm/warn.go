// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// A warning is about a value that is valid, but does not do what its author most
// likely meant. Each is a *KeyError, so that it names its key.

type warnings []*KeyError

func (w *warnings) add(key, format string, args ...any) {
	*w = append(*w, &KeyError{Key: key, Err: fmt.Errorf(format, args...)})
}

// TextWarnings reports the mistakes in a listen's values that parsing them hides.
func TextWarnings(values Values) []*KeyError {
	var found []*KeyError
	for i, text := range values["data"] {
		var masked, whole Data
		unmasked, _, _ := cut(text, "/")
		if masked.Add(text) == nil && whole.Add(unmasked) == nil && masked.Value != whole.Value {
			found = append(found, &KeyError{Key: "data", Index: i, Err: fmt.Errorf(
				"%q has bits outside its mask, which are not compared; it means %s", text, strings.Join(masked.Strings(), ","))})
		}
	}
	return found
}

// Warnings reports what l will not do, on any host, although it looks as if it would.
func (l Listen) Warnings() []*KeyError {
	var w warnings
	far, own := l.HostKeys()
	for _, service := range l.Services() {
		if !l.Verbs {
			w.checkService(service)
		}
	}
	if name := keyOf(wellKnown, l.Service.First); secondPorts[name] != 0 && l.Service.First == l.Service.Last && l.MoreServices == nil {
		w.add("service", "%s also uses %s; write %[1]s for both ports", name, secondPorts[name])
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
	if l.MaxConnections != 0 && l.span().space() == "udp" {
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

// Refuses reports whether l's action is reject or drop. An audit listen only rehearses it.
func (l Listen) Refuses() bool { return l.Action.Verdict == Reject || l.Action.Verdict == Drop }

const (
	roceV2Port        = 4791
	firstMulticastLID = 0xc000
	permissiveLID     = 0xffff
)

// overTCP holds the ports that protocols use without RDMA, where those differ.
var overTCP = map[ServiceID]string{2049: "nfs", 988: "lustre"}

func (w *warnings) checkService(s Service) {
	port, space := s.First&portMask, s.space()
	switch {
	case s.Last <= portMask:
		meant := Service{spaceTCP | s.First, spaceTCP | s.Last}
		w.add("service", "%s is a whole service ID, not a port, and rdma_cm never asks for it; did you mean %s?", s, withName(meant))
	case s.First != s.Last || space == "":
	case port == 0:
		w.add("service", "%s can never match: no listener has port 0; for every port, write %s:any", s, space)
	case port == roceV2Port:
		w.add("service", "%s: 4791 is the UDP port that carries all of RoCE v2, and no request asks for it; "+
			"write any for every service, or name one, such as nvme", s)
	case overTCP[port] != "":
		id := wellKnown[overTCP[port]]
		w.add("service", "%s is the port of %s without RDMA; did you mean %s?", s, overTCP[port], withName(Service{id, id}))
	case space == "udp" && (spaceTCP|port).Name() != "":
		w.add("service", "%s covers only datagram services, also on RoCE v2; did you mean %s?",
			s, withName(Service{spaceTCP | port, spaceTCP | port}))
	}
}

func withName(s Service) string {
	if name := s.First.Name(); name != "" && s.First == s.Last {
		return fmt.Sprintf("%s (%s)", name, s)
	}
	return s.String()
}

// guidIn finds a GUID that was read as an IPv6 address: written byte by byte, or after "::".
func guidIn(p netip.Prefix) (GUID, bool) {
	if !p.IsSingleIP() || !p.Addr().Is6() {
		return 0, false
	}
	var high, low, tail GUID
	bytes := p.Addr().As16()
	for i := range 8 {
		high, low, tail = high<<8|GUID(bytes[2*i]), low<<8|GUID(bytes[2*i+1]), tail<<8|GUID(bytes[8+i])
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
			w.add(key, "%s can never match: connections are never made with a multicast or broadcast address", formatPrefix(p))
		case key == "from" && addr.IsLoopback() && (addr.Is6() || p.Bits() >= 8):
			w.add(key, "%s can never match: even a connection to this host itself comes from the address of an RDMA port", formatPrefix(p))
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

func (w *warnings) checkLID(key string, s Source) {
	if s.FirstLID == permissiveLID && s.LastLID == permissiveLID {
		w.add(key, "%s is no port's LID; ibstat prints it for a port that is down, so name that port by its guid:", s)
	}
}

// checkEverySource is for a refusal that seems to be meant for everyone.
func (w *warnings) checkEverySource(key string, from []Source) {
	advice := "leave " + key + " out to refuse every source"
	hasLIDs := slices.ContainsFunc(from, func(s Source) bool { return s.FirstLID != 0 })
	switch {
	case slices.Contains(from, Source{Prefix: allIPv6}):
		if !hasLIDs {
			w.add(key, "::/0 covers IPv4 and IPv6, but not InfiniBand, where the source is a LID; %s", advice)
		}
	case slices.Contains(from, Source{Prefix: allIPv4}):
		w.add(key, "0.0.0.0/0 covers only IPv4, not IPv6 or InfiniBand; %s", advice)
	}
}

func (w *warnings) checkBothFamilies(key string, prefixes []netip.Prefix) {
	const advice = "nor InfiniBand requests without IP addresses; leave the key out to match every request"
	if slices.Contains(prefixes, allIPv6) && !slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Addr().Is4() }) {
		w.add(key, "here ::/0 covers only IPv6: not IPv4, %s", advice)
	}
	if slices.Contains(prefixes, allIPv4) && !slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		w.add(key, "0.0.0.0/0 covers only IPv4: not IPv6, %s", advice)
	}
}

// WarningsOn reports what l will not do on the host that has these ports.
func (l Listen) WarningsOn(ports []Port) []*KeyError {
	var w warnings
	devices := l.Devices()
	for _, device := range devices {
		if err := device.CheckPresent(ports); err != nil {
			w = append(w, &KeyError{Key: "device", Err: err})
		}
	}
	// The first port of each kind of fabric speaks for the others.
	covered := func(roce bool) int {
		return slices.IndexFunc(ports, func(p Port) bool { return (p.Link == LinkRoCE) == roce && slices.ContainsFunc(devices, p.In) })
	}
	if i := covered(false); i >= 0 && l.ClaimedSame {
		w.add("claimed-from", "packets on the %s port %s have no IP source, so same can never match there", ports[i].Link, ports[i].Device)
	}
	here := slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return !slices.ContainsFunc(devices, p.In) })
	w.checkVias(l, here)
	w.checkOwnAddresses(l, here)
	if l.From == nil {
		return w
	}
	far, _ := l.HostKeys()
	if i := covered(false); i >= 0 {
		w.checkSourcesOnIB(l, ports[i])
	} else if i := covered(true); i >= 0 && !slices.ContainsFunc(l.From, func(s Source) bool { return s.FirstLID == 0 && s.GUID == 0 }) {
		w.add(far, "packets on the RoCE port %s have no LID or GUID, so the %s of %s can never match there", ports[i].Device, far, l.Name)
	}
	return w
}

// NamesPort reports whether s is a GUID, or a GID that stands for one.
func (s Source) NamesPort() bool {
	return s.GUID != 0 || s.Prefix.IsSingleIP() && gidSpace.Contains(s.Prefix.Addr())
}

// Warnings reports why s, in a group, a ban or a selection, does not cover the hosts that it appears to.
// Without ports, it reports only what holds on any host.
func (s Source) Warnings(ports []Port) (found []error) {
	var w warnings
	w.checkAddresses("from", []netip.Prefix{s.Prefix})
	w.checkLID("from", s)
	address := cmp.Or(s.Prefix.Addr(), s.FirstAddress)
	switch {
	case len(ports) == 0:
	case !address.IsValid():
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Link != LinkRoCE }) {
			w.add("from", "%s matches nothing: this host has only RoCE ports, whose packets have no LID or GUID; write the host's IP address", s)
		} else if s.FirstLID >= firstMulticastLID && s.FirstLID != permissiveLID &&
			!slices.ContainsFunc(ports, func(p Port) bool { return p.Link == LinkOPA }) {
			w.add("from", "%s matches nothing: LIDs from %d on are for multicast; name the host by its guid:", s, firstMulticastLID)
		}
	case slices.ContainsFunc(ports, func(p Port) bool { return p.InSubnet(address) }):
		if !s.NamesPort() {
			w.add("from", "within an InfiniBand subnet a sender chooses its GID, so %s does not hold it; name each port by its guid:", s)
		}
	case !slices.ContainsFunc(ports, func(p Port) bool { return p.Link == LinkRoCE || p.IsGID(address) }):
		w.add("from", "%s matches nothing: packets on InfiniBand and Omni-Path have no IP source; name the host by its guid:", s)
	}
	for _, warning := range w {
		found = append(found, warning.Err)
	}
	return found
}

func (w *warnings) checkSourcesOnIB(l Listen, port Port) {
	far, _ := l.HostKeys()
	if !slices.ContainsFunc(l.From, func(s Source) bool { return !s.Prefix.IsValid() || port.IsGID(s.Prefix.Addr()) || s.Prefix == allIPv6 }) {
		w.add(far, "packets on the %s port %s have no IP source, so the %s of %s can never match there; "+
			"match by guid:, or tie the listen to a RoCE device", port.Link, port.Device, far, l.Name)
	}
	if i := slices.IndexFunc(l.From, func(s Source) bool { return port.InSubnet(s.Prefix.Addr()) && !s.NamesPort() }); i >= 0 {
		w.add(far, "on %s, packets from within the subnet carry no GID or one that their sender chose, so %s does not hold them; "+
			"name each port by its guid:", port.Device, l.From[i])
	}
	if i := slices.IndexFunc(l.From, func(s Source) bool { return s.FirstLID >= firstMulticastLID && s.FirstLID != permissiveLID }); i >= 0 && port.Link == LinkIB {
		w.add(far, "%s can never match on %s: LIDs from %d on are for multicast", l.From[i], port.Device, firstMulticastLID)
	}
	block := LID(1)<<port.LMC - 1
	for _, s := range l.From {
		if whole := (Source{FirstLID: max(s.FirstLID&^block, 1), LastLID: min(s.LastLID|block, uapi.LIDMax)}); s.FirstLID != 0 && s != whole {
			w.add(far, "each port in the subnet of %s has %d LIDs, and may send from any; %s leaves some out, so write %s",
				port.Device, block+1, s, whole)
			break
		}
	}
}

var (
	linkLocal = netip.MustParsePrefix("fe80::/64")
	// gidSpace holds the subnet prefixes that InfiniBand fabrics usually have.
	gidSpace = netip.MustParsePrefix("fe80::/9")
)

// InSubnet reports whether gid is of the same InfiniBand or Omni-Path subnet as p.
func (p Port) InSubnet(gid netip.Addr) bool {
	return p.Link != LinkRoCE && (linkLocal.Contains(gid) || netip.PrefixFrom(p.GID, 64).Contains(gid))
}

// IsGID reports whether, seen from p, addr looks like a GID and not like an IP address.
func (p Port) IsGID(addr netip.Addr) bool { return gidSpace.Contains(addr) || p.InSubnet(addr) }

// CheckPresent returns an error, which names the ports that there are, unless one of them is d's.
func (d Device) CheckPresent(ports []Port) error {
	const shown = 8
	if d.Name == "" || slices.ContainsFunc(ports, func(p Port) bool { p.FormerNames = nil; return p.In(d) }) {
		return nil
	}
	if i := slices.IndexFunc(ports, func(p Port) bool { return p.In(d) }); i >= 0 {
		return fmt.Errorf("%s has been renamed to %s; the old name holds only until the device is made anew, as by a reboot", d.Name, ports[i].Device.Name)
	}
	if len(ports) == 0 {
		return fmt.Errorf("%s matches nothing: no RDMA device that ibcm can filter is present", d)
	}
	names := formatAll(ports[:min(len(ports), shown)], func(p Port) string { return fmt.Sprintf("%s (%s)", p.Device, p.GUID) })
	if len(ports) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(ports)-shown))
	}
	return fmt.Errorf("%s matches nothing: no such RDMA device or port is present; there are %s", d, strings.Join(names, ", "))
}
