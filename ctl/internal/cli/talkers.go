// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// talkerRow is one source, or one service.
type talkerRow struct {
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
func busiest(talkers []ibcm.Talker, most int, name func(ibcm.Talker) talkerRow) []talkerRow {
	result := []talkerRow{}
	// The CM and the SA come first.
	classes := lists.Map(talkers, func(t ibcm.Talker) ibcm.Class { return t.Class })
	slices.Sort(classes)
	classes = slices.DeleteFunc(slices.Compact(classes),
		func(c ibcm.Class) bool { return c == ibcm.ClassCM || c == ibcm.ClassSA })
	for _, class := range append([]ibcm.Class{ibcm.ClassCM, ibcm.ClassSA}, classes...) {
		var rows []talkerRow
		place := map[talkerRow]int{}
		for _, t := range talkers {
			if t.Class != class || t.Requests == 0 {
				continue
			}
			key := name(t)
			if _, seen := place[key]; !seen {
				place[key], rows = len(rows), append(rows, talkerRow{Class: class, Name: key.Name, Via: key.Via})
			}
			row := &rows[place[key]]
			row.Requests += t.Requests
			row.Duplicates += t.Duplicates
			row.Peak += uint64(t.Peak)
			row.DuplicateShare = float64(row.Duplicates) / float64(row.Requests)
		}
		slices.SortFunc(rows, func(a, b talkerRow) int {
			return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Via, b.Via))
		})
		result = append(result, rows[:min(most, len(rows))]...)
	}
	return result
}

// talkersSince subtracts earlier counts. A pair that was evicted meanwhile has started again from zero.
func talkersSince(earlier, now []ibcm.Talker) []ibcm.Talker {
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

// topTalkers is the busiest of each.
type topTalkers struct {
	Services []talkerRow `json:"services"`
	Sources  []talkerRow `json:"sources"`
}

// findTalkers gives the first few rows of each class on these ports. Unless interval is 0, it counts for so long.
func findTalkers(m *module.Module, ports []ibcm.Port, interval time.Duration, most int) (topTalkers, error) {
	talkers, err := m.Client.Talkers()
	if err == nil && interval != 0 {
		time.Sleep(interval)
		earlier := talkers
		talkers, err = m.Client.Talkers()
		talkers = talkersSince(earlier, talkers)
	}
	if err != nil {
		return topTalkers{}, err
	}
	wanted := lists.Set(ports, func(p ibcm.Port) ibcm.Device { return p.Device })
	talkers = slices.DeleteFunc(talkers, func(t ibcm.Talker) bool { return !wanted[t.Device] })
	top := topTalkers{
		Services: busiest(talkers, most,
			func(t ibcm.Talker) talkerRow { return talkerRow{Name: words.Subject(t.Class, t.Service)} }),
		Sources: busiest(talkers, most,
			func(t ibcm.Talker) talkerRow { return talkerRow{Name: t.Source.String(), Via: t.Via} }),
	}
	peers := lists.Map(talkers, func(t ibcm.Talker) ibcm.Conn { return ibcm.Conn{Device: t.Device, Peer: t.Source} })
	known := identity.For(m, peers)
	for i, row := range top.Sources {
		talker := peers[slices.IndexFunc(peers, func(p ibcm.Conn) bool { return p.Peer.String() == row.Name })]
		top.Sources[i].Identity = known.Identity(talker)
	}
	return top, nil
}
