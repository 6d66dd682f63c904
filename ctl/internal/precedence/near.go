// SPDX-License-Identifier: GPL-2.0

package precedence

import (
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// Near is a listen that would match a request, but for one key.
type Near struct {
	Name   string `json:"name"`
	Action string `json:"action"`
	Key    string `json:"key"`
	Wants  string `json:"wants"` // the listen's value of that key
}

func matches(d ibcm.Data, bytes [ibcm.DataLen]byte) bool {
	for i := range bytes {
		if bytes[i]&d.Mask[i] != d.Value[i] {
			return false
		}
	}
	return true
}

// fitData changes the request's data to meet the first of the alternatives, unless it meets one already.
func fitData(r *ibcm.Request, alternatives []ibcm.Data) (changed bool) {
	if len(alternatives) == 0 ||
		slices.ContainsFunc(alternatives, func(d ibcm.Data) bool { return matches(d, r.Data) }) {
		return false
	}
	for i, mask := range alternatives[0].Mask {
		r.Data[i] = r.Data[i]&^mask | alternatives[0].Value[i]
	}
	return true
}

// fit changes a request until it meets all keys of a listen but its sources. It returns the keys that needed a change.
func fit(l ibcm.Listen, r *ibcm.Request, ports []ibcm.Port) (keys []string) {
	note := func(key string, changed bool) {
		if changed {
			keys = append(keys, key)
		}
	}
	_, own := l.HostKeys()
	note(own, fitData(r, lists.Map(l.To, func(to netip.Prefix) ibcm.Data { return headerOf(netip.Prefix{}, to) })))
	claims := slices.Clone(l.ClaimedFrom)
	if l.ClaimedSame {
		claims = append(claims, netip.PrefixFrom(r.Source.Address, r.Source.Address.BitLen()))
	}
	note("claimed-from",
		fitData(r, lists.Map(claims, func(from netip.Prefix) ibcm.Data { return headerOf(from, netip.Prefix{}) })))
	note("data", l.Data != nil && fitData(r, []ibcm.Data{*l.Data}))
	if l.Vias != nil && !slices.Contains(l.Vias, r.Via) {
		r.Via, keys = l.Vias[0], append(keys, "via")
	}
	if l.Users != nil &&
		!slices.ContainsFunc(l.Users, func(u ibcm.Users) bool { return u.First <= r.UID && r.UID <= u.Last }) {
		r.UID, keys = l.Users[0].First, append(keys, "user")
	}
	isOnIt := func(p ibcm.Port) bool { return p.Device == r.Device && slices.ContainsFunc(l.Devices(), p.In) }
	if l.Device.Name != "" && !slices.ContainsFunc(ports, isOnIt) && !l.Device.Contains(r.Device) {
		r.Device, keys = ibcm.Device{Name: l.Device.Name, Port: max(l.Device.Port, 1)}, append(keys, "device")
	}
	return keys
}

func valueOf(l ibcm.Listen, key string) string {
	text := l.Text()
	return strings.Join(words.Shortened(map[string][]string{"from": text.From, "to": text.To, "via": text.Via,
		"data":         text.Data,
		"claimed-from": text.ClaimedFrom, "user": text.User, "device": {text.Device}}[key]), ",")
}

// NearMisses finds the listens for a request's service that differ from it in just one key. Those that differ in their
// sources come last. Whether a source matches is for the module to say, since that rests on groups and on the SA.
func NearMisses(client *ibcm.Client, ports []ibcm.Port, r ibcm.Request, answer ibcm.Explanation) ([]Near, error) {
	const examined, shown, candidatesMost = 64, 5, 8
	isAmong := func(x ibcm.Explanation, l ibcm.Listen) bool {
		return slices.ContainsFunc(x.Candidates, func(c ibcm.Candidate) bool { return c.Name == l.Name })
	}
	listens, err := client.FindListens(ibcm.ListenFilter{Service: &r.Service, Most: examined})
	near, bySource := []Near{}, []Near{}
	for _, l := range listens {
		if l.Owner != "" || l.Incomplete || l.Outgoing != r.Outgoing || l.Verbs != r.Verbs || isAmong(answer, l) ||
			!slices.ContainsFunc(l.Services(), func(s ibcm.Service) bool { return s.Has(r.Service) }) {
			continue
		}
		fitted := r
		switch keys := fit(l, &fitted, ports); {
		case len(keys) == 0 && l.From != nil && len(answer.Candidates) < candidatesMost:
			far, _ := l.HostKeys()
			bySource = append(bySource, Near{l.Name, l.Text().Action, far, valueOf(l, far)})
		case len(keys) == 1 && len(near) < shown:
			if x, err := client.Explain(fitted); l.From == nil || err == nil && isAmong(x, l) {
				near = append(near, Near{l.Name, l.Text().Action, keys[0], valueOf(l, keys[0])})
			}
		}
	}
	near = append(near, bySource...)
	return near[:min(len(near), shown)], err
}
