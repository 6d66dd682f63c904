// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// Host is one address, with the name or the @group by which the command has come to it, if any.
type Host struct {
	ibcm.Source
	Name string
}

// Sources gives the addresses, sorted and each once.
func Sources(hosts []Host) []ibcm.Source {
	if len(hosts) == 0 {
		return nil
	}
	return ibcm.SortSources(lists.Map(hosts, func(host Host) ibcm.Source { return host.Source }))
}

// Label is a name as a ban keeps it.
func Label(name string) string {
	name = strings.ToLower(name)
	return strings.ToValidUTF8(name[:min(len(name), ibcm.MaxBanLabel)], "")
}

// bansOf gives one ban for each address, in order.
func bansOf(hosts []Host, model ibcm.Ban) []ibcm.Ban {
	bans := lists.Map(hosts, func(host Host) ibcm.Ban {
		model.Hosts, model.Name = host.Source, Label(host.Name)
		return model
	})
	slices.SortStableFunc(bans, func(a, b ibcm.Ban) int { return a.Hosts.Compare(b.Hosts) })
	return slices.CompactFunc(bans, func(a, b ibcm.Ban) bool { return a.Hosts == b.Hosts })
}

// Seen says which of these single addresses and GUIDs have had a connection here, or have asked for one lately.
func (k Keeper) Seen(hosts []ibcm.Source) (map[ibcm.Source]bool, error) {
	var records []ibcm.Conn
	talkers, err := k.Client.Talkers()
	for _, talker := range talkers {
		records = append(records, ibcm.Conn{Device: talker.Device, Peer: talker.Source})
	}
	for _, from := range k.Conns.Prefilters(hosts) {
		past, pastErr := k.Client.FindHistory(ibcm.HistoryFilter{From: from, Own: true})
		present, presentErr := k.Client.Conns(ibcm.Selection{From: from})
		records, err = slices.Concat(records, past, present), errors.Join(err, pastErr, presentErr)
	}
	seen, known := map[ibcm.Source]bool{}, identity.For(k.Module, records)
	for _, record := range records {
		for _, source := range known.SourcesOf(record) {
			seen[source] = true
		}
	}
	return seen, err
}

// warnOfUnseen is for a host that may have been mistyped. A name counts as seen if one of its addresses is.
func (k Keeper) warnOfUnseen(hosts []Host) {
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool {
		return !host.Source.IsSingle() || strings.HasPrefix(host.Name, "@")
	})
	if len(hosts) == 0 {
		return
	}
	seen, err := k.Seen(Sources(hosts))
	unseen := map[string]bool{}
	for _, host := range hosts {
		name := cmp.Or(host.Name, host.String())
		if sofar, listed := unseen[name]; sofar || !listed {
			unseen[name] = !seen[host.Source] && !seen[ibcm.Source{GUID: identity.PortOf(host.Source, k.Ports)}]
		}
	}
	maps.DeleteFunc(unseen, func(_ string, is bool) bool { return !is })
	if err == nil && len(unseen) > 0 {
		k.Warnf("never seen here since the module was loaded, so check for a typing mistake: %s",
			strings.Join(words.Shortened(slices.Sorted(maps.Keys(unseen))), ", "))
	}
}
