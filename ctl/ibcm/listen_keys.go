// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// This file reads a listen from the keys of the config file, which its flags share.

// ParseName checks a listen's name.
func ParseName(text string) (string, error) {
	name := strings.TrimSpace(text)
	if name == "" || len(name) > uapi.NameMax {
		return "", fmt.Errorf("a name has 1 to %d bytes, not %d", uapi.NameMax, len(name))
	}
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:@/+") != "" {
		return "", fmt.Errorf("%q is not a name; use only letters, digits and -_.:@/+", name)
	}
	return name, nil
}

func parsePriority(text string) (int32, error) {
	n, err := strconv.ParseInt(fold(text), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number of 32 bits", text)
	}
	return int32(n), nil
}

func parseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(fold(text))
	if err != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return value, nil
}

func (l *Listen) setData(text string) error {
	if l.Data == nil {
		l.Data = new(Data)
	}
	return l.Data.Add(text)
}

// splitFirst sorts a list, and returns its first value and the others.
func splitFirst[T comparable](list []T, compare func(a, b T) int) (T, []T) {
	slices.SortFunc(list, compare)
	if list = slices.Compact(list); len(list) == 1 {
		return list[0], nil
	}
	return list[0], list[1:]
}

// setServices is given all values of the key at once.
func (l *Listen) setServices(text string) error {
	services, verbs, err := ParseServicesOrVerbs(text)
	if l.Verbs = verbs; verbs && services != nil {
		return errors.New("verbs needs a listen of its own")
	} else if verbs || err != nil {
		return err
	}
	l.Service, l.MoreServices = splitFirst(services, compareServices)
	previous := l.Service
	for _, service := range l.MoreServices {
		if service.First <= previous.Last {
			return fmt.Errorf("%s and %s overlap", previous, service)
		}
		previous = service
	}
	return checkListLength(len(l.MoreServices) + 1)
}

// setDevices is given all values of the key at once.
func (l *Listen) setDevices(text string) error {
	devices, err := ParseDevices(text)
	if err != nil {
		return err
	}
	l.Device, l.MoreDevices = splitFirst(devices, compareDevices)
	return checkListLength(len(l.MoreDevices) + 1)
}

func checkListLength(length int) error {
	if length > uapi.ListMax {
		return fmt.Errorf("has at most %d values", uapi.ListMax)
	}
	return nil
}

func (l *Listen) setAction(text string) (err error) {
	l.Action, err = ParseAction(text, l.span())
	if err == nil && l.Scope() != ScopeIn && l.Action != (Action{}) && l.Action != (Action{Verdict: Reject, Reason: ReasonConsumer}) {
		return errors.New("what this host connects can only get accept or reject, with no reason")
	}
	return err
}

// ParseDirection reads in or out, and reports whether it is out.
func ParseDirection(text string) (outgoing bool, err error) {
	switch fold(text) {
	case "in", "incoming":
		return false, nil
	case "out", "outgoing":
		return true, nil
	}
	return false, fmt.Errorf("%q is neither in nor out", text)
}

func (l *Listen) addVia(text string) error {
	via, err := ParseVia(text)
	l.Vias = append(l.Vias, via)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

func (l *Listen) addUsers(text string) error {
	if l.Scope() == ScopeIn {
		return errors.New(`an incoming request has no user; for this host's own programs, add direction = "out"`)
	}
	users, err := ParseUsers(text)
	l.Users = append(l.Users, users)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

// addHost takes a value of from or of to. Either can be the far host.
func (l *Listen) addHost(key, text string) error {
	if far, _ := l.HostKeys(); key == far {
		return l.addFrom(text)
	}
	_, addressErr := parseAddresses(text)
	if _, err := ParseSource(text); strings.HasPrefix(strings.TrimSpace(text), "@") || err == nil && addressErr != nil {
		if l.Outgoing {
			return fmt.Errorf("%q is not an address; in an outgoing listen, from is this host's address, and to is the far host", text)
		}
		return fmt.Errorf(`%q is not an address; to is this host's address, unless the listen has direction = "out"`, text)
	}
	return l.addPrefixes(&l.To, text)
}

// incomingOnly guards the setter of a key that the other scopes lack.
func incomingOnly(set func(*Listen, string) error) func(*Listen, string) error {
	return func(l *Listen, text string) error {
		if l.Scope() != ScopeIn {
			return errors.New("goes only with incoming requests, and not with direction out or the service verbs")
		}
		return set(l, text)
	}
}

func (l *Listen) setRejectData(text string) (err error) {
	if l.Action.Verdict != Reject {
		return errors.New("goes only with the action reject")
	}
	if l.RejectData, err = parseHex(text); len(l.RejectData) > uapi.RejectDataMax {
		return fmt.Errorf("has at most %d bytes", uapi.RejectDataMax)
	}
	return err
}

func (l *Listen) setBurst(text string) error {
	if l.Limit.Count == 0 {
		return errNeedsLimit
	}
	burst, err := parseNumber(text, "a number of attempts", 1, uapi.RateMax)
	l.Burst = uint32(burst)
	return err
}

func (l *Listen) setMaxConnections(text string) error {
	if l.Refuses() {
		return errors.New("goes only with the action accept or steer")
	}
	most, err := parseNumber(text, "a number of connections", 1, uapi.ConnectionsMax)
	l.MaxConnections = uint32(most)
	return err
}

// Same is the value of claimed-from that stands for the packet's source.
const Same = "same"

func (l *Listen) addClaimedFrom(text string) error {
	if fold(text) == Same {
		l.ClaimedSame = true
		return nil
	}
	return l.addPrefixes(&l.ClaimedFrom, text)
}

// checkSize drops duplicates once l has more than most values.
func (l *Listen) checkSize(most int) error {
	size := func() int { return len(l.From) + len(l.To) + len(l.ClaimedFrom) + len(l.Vias) + len(l.Users) }
	if size() <= most {
		return nil
	}
	if l.sortLists(); size() > uapi.ValuesMax {
		return fmt.Errorf("a listen has at most %d addresses, vias and users; put the hosts into a group", uapi.ValuesMax)
	}
	return nil
}

// A range is kept as its prefixes.
func (l *Listen) addPrefixes(list *[]netip.Prefix, text string) error {
	source, err := parseAddresses(text)
	*list = append(*list, source.Prefixes()...)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

func (l *Listen) addFrom(text string) (err error) {
	var source Source
	if strings.HasPrefix(strings.TrimSpace(text), "@") {
		source.Group, err = ParseGroupName(text)
	} else {
		source, err = ParseSource(text)
	}
	if source.FirstAddress.IsValid() {
		l.From = append(l.From, formatAll(source.Prefixes(), func(p netip.Prefix) Source { return Source{Prefix: p} })...)
	} else {
		l.From = append(l.From, source)
	}
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

var errNeedsLimit = errors.New("goes only with a limit")

// setLimitPrefix reads a prefix length, with or without its slash. The whole address is kept as 0.
func (l *Listen) setLimitPrefix(field *uint8, text string, whole uint64) error {
	if l.Limit.Count == 0 {
		return errNeedsLimit
	}
	length, err := parseNumber(strings.TrimPrefix(fold(text), "/"), "a prefix length", 1, whole)
	*field = uint8(length % whole)
	return err
}

var listenKeys = []key[Listen]{
	{name: "name", required: true, set: into(ParseName, func(l *Listen) *string { return &l.Name })},
	{name: "direction", set: into(ParseDirection, func(l *Listen) *bool { return &l.Outgoing })},
	{name: "service", required: true, joined: true, set: (*Listen).setServices},
	{name: "from", list: true, hosts: true, set: func(l *Listen, text string) error { return l.addHost("from", text) }},
	{name: "to", list: true, hosts: true, set: func(l *Listen, text string) error { return l.addHost("to", text) }},
	{name: "claimed-from", list: true, hosts: true, set: incomingOnly((*Listen).addClaimedFrom)},
	{name: "data", list: true, set: incomingOnly((*Listen).setData)},
	{name: "via", list: true, set: (*Listen).addVia},
	{name: "user", list: true, set: (*Listen).addUsers},
	{name: "device", joined: true, set: (*Listen).setDevices},
	{name: "priority", set: into(parsePriority, func(l *Listen) *int32 { return &l.Priority })},
	{name: "action", required: true, set: (*Listen).setAction},
	{name: "reject-data", set: incomingOnly((*Listen).setRejectData)},
	{name: "limit", set: incomingOnly(into(ParseRate, func(l *Listen) *Rate { return &l.Limit }))},
	{name: "burst", set: (*Listen).setBurst},
	{name: "limit-prefix4", set: func(l *Listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix4, text, 32) }},
	{name: "limit-prefix6", set: func(l *Listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix6, text, 128) }},
	{name: "max-connections", set: incomingOnly((*Listen).setMaxConnections)},
	{name: "audit", set: into(parseBool, func(l *Listen) *bool { return &l.Audit })},
}

// ParseListen makes a listen from the values of its keys. Any error is a *KeyError.
func ParseListen(values Values) (Listen, error) {
	l, err := parseValues(listenKeys, values)
	if err != nil {
		return l, err
	}
	l.sortLists()
	far, _ := l.HostKeys()
	if err := l.checkSize(uapi.ValuesMax); err != nil {
		return l, &KeyError{Key: far, Err: err}
	}
	if len(l.Groups()) > uapi.ListMax {
		return l, &KeyError{Key: far, Err: fmt.Errorf("has at most %d groups", uapi.ListMax)}
	}
	if len(l.To)+len(l.ClaimedFrom) > 0 && l.Entries() == 0 {
		return l, &KeyError{Key: "to", Err: errContradiction}
	}
	return l, nil
}
