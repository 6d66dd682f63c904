// SPDX-License-Identifier: GPL-2.0

// Package nodes is a target's side of the fence: which addresses each node of a cluster has, and cutting one off.
package nodes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/words"
)

// Owner is the owner of the fence's bans.
const Owner = "fence"

// Fence cuts nodes off from this host.
type Fence struct {
	*module.Module
	Host  host.Host
	Conns conns.Table
	Bans  bans.Keeper
}

// Victim is a node with all of its addresses.
type Victim struct {
	Name  string // in lower case; "" if only addresses were given
	Hosts []bans.Host

	given      []bans.Host // by the command, as in a pcmk_host_map
	registered Node
}

// Find gives all that is registered or named for a node, together with the hosts in given. That must be something.
func (f Fence) Find(name string, given []bans.Host) (Victim, error) {
	registry, err := f.Registered()
	if err != nil {
		return Victim{}, err
	}
	v := Victim{Name: name, given: given, registered: registry[name]}
	var named []ibcm.Source
	if name != "" {
		if named, err = f.Names.Lookup(name); err != nil && !errors.Is(err, names.ErrUnknown) {
			return v, err
		}
	}
	for _, address := range ibcm.SortSources(slices.Concat(v.registered.Addresses, named, bans.Sources(given))) {
		v.Hosts = append(v.Hosts, bans.Host{Source: address, Name: name})
	}
	if v.Hosts == nil {
		return v, fmt.Errorf("the node %s is not known on this target: it has not registered by being unfenced, "+
			"and has no line in %s/hosts", name, names.DefaultDir)
	}
	return v, nil
}

func (v Victim) String() string { return cmp.Or(v.Name, words.Hosts(bans.Sources(v.Hosts))) }

// overTCP returns an error if the node has a TCP connection to a storage service of this host.
func (f Fence) overTCP(v Victim) error {
	sockets, err := f.Host.StorageSockets()
	var found []string
	for _, s := range sockets {
		_, isNodes := shared([]ibcm.Source{ibcm.Peer{Address: s.Peer.Addr()}.Source(nil)}, bans.Sources(v.Hosts))
		// Many machines have the same address on a bridge of their own, such as docker0.
		isNodes = isNodes || slices.Contains(v.registered.TCP, s.Peer.Addr()) &&
			!slices.Contains(netdev.OwnIPAddresses(), s.Peer.Addr())
		if isNodes && !s.Listening {
			found = append(found, fmt.Sprintf("%s from %s to %s", s.Protocol(), s.Peer, s.Local))
		}
	}
	if found != nil {
		return fmt.Errorf("%s can still move data over TCP, which ibcm does not stop: %s; "+
			"close that port in the firewall",
			v, strings.Join(words.Shortened(found), ", "))
	}
	return err
}

// checkGUIDs fails for a GUID that is all we have of a node, and that may be mistyped: nobody knows it.
func (f Fence) checkGUIDs(v Victim) error {
	if v.registered.Addresses != nil || !slices.ContainsFunc(v.given, func(h bans.Host) bool { return h.GUID != 0 }) {
		return nil
	}
	known := identity.LoadAll(f.Module)
	seen, err := f.Bans.Seen(bans.Sources(v.given))
	for _, host := range v.given {
		if host.GUID != 0 && host.Name == "" && !seen[host.Source] && known.ByGUID(host.GUID).GUID == 0 {
			return fmt.Errorf("%s may be mistyped: the SA does not know it, and it has never been seen here",
				host.Source)
		}
	}
	return err
}

var fenced = ibcm.Ban{Owner: Owner, Reason: "fenced by the cluster"}

// Check says whether the node could be fenced, and whether that would add a ban. It changes nothing.
func (f Fence) Check(v Victim) (wouldChange bool, err error) {
	wouldChange, err = f.Bans.WouldChange(v.Hosts, fenced)
	return wouldChange, errors.Join(err, f.Bans.Check(v.Hosts, 0), f.checkGUIDs(v))
}

// Off bans the node. With a result the bans are in force, but with an error the node may still move data.
func (f Fence) Off(v Victim) (*bans.Added, error) {
	added, err := f.Bans.Add(v.Hosts, fenced)
	if added == nil {
		return nil, err
	}
	return added, errors.Join(err, f.checkGUIDs(v), f.overTCP(v))
}

// On lifts the fence's bans of the node. It fails if another ban still holds.
func (f Fence) On(v Victim) (changed bool, err error) {
	lifting := bans.Lifting{Hosts: v.Hosts, Owner: Owner, Quiet: true}
	if v.Name != "" {
		lifting.Names = map[string]error{v.Name: nil}
	}
	changed, stillBanned, err := f.Bans.Lift(lifting)
	return changed, errors.Join(append(stillBanned, err)...)
}

// IsOff reports whether the node can move no data. If only TCP is left to it, that is an error, since no fence helps.
func (f Fence) IsOff(v Victim) (bool, error) {
	off, err := f.Bans.IsCutOff(v.Hosts)
	if off {
		err = errors.Join(f.checkGUIDs(v), f.overTCP(v))
	}
	return off && err == nil, err
}
