// SPDX-License-Identifier: GPL-2.0

// Package learn writes a configuration from the connections that a host has had.
package learn

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

const learnedHeading = `# From "ibcmctl learn": the hosts that have had a connection since the module was loaded.
# Each listen whose name ends in "others" only reports whom it would refuse. Delete its line "audit" to refuse them.
`

// Options says what is learned beside the incoming requests.
type Options struct{ Outgoing, Verbs bool }

func (o Options) scopes() []ibcm.Scope {
	scopes := []ibcm.Scope{ibcm.ScopeIn}
	if o.Outgoing {
		scopes = append(scopes, ibcm.ScopeOut)
	}
	if o.Verbs {
		scopes = append(scopes, ibcm.ScopeVerbs)
	}
	return scopes
}

func scopeOf(conn ibcm.Conn) ibcm.Scope {
	return ibcm.Listen{Outgoing: conn.Initiated, Verbs: conn.Kind == ibcm.KindVerbs}.Scope()
}

// wholePort widens a LID to all those of its port, from any of which the host may send.
func wholePort(host ibcm.Source, ports []ibcm.Port) ibcm.Source {
	for _, port := range ports {
		if block := ibcm.LID(1)<<port.LMC - 1; host.FirstLID != 0 {
			host.FirstLID, host.LastLID = max(host.FirstLID&^block, 1), host.LastLID|block
		}
	}
	return host
}

// hasSeveralAddresses leaves out those that every interface has by itself.
func hasSeveralAddresses(ports []ibcm.Port, conns []ibcm.Conn) bool {
	addresses := lists.Map(conns, func(conn ibcm.Conn) netip.Addr { return conn.Local.Address })
	for _, port := range ports {
		addresses = append(addresses, lists.Map(port.Networks, func(n ibcm.Network) netip.Addr { return n.Address })...)
	}
	addresses = slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !a.IsValid() || a.IsLinkLocalUnicast() })
	return len(lists.Set(addresses, func(a netip.Addr) netip.Addr { return a })) > 1
}

// visits names the hosts of conns, by GUID where the SA has one, and leaves out those that are banned. If a host's
// requests for one service have gone to several targets, the last in conns counts. It also returns the ports'
// descriptions.
func visits(m *module.Module, log *words.Log, conns []ibcm.Conn, inForce []ibcm.Ban) (map[visit]ibcm.ServiceID,
	map[string]string) {
	targets, descriptions := map[visit]ibcm.ServiceID{}, map[string]string{}
	known, several := identity.For(m, conns), hasSeveralAddresses(m.Ports, conns)
	bannedPorts := lists.Set(inForce, func(ban ibcm.Ban) ibcm.Banned {
		return ibcm.Banned{Hosts: ibcm.Source{GUID: identity.PortOf(ban.Hosts, m.Ports)}, Via: ban.Via}
	})
	var banned, byLID bool
	for _, conn := range conns {
		host, node := wholePort(conn.Peer.Source(m.Ports), m.Ports), known.Node(conn.Device, conn.Peer)
		if conn.GUID != 0 && host.FirstLID != 0 {
			node = known.ByGUID(conn.GUID)
			node.GUID = conn.GUID
		}
		port := ibcm.Source{GUID: node.GUID}
		whom := ibcm.Banned{Hosts: host, Via: conn.Via}
		if slices.ContainsFunc(inForce, func(ban ibcm.Ban) bool { return ban.Whom().Overlaps(whom) }) ||
			node.GUID != 0 &&
				(bannedPorts[ibcm.Banned{Hosts: port}] || bannedPorts[ibcm.Banned{Hosts: port, Via: conn.Via}]) {
			banned = true
			continue
		}
		if node.GUID != 0 {
			host = port
		}
		comment := m.Names.Of(host, ibcm.Source{GUID: node.NodeGUID})
		if node.Description != "" {
			comment += " " + strconv.Quote(node.Description)
		}
		descriptions[host.String()] = words.Printable(strings.TrimSpace(comment))
		targets[visit{host, useOf(conn, several)}], byLID = conn.Target-conn.Service, byLID || host.FirstLID != 0
	}
	if banned {
		log.Note("note: banned hosts are left out")
	}
	if byLID {
		log.Warnf("the SA gave no GUID for some hosts; they are named by their LIDs, which the subnet manager may " +
			"give to others")
	}
	return targets, descriptions
}

// withDescriptions puts a comment after each member of a file's text that has a description.
func withDescriptions(out io.Writer, text string, descriptions map[string]string) {
	for line := range strings.Lines(text) {
		if description := descriptions[strings.Trim(line, " ',\n")]; description != "" {
			line = fmt.Sprintf("%s # %s\n", strings.TrimSuffix(line, "\n"), description)
		}
		fmt.Fprint(out, line)
	}
}

// File is a learned configuration.
type File struct {
	config.Document
	descriptions map[string]string
}

// WriteTOML writes the file, with a heading and with the descriptions of its hosts.
func (f *File) WriteTOML(out io.Writer) error {
	text := bytes.NewBufferString(learnedHeading)
	err := f.Document.WriteTOML(text)
	withDescriptions(out, text.String(), f.descriptions)
	return err
}

// withPresent adds the incoming connections that the history may have lost. For one that it has, it knows more. What it
// has of a host's requests for a service, the present target of those overrides.
func withPresent(past, present []ibcm.Conn, forgetful bool) []ibcm.Conn {
	type request struct {
		peer    ibcm.Peer
		service ibcm.ServiceID
	}
	incoming := func(conn ibcm.Conn) bool { return conn.Kind == ibcm.KindCM && !conn.Initiated }
	present = slices.DeleteFunc(present,
		func(conn ibcm.Conn) bool { return !incoming(conn) || conn.State != ibcm.ConnEstablished })
	targets := map[request]map[ibcm.Via]ibcm.ServiceID{}
	for _, conn := range present {
		r := request{conn.Peer, conn.Service}
		if targets[r] == nil {
			targets[r] = map[ibcm.Via]ibcm.ServiceID{}
		}
		targets[r][conn.Via] = conn.Target
	}
	recorded := map[request]bool{}
	for i, conn := range past {
		if r := (request{conn.Peer, conn.Service}); incoming(conn) {
			recorded[r], past[i].Target = true, cmp.Or(targets[r][conn.Via], conn.Target)
		}
	}
	for _, conn := range present {
		if conn.Peer.LID != 0 {
			conn.Local = ibcm.Peer{} // which is not the address that it asked for
		}
		if !recorded[request{conn.Peer, conn.Service}] || forgetful && conn.Local.Address.IsValid() {
			past = append(past, conn)
		}
	}
	return past
}

// Hosts makes a configuration that admits the hosts which are or have been connected.
func Hosts(m *module.Module, h host.Host, log *words.Log, o Options) (*File, error) {
	past, err := m.Client.FindHistory(ibcm.HistoryFilter{Own: true})
	if err != nil {
		return nil, err
	}
	if !m.Status.Tracking {
		return nil, module.ErrBlind
	}
	present, err := m.Client.Conns(ibcm.Selection{})
	if err != nil {
		return nil, err
	}
	inForce, err := m.Client.Bans()
	if err != nil {
		return nil, err
	}
	running, _, err := m.Client.ConfigContext(m.Ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(present, func(conn ibcm.Conn) bool { return conn.Kind == ibcm.KindUnknown }); i >= 0 {
		log.Warnf(`the services of some older connections, such as those of %s, are not known and not learned; `+
			`see "ibcmctl conn list"`, present[i].Owner)
	}
	if m.Status.Forgotten > 0 {
		log.Warnf("the module's history has lost %d records, so hosts that are not connected now may be missing",
			m.Status.Forgotten)
	}
	if len(running.Listens) > 0 {
		log.Note("note: this takes the place of the %s that the module has, with any rejects and limits",
			words.Counted(len(running.Listens), "listen"))
	}
	counts := map[ibcm.Scope]int{}
	past = slices.DeleteFunc(past, func(conn ibcm.Conn) bool {
		counts[scopeOf(conn)]++
		return !slices.Contains(o.scopes(), scopeOf(conn))
	})
	if !o.Verbs && counts[ibcm.ScopeVerbs] > 0 {
		log.Note("note: programs here have connected queue pairs without the CM, which these listens do not cover; " +
			"--verbs learns those")
	}
	targets, descriptions := visits(m, log, withPresent(past, present, m.Status.Forgotten > 0), inForce)
	if len(targets) == 0 {
		log.Warnf("no host has connected since the module was loaded, so without its audit this file would refuse all")
	}

	old, random := running.Groups, randomPorts(h)
	running.Groups, running.Listens = learned(foldRandomPorts(targets, random), o.scopes())
	// The limits stay, and so must the groups that they exempt.
	for _, group := range old {
		exempt := func(l ibcm.MADLimit) bool { return slices.Contains(l.Groups(), group.Name) }
		taken := func(g ibcm.Group) bool { return strings.EqualFold(g.Name, group.Name) }
		if slices.ContainsFunc(running.Limits, exempt) && !slices.ContainsFunc(running.Groups, taken) {
			running.Groups = append(running.Groups, group)
		}
	}
	document := config.Export(running)
	for i, l := range running.Listens {
		if l.Service == ibcm.IPoIB {
			document.Listens[i].Service = "ipoib"
		}
	}
	return &File{document, descriptions}, nil
}

// randomPorts is the range from which rdma_cm gives a port to a program that asks for any.
func randomPorts(h host.Host) ibcm.Service {
	first, last := ibcm.ServiceID(32768), ibcm.ServiceID(60999)
	_, _ = fmt.Sscan(h.Read("proc/sys/net/ipv4/ip_local_port_range"), &first, &last) // or the kernel's default
	return ibcm.Service{First: ibcm.SpaceTCP | first, Last: ibcm.SpaceTCP | last}
}
