// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
)

// This file finds the ways in which a ban misses the host that it was meant for.

func singleAddresses(hosts []ibcm.Source) (addresses []netip.Addr) {
	for _, host := range hosts {
		if host.Prefix.IsSingleIP() {
			addresses = append(addresses, host.Prefix.Addr())
		}
	}
	return addresses
}

func covers(hosts []ibcm.Source, address netip.Addr) bool {
	return slices.ContainsFunc(hosts, ibcm.Peer{Address: address}.Source(nil).Overlaps)
}

// guidsOverIPoIB names the ports that have these IP addresses. An IPoIB hardware address ends in its port's GUID.
func guidsOverIPoIB(hosts []ibcm.Source) (advice []string) {
	const hardwareLen, guidAt = 20, 12
	neighbours, _ := netdev.Neighbours(singleAddresses(hosts)) // only for advice
	for _, n := range neighbours {
		if len(n.Hardware) == hardwareLen && covers(hosts, n.Address) {
			advice = append(advice, fmt.Sprintf("for %s, write guid:0x%x", n.Address, []byte(n.Hardware[guidAt:])))
		}
	}
	return words.Shortened(advice)
}

func (k Keeper) checkNames(hosts []Host) error {
	byName := map[string][]ibcm.Source{}
	for _, host := range hosts {
		byName[host.Name] = append(byName[host.Name], host.Source)
	}
	maps.DeleteFunc(byName,
		func(name string, all []ibcm.Source) bool { return name == "" || warn.CanMatch(all, k.Ports) })
	if len(byName) == 0 {
		return nil
	}
	return fmt.Errorf(`no address of %s can match on this host's ports; run "ibcmctl host self" there, `+
		`and add its lines`,
		strings.Join(words.Shortened(slices.Sorted(maps.Keys(byName))), ", "))
}

// Check warns of the hosts that no packet on this host's ports can come from. It fails if that goes for all of them,
// or for all of one name.
func (k Keeper) Check(named []Host, via ibcm.Via) error {
	hosts := Sources(named)
	warnings, canMatch := warn.Peers(k.Conns, "ban", via, hosts...)
	k.Warn(warnings...)
	if canMatch {
		return k.checkNames(named)
	}
	advice := append([]string{errors.Unwrap(warnings[0]).Error()}, guidsOverIPoIB(hosts)...)
	return fmt.Errorf("it cuts nobody off: %s", strings.Join(advice, "; "))
}

var (
	anyIPv4      = ibcm.Source{Prefix: netip.MustParsePrefix("0.0.0.0/0")}
	anyIPv6      = ibcm.Source{FirstAddress: netip.MustParseAddr("100::"), LastAddress: netip.MustParseAddr("ff00::")}
	anyLinkLocal = ibcm.Source{Prefix: netip.MustParsePrefix("fe80::/64")}
)

// otherKinds gives the ranges in which OtherAddresses has to look.
func otherKinds(hosts []ibcm.Source) []ibcm.Source {
	switch has4, has6 := slices.ContainsFunc(hosts, anyIPv4.Overlaps), slices.ContainsFunc(hosts, anyIPv6.Overlaps); {
	case has4 && has6:
		return []ibcm.Source{anyIPv4, anyIPv6}
	case has4:
		return []ibcm.Source{anyIPv6}
	case has6:
		return []ibcm.Source{anyIPv4, anyLinkLocal}
	}
	return nil
}

// OtherAddresses finds the connections that go on because they use another address of a banned host's adapter.
// That is a link-local one, which NCCL uses by default, or one of the other IP version. Two addresses of one
// version often belong to two tenants or pods that share the adapter, so they count as two hosts.
func (k Keeper) OtherAddresses(hosts []ibcm.Source, via ibcm.Via) (missed []ibcm.Conn, _ error) {
	byPeer := map[netip.Addr][]ibcm.Conn{}
	for _, others := range otherKinds(hosts) {
		found, err := k.Client.Conns(ibcm.Selection{From: &others, Via: via})
		if err != nil {
			return nil, err
		}
		for _, conn := range found {
			if peer := conn.Peer.Address; conn.Peer.LID == 0 && conn.State < ibcm.ConnEnding {
				byPeer[peer] = append(byPeer[peer], conn)
			}
		}
	}
	if len(byPeer) == 0 {
		return nil, nil
	}
	neighbours, err := netdev.Neighbours(singleAddresses(hosts))
	if err != nil {
		return nil, fmt.Errorf("the other addresses of these hosts are not known: %w", err)
	}
	banned, adapterOf := map[string][]netdev.Neighbour{}, map[netip.Addr]string{}
	for _, n := range neighbours {
		if adapterOf[n.Address] = string(n.Hardware); covers(hosts, n.Address) {
			banned[string(n.Hardware)] = append(banned[string(n.Hardware)], n)
		}
	}
	var faults []error
	for _, peer := range slices.SortedFunc(maps.Keys(byPeer), netip.Addr.Compare) {
		siblings := banned[cmp.Or(string(netdev.MACIn(peer)), adapterOf[peer])]
		i := slices.IndexFunc(siblings, func(n netdev.Neighbour) bool {
			return peer.IsLinkLocalUnicast() || !n.Own && n.Address.Is4() != peer.Is4()
		})
		if i >= 0 && !covers(hosts, peer) {
			missed = append(missed, byPeer[peer]...)
			faults = append(faults, fmt.Errorf(`data may still move: the adapter of %s also has the address %s, `+
				`with %s; run "ibcmctl ban add %[2]s"`,
				siblings[i].Address, peer, words.Counted(len(byPeer[peer]), "connection")))
		}
	}
	return missed, errors.Join(faults...)
}

// IsCutOff reports whether a ban covers each of the hosts on every network, and nothing is left that may carry their
// data.
func (k Keeper) IsCutOff(named []Host) (bool, error) {
	inForce, err := k.Client.Bans()
	if err != nil {
		return false, err
	}
	hosts, banned := Sources(named), overlapsIn(inForce)
	for _, host := range hosts {
		if !slices.ContainsFunc(banned.of(ibcm.Banned{Hosts: host}), func(ban ibcm.Ban) bool {
			return ban.Via == 0 && (ban.Hosts == host || host.IsSingle())
		}) {
			return false, nil
		}
	}
	if err := k.Check(named, 0); err != nil {
		return false, fmt.Errorf("the ban is in force, but %w", err)
	}
	selections := lists.Map(hosts, func(host ibcm.Source) ibcm.Selection { return ibcm.Selection{From: &host} })
	left, leftErr := k.Conns.List(false, selections...)
	unsure, unsureErr := k.Conns.Unsure(selections...)
	unseen, unseenErr := k.Conns.Unseen(hosts)
	missed, missedErr := k.OtherAddresses(hosts, 0)
	if missed != nil {
		return false, nil
	}
	err = errors.Join(leftErr, unsureErr, unseenErr, missedErr)
	return err == nil && len(left)+len(unsure)+len(unseen) == 0, err
}
