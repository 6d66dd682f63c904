// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/uapi"
)

func learnCommand() command {
	return command{name: "learn", usage: "print a config file that admits who is or was connected", run: learn, flags: []cli.Flag{jsonFlag()}}
}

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

// learned makes a listen for each use, and the audited reject. If a host's requests for one
// service have gone to several targets, the last in conns counts.
func learned(conns []ibcm.Conn, ports []ibcm.Port) (listens []ibcm.Listen) {
	type visit struct {
		host    ibcm.Source
		service ibcm.ServiceID
	}
	targets, hosts := map[visit]ibcm.ServiceID{}, map[use][]ibcm.Source{}
	for _, conn := range conns {
		targets[visit{wholePort(conn.Peer.Source(ports), ports), conn.Service}] = conn.Target
	}
	for v, target := range targets {
		hosts[use{v.service, target}] = append(hosts[use{v.service, target}], v.host)
	}
	for _, u := range slices.SortedFunc(maps.Keys(hosts), func(a, b use) int {
		return cmp.Or(cmp.Compare(a.service, b.service), cmp.Compare(a.target, b.target))
	}) {
		slices.SortFunc(hosts[u], ibcm.Source.Compare)
		listen := ibcm.Listen{Name: u.name(), Service: only(u.service)}
		if u.target != u.service {
			listen.Action = ibcm.Action{Verdict: ibcm.Steer, Targets: only(u.target)}
		}
		for i, some := range slices.Collect(slices.Chunk(hosts[u], uapi.ValuesMax)) {
			if listen.From = some; i > 0 {
				listen.Name = fmt.Sprintf("%s-%d", u.name(), i+1)
			}
			listens = append(listens, listen)
		}
	}
	every, _ := ibcm.ParseService("any")
	return append(listens, ibcm.Listen{Name: "others", Service: every, Action: ibcm.Action{Verdict: ibcm.Reject}, Audit: true})
}

func learn(c *call) error {
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	past, err := c.client.History()
	if err != nil {
		return err
	}
	if !status.Tracking {
		return errNotTracking
	}
	present, err := c.client.Conns(ibcm.Selection{})
	if err != nil {
		return err
	}
	bans, err := c.client.Bans()
	if err != nil {
		return err
	}
	running, _, err := c.client.Config()
	if err != nil {
		return err
	}
	c.noteOlder(ports, present, "learned")
	if status.Forgotten > 0 {
		c.note("warning: the module's history has lost %d records, so hosts that are not connected now may be missing", status.Forgotten)
	}
	if len(running.Listens) > 0 {
		c.note("note: this takes the place of the %s that the module has, with any rejects and limits", counted(len(running.Listens), "listen"))
	}
	present = slices.DeleteFunc(present, func(conn ibcm.Conn) bool { return conn.Initiated || conn.State != ibcm.ConnEstablished })
	all := append(past, present...)
	admitted := slices.DeleteFunc(slices.Clone(all), func(conn ibcm.Conn) bool { return overlapping(bans, conn.Peer.Source(ports)) != "" })
	if len(admitted) < len(all) {
		c.note("note: banned hosts are left out")
	}
	if len(admitted) == 0 {
		c.note("warning: no host has connected since the module was loaded, so without its audit this file would refuse all")
	}

	running.Listens = learned(admitted, ports)
	if c.Bool("json") {
		return c.show(config.Export(running), nil)
	}
	fmt.Fprint(c.out, learnedHeading)
	return config.Export(running).WriteTOML(c.out)
}
