// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/precedence"
	"ibcm/ctl/syntax"
)

// A key is one thing that a listen can ask of a request, in a world so small that every request can be tried.
type key struct {
	name   string
	values []string // that a listen may have
	// Every way in which a request can differ, as far as those values can tell.
	ways int
	set  func(r *ibcm.Request, way int)
}

var smallWorld = []key{
	{"service", []string{"0x4", "0x5", "0x4-0x5", "0x5-0x6", "0x4-0x6", "0x4-0x7", "any"}, 5,
		func(r *ibcm.Request, way int) { r.Service = ibcm.ServiceID(4 + way) }},
	{"from", []string{"192.0.2.4", "192.0.2.5", "192.0.2.4/31", "192.0.2.4/30", "lid:4", "lid:5", "lid:4-5", "lid:5-6",
		"lid:4-6", "lid:4-7"}, 25,
		func(r *ibcm.Request, way int) {
			r.Source = ibcm.Peer{Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(4 + way/5)}),
				LID: ibcm.LID(4 + way%5)}
		}},
	{"data", []string{"40:01/01", "40:00/01", "40:02/02", "40:03/03", "40:01/03"}, 4,
		func(r *ibcm.Request, way int) { r.Data[40] = byte(way) }},
	{"device", []string{"a", "a:1", "b"}, 4,
		func(r *ibcm.Request, way int) {
			r.Device = []ibcm.Device{{Name: "a", Port: 1}, {Name: "a", Port: 2}, {Name: "b", Port: 1},
				{Name: "c", Port: 1}}[way]
		}},
	{"via", []string{"untagged", "vlan:5", "pkey:0x8005"}, 4,
		func(r *ibcm.Request, way int) { r.Via = []ibcm.Via{ibcm.Untagged, 5, 0x8005, 6}[way] }},
	{"user", []string{"4", "5", "4-5", "5-6", "4-6", "0-7"}, 6,
		func(r *ibcm.Request, way int) { r.UID = ibcm.UID(4 + way) }},
}

type comparison struct {
	*rand.Rand
	client          *ibcm.Client
	counted, losers int
}

func (c *comparison) pick(values ...string) string { return values[c.IntN(len(values))] }

// winners asks the module about every request that keys can tell apart.
func (c *comparison) winners(keys []key, request ibcm.Request, won map[string]bool) {
	if len(keys) == 0 {
		if winner := must(c.client.Explain(request)).Winner; winner != nil {
			won[winner.Name] = true
		}
		return
	}
	for way := range keys[0].ways {
		keys[0].set(&request, way)
		c.winners(keys[1:], request, won)
	}
}

// shadows wants a listen that NeverWin reports never to win. Between two listens, it must also miss none.
func (c *comparison) shadows() {
	order := c.Perm(len(smallWorld))
	keys := []key{smallWorld[order[0]], smallWorld[order[1]]}
	check(c.client.FlushListens())
	// Only what this host connects has a user, and that has no data.
	verbs := keys[0].name == "user" || keys[1].name == "user"
	keys = slices.DeleteFunc(keys, func(k key) bool { return verbs && (k.name == "data" || k.name == "service") })
	var listens []ibcm.Listen
	for _, i := range c.Perm(2 + c.IntN(2)*3) {
		values := syntax.Values{"name": {fmt.Sprint("l", i)}, "service": {"any"}, "action": {"drop"},
			"priority": {c.pick("0", "0", "0", "1")}}
		if verbs {
			values["service"], values["action"] = []string{"verbs"}, []string{"reject"}
		}
		for _, k := range keys {
			if c.IntN(3) > 0 {
				values[k.name] = []string{c.pick(k.values...)}
			}
		}
		listen := must(syntax.ParseListen(values, nil))
		if _, err := c.client.AddListen(listen); !errors.Is(err, ibcm.ErrConflict) {
			check(err)
			listens = append(listens, listen)
		}
	}
	won := map[string]bool{}
	c.winners(keys, ibcm.Request{Via: ibcm.Untagged, Verbs: verbs}, won)
	losers := must(precedence.NeverWin(listens))
	c.losers += len(losers)
	for _, l := range listens {
		reported := slices.ContainsFunc(losers, func(e *ibcm.ListenError) bool { return e.Name == l.Name })
		if reported == won[l.Name] && (reported || len(listens) == 2) {
			var texts []ibcm.ListenText
			for _, l := range listens {
				texts = append(texts, l.Text())
			}
			log.Fatalf("%s: reported %t, wins %t, among %+v", l.Name, reported, won[l.Name], texts)
		}
	}
}

// reach holds what doctor says about a service against the module's verdict on each source.
func (c *comparison) reach() {
	from, port := smallWorld[1], ibcm.Port{Device: ibcm.Device{Name: "a", Port: 1}}
	check(c.client.FlushListens())
	var listens []ibcm.Listen
	for _, i := range c.Perm(5) {
		values := syntax.Values{"name": {fmt.Sprint("l", i)}, "service": {c.pick(smallWorld[0].values...)},
			"action": {c.pick("accept", "drop")}, "priority": {c.pick("0", "0", "0", "1")}}
		for _, k := range []key{from, smallWorld[3], smallWorld[4]} {
			if c.IntN(2) == 0 {
				values[k.name] = []string{c.pick(k.values...)}
			}
		}
		listen := must(syntax.ParseListen(values, nil))
		if _, err := c.client.AddListen(listen); !errors.Is(err, ibcm.ErrConflict) {
			check(err)
			listens = append(listens, listen)
		}
	}
	admitting, open := precedence.Reach(precedence.Listener{Service: 5, Port: port, Via: ibcm.Untagged}, listens)
	for way := range from.ways {
		request := ibcm.Request{Service: 5, Device: port.Device, Via: ibcm.Untagged}
		from.set(&request, way)
		winner := must(c.client.Explain(request)).Winner
		admitted := winner == nil || winner.Action.Verdict == ibcm.Accept
		named := winner != nil &&
			slices.ContainsFunc(admitting, func(l *ibcm.Listen) bool { return l.Name == winner.Name })
		// No listen names the last source.
		if admitted && !open && !named || way == from.ways-1 && admitted != open {
			log.Fatalf("%s: admitted %t, but open %t and named %t, among %+v", request.Source, admitted, open, named,
				listens)
		}
	}
}

func (c *comparison) entries() {
	span := func(format string, most int) string {
		first := 1 + c.IntN(most)
		return fmt.Sprintf(format, first, first+c.IntN(most))
	}
	values := syntax.Values{"name": {"a"}, "action": {"drop"},
		"service": {span("tcp:%d-%d", 300) + c.pick("", ",udp:any", ","+span("tcp:%d-%d", 300))}}
	for range c.IntN(4) {
		values["from"] = append(values["from"], c.pick(span("lid:%d-%d", 40), "192.0.2.0/24", "2001:db8::1"))
	}
	for _, name := range []string{"to", "claimed-from"} {
		for range c.IntN(3) {
			values[name] = append(values[name], c.pick("192.0.2.1", "192.0.2.0/24", "2001:db8::1", "2001:db8::/32"))
		}
	}
	if c.IntN(2) == 0 {
		values["data"], values["device"] = []string{c.pick("40:01", "1:40/f0", "1:60/f0")},
			[]string{c.pick("a", "a,b:1", "a:1,a:2,c")}
	}
	if c.IntN(3) == 0 {
		values["via"] = []string{c.pick("untagged", "vlan:5,pkey:0x8001")}
	}
	if c.IntN(3) == 0 {
		values = syntax.Values{"name": {"a"}, "direction": {"out"}, "action": {"reject"}, "service": values["service"],
			"user": {span("%d-%d", 70000), "0"}, "via": {"vlan:5,vlan:6"}}
	}
	listen, err := syntax.ParseListen(values, nil)
	if err != nil {
		return // such as one whose addresses are of two families
	}
	before := must(c.client.Status()).Entries
	must(c.client.AddListen(listen))
	if got := must(c.client.Status()).Entries - before; int(got) != listen.Entries() {
		log.Fatalf("%v: the module has %d entries, the client counts %d", values, got, listen.Entries())
	}
	check(c.client.DeleteListen("a"))
	c.counted++
}

// agree compares the module with the rules that check and doctor must know without it.
func agree(seed uint64, rounds int) {
	c := comparison{Rand: rand.New(rand.NewPCG(seed, 0)), client: must(ibcm.Open())}
	for i := range 256 {
		class := ibcm.Class(i)
		if got, want := c.client.SetDedup(ibcm.Dedup{Class: class, Hold: time.Second}),
			class.CheckDedup(); (got == nil) != (want == nil) {
			log.Fatalf("class %s: the module says %v, the client %v", class, got, want)
		}
	}
	for range rounds {
		c.entries()
	}
	for range rounds {
		c.shadows()
		c.reach()
	}
	fmt.Printf("%d listens have the entries that the client counts, and %d that it reports never win\n", c.counted,
		c.losers)
}
