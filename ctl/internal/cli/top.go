// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
)

func topCommand() command {
	return command{name: "top", usage: "show the busiest sources and services", run: top, flags: []cli.Flag{
		deviceFlag(),
		textFlag("interval", "count for `TIME`, such as 5s, and not since the port was hooked"),
		textFlag("count", "the `NUMBER` of rows in each list (default 10)"),
		jsonFlag(),
	}}
}

var saAttributes = map[ibcm.ServiceID]string{
	0x01: "ClassPortInfo", 0x03: "InformInfo", 0x11: "NodeRecord", 0x12: "PortInfoRecord", 0x18: "SMInfoRecord",
	0x20: "LinkRecord", 0x30: "GuidInfoRecord", 0x31: "ServiceRecord", 0x33: "PKeyTableRecord", 0x35: "PathRecord",
	0x38: "MCMemberRecord", 0x3a: "MultiPathRecord",
}

// subject names what a MAD of a class asks for: a service for the CM, an attribute for the others.
func subject(class ibcm.Class, id ibcm.ServiceID) string {
	switch {
	case class == ibcm.ClassCM && id.Name() != "":
		return fmt.Sprintf("%s (%s)", id.Name(), id)
	case class == ibcm.ClassCM:
		return id.String()
	case class == ibcm.ClassSA && saAttributes[id] != "":
		return saAttributes[id]
	}
	return fmt.Sprintf("attribute 0x%04x", uint64(id))
}

type busyJSON struct {
	Class          ibcm.Class `json:"class"`
	Name           string     `json:"name"`
	Requests       uint64     `json:"requests"`
	Duplicates     uint64     `json:"duplicates"`
	DuplicateShare float64    `json:"duplicate_share"`
	Peak           uint64     `json:"peak"`
	identityJSON
}

// busiest sums talkers by name, and keeps the first few of each class.
func busiest(talkers []ibcm.Talker, most int, name func(ibcm.Talker) string) []busyJSON {
	result := []busyJSON{}
	// The CM and the SA come first.
	classes := convert(talkers, func(t ibcm.Talker) ibcm.Class { return t.Class })
	slices.Sort(classes)
	classes = slices.DeleteFunc(slices.Compact(classes), func(c ibcm.Class) bool { return c == ibcm.ClassCM || c == ibcm.ClassSA })
	for _, class := range append([]ibcm.Class{ibcm.ClassCM, ibcm.ClassSA}, classes...) {
		var rows []busyJSON
		place := map[string]int{}
		for _, t := range talkers {
			if t.Class != class || t.Requests == 0 {
				continue
			}
			key := name(t)
			if _, seen := place[key]; !seen {
				place[key], rows = len(rows), append(rows, busyJSON{Class: class, Name: key})
			}
			row := &rows[place[key]]
			row.Requests += t.Requests
			row.Duplicates += t.Duplicates
			row.Peak += uint64(t.Peak)
			row.DuplicateShare = float64(row.Duplicates) / float64(row.Requests)
		}
		slices.SortFunc(rows, func(a, b busyJSON) int {
			return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name))
		})
		result = append(result, rows[:min(most, len(rows))]...)
	}
	return result
}

// since subtracts earlier counts. A pair that was evicted meanwhile has started again from zero.
func since(earlier, now []ibcm.Talker) []ibcm.Talker {
	identity := func(t ibcm.Talker) ibcm.Talker { t.Requests, t.Duplicates, t.Peak = 0, 0, 0; return t }
	before := map[ibcm.Talker]ibcm.Talker{}
	for _, t := range earlier {
		before[identity(t)] = t
	}
	return convert(now, func(t ibcm.Talker) ibcm.Talker {
		if was := before[identity(t)]; was.Requests <= t.Requests && was.Duplicates <= t.Duplicates {
			t.Requests, t.Duplicates = t.Requests-was.Requests, t.Duplicates-was.Duplicates
		}
		return t
	})
}

func top(c *call) error {
	interval, most := c.duration("interval", time.Hour), c.count("count", 10)
	ports, err := c.selectedPorts()
	if err != nil {
		return err
	}
	talkers, err := c.client.Talkers()
	if err == nil && interval != 0 {
		time.Sleep(interval)
		earlier := talkers
		talkers, err = c.client.Talkers()
		talkers = since(earlier, talkers)
	}
	if err != nil {
		return err
	}
	talkers = onPorts(talkers, ports, func(t ibcm.Talker) ibcm.Device { return t.Device })
	sources := busiest(talkers, most, func(t ibcm.Talker) string { return t.Source.String() })
	peers := convert(talkers, func(t ibcm.Talker) ibcm.Conn { return ibcm.Conn{Device: t.Device, Peer: t.Source} })
	known := c.directoryFor(ports, peers)
	for i, row := range sources {
		talker := peers[slices.IndexFunc(peers, func(p ibcm.Conn) bool { return p.Peer.String() == row.Name })]
		sources[i].identityJSON = known.identity(talker.Device, talker.Peer)
	}
	services := busiest(talkers, most, func(t ibcm.Talker) string { return subject(t.Class, t.Service) })
	return c.show(map[string][]busyJSON{"sources": sources, "services": services}, func() {
		cells := func(r busyJSON) []any {
			return []any{r.Class, r.after(r.Name), r.Requests, fmt.Sprintf("%d (%.0f%%)", r.Duplicates, 100*r.DuplicateShare), r.Peak}
		}
		table(c, "CLASS\tSOURCE\tREQUESTS\tDUPLICATES\tPEAK/S", sources, cells)
		c.say("")
		table(c, "CLASS\tSERVICE\tREQUESTS\tDUPLICATES\tPEAK/S", services, cells)
	})
}
