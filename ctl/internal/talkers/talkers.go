// SPDX-License-Identifier: GPL-2.0

// Package talkers finds the busiest sources and services.
package talkers

import (
	"cmp"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// Row is one source, or one service.
type Row struct {
	Class          ibcm.Class `json:"class"`
	Name           string     `json:"name"`
	Via            ibcm.Via   `json:"via,omitempty"`
	Requests       uint64     `json:"requests"`
	Duplicates     uint64     `json:"duplicates"`
	DuplicateShare float64    `json:"duplicate_share"`
	Peak           uint64     `json:"peak"`
	identity.Identity
}

// busiest sums talkers by name, and keeps the first few of each class.
func busiest(talkers []ibcm.Talker, most int, name func(ibcm.Talker) Row) []Row {
	result := []Row{}
	// The CM and the SA come first.
	classes := lists.Map(talkers, func(t ibcm.Talker) ibcm.Class { return t.Class })
	slices.Sort(classes)
	classes = slices.DeleteFunc(slices.Compact(classes), func(c ibcm.Class) bool { return c == ibcm.ClassCM || c == ibcm.ClassSA })
	for _, class := range append([]ibcm.Class{ibcm.ClassCM, ibcm.ClassSA}, classes...) {
		var rows []Row
		place := map[Row]int{}
		for _, t := range talkers {
			if t.Class != class || t.Requests == 0 {
				continue
			}
			key := name(t)
			if _, seen := place[key]; !seen {
				place[key], rows = len(rows), append(rows, Row{Class: class, Name: key.Name, Via: key.Via})
			}
			row := &rows[place[key]]
			row.Requests += t.Requests
			row.Duplicates += t.Duplicates
			row.Peak += uint64(t.Peak)
			row.DuplicateShare = float64(row.Duplicates) / float64(row.Requests)
		}
		slices.SortFunc(rows, func(a, b Row) int {
			return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Via, b.Via))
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
	return lists.Map(now, func(t ibcm.Talker) ibcm.Talker {
		if was := before[identity(t)]; was.Requests <= t.Requests && was.Duplicates <= t.Duplicates {
			t.Requests, t.Duplicates = t.Requests-was.Requests, t.Duplicates-was.Duplicates
		}
		return t
	})
}

// Top is the busiest of each.
type Top struct {
	Services []Row `json:"services"`
	Sources  []Row `json:"sources"`
}

// Busiest gives the first few rows of each class on these ports. Unless interval is 0, it counts for so long.
func Busiest(j *job.Job, ports []ibcm.Port, interval time.Duration, most int) (Top, error) {
	talkers, err := j.Client.Talkers()
	if err == nil && interval != 0 {
		time.Sleep(interval)
		earlier := talkers
		talkers, err = j.Client.Talkers()
		talkers = since(earlier, talkers)
	}
	if err != nil {
		return Top{}, err
	}
	wanted := lists.Set(ports, func(p ibcm.Port) ibcm.Device { return p.Device })
	talkers = slices.DeleteFunc(talkers, func(t ibcm.Talker) bool { return !wanted[t.Device] })
	top := Top{
		Services: busiest(talkers, most, func(t ibcm.Talker) Row { return Row{Name: words.Subject(t.Class, t.Service)} }),
		Sources:  busiest(talkers, most, func(t ibcm.Talker) Row { return Row{Name: t.Source.String(), Via: t.Via} }),
	}
	peers := lists.Map(talkers, func(t ibcm.Talker) ibcm.Conn { return ibcm.Conn{Device: t.Device, Peer: t.Source} })
	known := identity.For(j, peers)
	for i, row := range top.Sources {
		talker := peers[slices.IndexFunc(peers, func(p ibcm.Conn) bool { return p.Peer.String() == row.Name })]
		top.Sources[i].Identity = known.Identity(talker.Device, talker.Peer)
	}
	return top, nil
}

// flooding is far more than a host asks of an SA, even as it boots.
const flooding = 500

// WarnOfFloods is for hosts that have been banned. A ban stops no management request.
func WarnOfFloods(j *job.Job, hosts []ibcm.Source) {
	talkers, _ := j.Client.Talkers() // only for advice
	talkers = slices.DeleteFunc(talkers, func(t ibcm.Talker) bool { return t.Class == ibcm.ClassCM || t.Peak < flooding })
	known := identity.For(j, lists.Map(talkers, func(t ibcm.Talker) ibcm.Conn { return ibcm.Conn{Device: t.Device, Peer: t.Source} }))
	for _, host := range hosts {
		i := slices.IndexFunc(talkers, func(t ibcm.Talker) bool {
			guid := known.Node(t.Device, t.Source).GUID
			return host.Overlaps(t.Source.Source(j.Ports)) || guid != 0 && guid == identity.PortOf(host, j.Ports)
		})
		if i >= 0 {
			j.Warnf(`a ban covers connections only, and %s has sent %d requests of class %s in a second; to silence it, run "ibcmctl limit set %[3]s 0/s --from %[1]s"`,
				host, talkers[i].Peak, talkers[i].Class)
		}
	}
}
