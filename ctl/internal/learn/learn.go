// SPDX-License-Identifier: GPL-2.0

// Package learn writes a configuration from the connections that a host has had.
package learn

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

const learnedHeading = `# From "ibcmctl learn": the hosts that have had a connection since the module was loaded.
# The listen "others" only reports whom it would refuse. Delete its last line to refuse them.
`

// use is a service, and where requests for it went.
type use struct{ service, target ibcm.ServiceID }

func (u use) name() string {
	// smb is two services.
	name := cmp.Or(strings.TrimSuffix(u.service.Name(), "smb"), strings.ReplaceAll(u.service.String(), ":", "-"))
	if u.target != u.service {
		name += "-to-" + strings.ReplaceAll(u.target.String(), ":", "-")
	}
	return name + "-hosts"
}

func only(id ibcm.ServiceID) ibcm.Service { return ibcm.Service{First: id, Last: id} }

// wholePort widens a LID to all those of its port, from any of which the host may send.
func wholePort(host ibcm.Source, ports []ibcm.Port) ibcm.Source {
	for _, port := range ports {
		if block := ibcm.LID(1)<<port.LMC - 1; host.FirstLID != 0 {
			host.FirstLID, host.LastLID = max(host.FirstLID&^block, 1), host.LastLID|block
		}
	}
	return host
}

// visit is a host that has used a service.
type visit struct {
	host    ibcm.Source
	service ibcm.ServiceID
}

// learned makes a group and a listen for each use, and the audited reject.
func learned(targets map[visit]ibcm.ServiceID) (groups []ibcm.Group, listens []ibcm.Listen) {
	hosts := map[use][]ibcm.Source{}
	for v, target := range targets {
		hosts[use{v.service, target}] = append(hosts[use{v.service, target}], v.host)
	}
	for _, u := range slices.SortedFunc(maps.Keys(hosts), func(a, b use) int {
		return cmp.Or(cmp.Compare(a.service, b.service), cmp.Compare(a.target, b.target))
	}) {
		listen := ibcm.Listen{Name: u.name(), Service: only(u.service), From: []ibcm.Source{{Group: u.name()}}}
		if u.target != u.service {
			listen.Action = ibcm.Action{Verdict: ibcm.Steer, Targets: only(u.target)}
		}
		groups, listens = append(groups, ibcm.Group{Name: u.name(), Members: ibcm.SortSources(hosts[u])}), append(listens, listen)
	}
	every, _ := ibcm.ParseService("any")
	return groups, append(listens, ibcm.Listen{Name: "others", Service: every, Action: ibcm.Action{Verdict: ibcm.Reject}, Audit: true})
}

// visits names the hosts of conns, by GUID where the SA has one, and leaves out those that are banned. If a host's
// requests for one service have gone to several targets, the last in conns counts. It also returns the ports' descriptions.
func visits(j *job.Job, conns []ibcm.Conn, inForce []ibcm.Ban) (map[visit]ibcm.ServiceID, map[string]string) {
	targets, descriptions := map[visit]ibcm.ServiceID{}, map[string]string{}
	known := identity.For(j, conns)
	bannedPorts := lists.Set(inForce, func(ban ibcm.Ban) ibcm.GUID { return identity.PortOf(ban.Hosts, j.Ports) })
	var banned, byLID bool
	for _, conn := range conns {
		host, node := wholePort(conn.Peer.Source(j.Ports), j.Ports), known.Node(conn.Device, conn.Peer)
		if conn.GUID != 0 && host.FirstLID != 0 {
			node = known.ByGUID(conn.GUID)
			node.GUID = conn.GUID
		}
		if bans.Overlapping(inForce, host) != "" || node.GUID != 0 && bannedPorts[node.GUID] {
			banned = true
			continue
		}
		if node.GUID != 0 {
			host = ibcm.Source{GUID: node.GUID}
			descriptions[host.String()] = node.Description
		}
		targets[visit{host, conn.Service}], byLID = conn.Target, byLID || host.FirstLID != 0
	}
	if banned {
		j.Note("note: banned hosts are left out")
	}
	if byLID {
		j.Warnf("the SA gave no GUID for some hosts; they are named by their LIDs, which the subnet manager may give to others")
	}
	return targets, descriptions
}

// withDescriptions puts a comment after each member of a file's text that has a description.
func withDescriptions(out io.Writer, text string, descriptions map[string]string) {
	for line := range strings.Lines(text) {
		if description := descriptions[strings.Trim(line, " ',\n")]; description != "" {
			line = fmt.Sprintf("%s # %q\n", strings.TrimSuffix(line, "\n"), description)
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

// Hosts makes a configuration that admits the hosts which are or have been connected.
func Hosts(j *job.Job) (*File, error) {
	past, err := j.Client.History()
	if err != nil {
		return nil, err
	}
	if !j.Status.Tracking {
		return nil, job.ErrBlind
	}
	present, err := j.Client.Conns(ibcm.Selection{})
	if err != nil {
		return nil, err
	}
	inForce, err := j.Client.Bans()
	if err != nil {
		return nil, err
	}
	running, _, err := j.Client.ConfigContext(j.Ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(present, func(conn ibcm.Conn) bool { return conn.Kind == ibcm.KindUnknown }); i >= 0 {
		j.Warnf(`the services of some older connections, such as those of %s, are not known and not learned; see "ibcmctl conn list"`, present[i].Owner)
	}
	if j.Status.Forgotten > 0 {
		j.Warnf("the module's history has lost %d records, so hosts that are not connected now may be missing", j.Status.Forgotten)
	}
	if len(running.Listens) > 0 {
		j.Note("note: this takes the place of the %s that the module has, with any rejects and limits", words.Counted(len(running.Listens), "listen"))
	}
	present = slices.DeleteFunc(present, func(conn ibcm.Conn) bool {
		return conn.Kind != ibcm.KindCM || conn.Initiated || conn.State != ibcm.ConnEstablished
	})
	targets, descriptions := visits(j, append(past, present...), inForce)
	if len(targets) == 0 {
		j.Warnf("no host has connected since the module was loaded, so without its audit this file would refuse all")
	}

	old := running.Groups
	running.Groups, running.Listens = learned(targets)
	// The limits stay, and so must the groups that they exempt.
	for _, group := range old {
		exempt := func(l ibcm.MADLimit) bool { return slices.Contains(l.Groups(), group.Name) }
		taken := func(g ibcm.Group) bool { return strings.EqualFold(g.Name, group.Name) }
		if slices.ContainsFunc(running.Limits, exempt) && !slices.ContainsFunc(running.Groups, taken) {
			running.Groups = append(running.Groups, group)
		}
	}
	return &File{config.Export(running), descriptions}, nil
}
