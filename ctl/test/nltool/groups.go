// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"log"
	"net/netip"

	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
)

func hosts(first, count int) []ibcm.Source {
	list := make([]ibcm.Source, count)
	for i := range list {
		n := first + i
		list[i].Prefix = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}), 32)
	}
	return list
}

func expect(what string, got, want error) {
	if !errors.Is(got, want) {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func groupLimits() {
	client := must(ibcm.Open())
	check(client.AddToGroup("large", hosts(0, ibcm.MaxMembers-1)...))
	expect("two more", client.AddToGroup("small", hosts(0, 2)...), unix.ENOSPC)
	expect("the group that was refused", client.DeleteGroup("small"), ibcm.ErrNoSuchGroup)
	check(client.AddToGroup("small", hosts(0, 1)...))
	check(client.AddToGroup("large", hosts(5, 100)...))
	expect("a stranger among members", client.RemoveFromGroup("small", hosts(0, 2)...), ibcm.ErrNoSuchMember)
	expect("a backward range", client.AddToGroup("small", ibcm.Source{FirstLID: 2, LastLID: 1}), unix.EINVAL)
	must(client.AddListen(ibcm.Listen{Name: "a", From: []ibcm.Source{{Group: "large"}}}))
	expect("a group in use", client.DeleteGroup("large"), ibcm.ErrGroupInUse)
	for _, host := range append(hosts(0, 1), hosts(ibcm.MaxMembers-2, 2)...) {
		winner := must(client.Explain(ibcm.Request{Source: ibcm.Peer{Address: host.Prefix.Addr()}})).Winner
		if (winner == nil) != (host == hosts(ibcm.MaxMembers-1, 1)[0]) {
			log.Fatalf("%s: the winner is %v", host, winner)
		}
	}
	if members := must(client.Status()).Members; members != ibcm.MaxMembers {
		log.Fatalf("there are %d members", members)
	}

	bans := make([]ibcm.Ban, ibcm.MaxBans+1)
	for i, host := range hosts(0, len(bans)) {
		bans[i].Hosts = host
	}
	_, err := client.Ban(bans...)
	expect("one ban too many at once", err, unix.ENOSPC)
	must(client.Ban(bans[:ibcm.MaxBans]...))
	_, err = client.Ban(bans[ibcm.MaxBans])
	expect("one ban too many", err, unix.ENOSPC)
	check(client.Unban(lists.Map(bans[:len(bans)-1], ibcm.Ban.Whom)...))
}
