// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os/user"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// listen is a Listen that is being read.
type listen struct{ ibcm.Listen }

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
	n, err := strconv.ParseInt(scan.Fold(text), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number of 32 bits", text)
	}
	return int32(n), nil
}

func parseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(scan.Fold(text))
	if err != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return value, nil
}

func (l *listen) setData(text string) error {
	if l.Data == nil {
		l.Data = new(ibcm.Data)
	}
	return l.Data.Add(text)
}

// setServices is given all values of the key at once.
func (l *listen) setServices(text string) error {
	services, verbs, err := ibcm.ParseServicesOrVerbs(text)
	if l.Verbs = verbs; verbs && services != nil {
		return errors.New("verbs needs a listen of its own")
	} else if verbs || err != nil {
		return err
	}
	l.Service, l.MoreServices = services[0], services[1:]
	l.SortLists()
	previous := l.Service
	for _, service := range l.MoreServices {
		if service.First <= previous.Last {
			return fmt.Errorf("%s and %s overlap", previous, service)
		}
		previous = service
	}
	return scan.CheckListLength(len(l.MoreServices) + 1)
}

// setDevices is given all values of the key at once.
func (l *listen) setDevices(text string) error {
	devices, err := ibcm.ParseDevices(text)
	if err != nil {
		return err
	}
	l.Device, l.MoreDevices = devices[0], devices[1:]
	l.SortLists()
	return scan.CheckListLength(len(l.MoreDevices) + 1)
}

func (l *listen) setAction(text string) (err error) {
	l.Action, err = ParseAction(text, l.Span())
	if err == nil && l.Scope() != ibcm.ScopeIn && l.Action != (ibcm.Action{}) &&
		l.Action != (ibcm.Action{Verdict: ibcm.Reject, Reason: ibcm.ReasonConsumer}) {
		return errors.New("what this host connects can only get accept or reject, with no reason")
	}
	return err
}

// ParseDirection reads in or out, and reports whether it is out.
func ParseDirection(text string) (outgoing bool, err error) {
	switch scan.Fold(text) {
	case "in", "incoming":
		return false, nil
	case "out", "outgoing":
		return true, nil
	}
	return false, fmt.Errorf("%q is neither in nor out", text)
}

func (l *listen) addVia(text string) error {
	via, err := ibcm.ParseVia(text)
	l.Vias = append(l.Vias, via)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

func (l *listen) addUsers(text string) error {
	if l.Scope() == ibcm.ScopeIn {
		return errors.New(`an incoming request has no user; for this host's own programs, add direction = "out"`)
	}
	users, err := ParseUsers(text)
	l.Users = append(l.Users, users)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

// addHost takes a value of from or of to. Either can be the far host.
func (l *listen) addHost(key, text string) error {
	if far, _ := l.HostKeys(); key == far {
		return l.addFrom(text)
	}
	_, addressErr := ibcm.ParseAddresses(text)
	if _, err := ibcm.ParseSource(text); strings.HasPrefix(strings.TrimSpace(text), "@") || err == nil &&
		addressErr != nil {
		if l.Outgoing {
			return fmt.Errorf("%q is not an address; in an outgoing listen, from is this host's address, "+
				"and to is the far host", text)
		}
		return fmt.Errorf(`%q is not an address; to is this host's address, unless the listen has direction = "out"`,
			text)
	}
	return l.addPrefixes(&l.To, text)
}

// incomingOnly guards the setter of a key that the other scopes lack.
func incomingOnly(set func(*listen, string) error) func(*listen, string) error {
	return func(l *listen, text string) error {
		if l.Scope() != ibcm.ScopeIn {
			return errors.New("goes only with incoming requests, and not with direction out or the service verbs")
		}
		return set(l, text)
	}
}

func (l *listen) setRejectData(text string) (err error) {
	if l.Action.Verdict != ibcm.Reject {
		return errors.New("goes only with the action reject")
	}
	if l.RejectData, err = scan.Hex(text); len(l.RejectData) > uapi.RejectDataMax {
		return fmt.Errorf("has at most %d bytes", uapi.RejectDataMax)
	}
	return err
}

func (l *listen) setBurst(text string) error {
	if l.Limit.Count == 0 {
		return errNeedsLimit
	}
	burst, err := scan.Number(text, "a number of attempts", 1, uapi.RateMax)
	l.Burst = uint32(burst)
	return err
}

func (l *listen) setMaxConnections(text string) error {
	if l.Refuses() {
		return errors.New("goes only with the action accept or steer")
	}
	most, err := scan.Number(text, "a number of connections", 1, uapi.ConnectionsMax)
	l.MaxConnections = uint32(most)
	return err
}

func (l *listen) addClaimedFrom(text string) error {
	if scan.Fold(text) == ibcm.Same {
		l.ClaimedSame = true
		return nil
	}
	return l.addPrefixes(&l.ClaimedFrom, text)
}

// checkSize drops duplicates once l has more than most values.
func (l *listen) checkSize(most int) error {
	size := func() int { return len(l.From) + len(l.To) + len(l.ClaimedFrom) + len(l.Vias) + len(l.Users) }
	if size() <= most {
		return nil
	}
	if l.SortLists(); size() > uapi.ValuesMax {
		return fmt.Errorf("a listen has at most %d addresses, vias and users; put the hosts into a group",
			uapi.ValuesMax)
	}
	return nil
}

// A range is kept as its prefixes.
func (l *listen) addPrefixes(list *[]netip.Prefix, text string) error {
	source, err := ibcm.ParseAddresses(text)
	*list = append(*list, source.Prefixes()...)
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

func (l *listen) addFrom(text string) (err error) {
	var source ibcm.Source
	if strings.HasPrefix(strings.TrimSpace(text), "@") {
		source.Group, err = ParseGroupName(text)
	} else {
		source, err = ibcm.ParseSource(text)
	}
	if source.FirstAddress.IsValid() {
		l.From = append(l.From,
			lists.Map(source.Prefixes(), func(p netip.Prefix) ibcm.Source { return ibcm.Source{Prefix: p} })...)
	} else {
		l.From = append(l.From, source)
	}
	return cmp.Or(err, l.checkSize(2*uapi.ValuesMax))
}

var errNeedsLimit = errors.New("goes only with a limit")

// setLimitPrefix reads a prefix length, with or without its slash. The whole address is kept as 0.
func (l *listen) setLimitPrefix(field *uint8, text string, whole uint64) error {
	if l.Limit.Count == 0 {
		return errNeedsLimit
	}
	length, err := scan.Number(strings.TrimPrefix(scan.Fold(text), "/"), "a prefix length", 1, whole)
	*field = uint8(length % whole)
	return err
}

var listenKeys = []key[listen]{
	{name: "name", required: true, set: into(ParseName, func(l *listen) *string { return &l.Name })},
	{name: "direction", set: into(ParseDirection, func(l *listen) *bool { return &l.Outgoing })},
	{name: "service", required: true, joined: true, set: (*listen).setServices},
	{name: "from", list: true, hosts: true, own: func(l *listen) bool { return l.Outgoing },
		set: func(l *listen, text string) error { return l.addHost("from", text) }},
	{name: "to", list: true, hosts: true, own: func(l *listen) bool { return !l.Outgoing },
		set: func(l *listen, text string) error { return l.addHost("to", text) }},
	{name: "claimed-from", list: true, hosts: true, own: func(*listen) bool { return true },
		set: incomingOnly((*listen).addClaimedFrom)},
	{name: "data", list: true, set: incomingOnly((*listen).setData)},
	{name: "via", list: true, set: (*listen).addVia},
	{name: "user", list: true, set: (*listen).addUsers},
	{name: "device", joined: true, set: (*listen).setDevices},
	{name: "priority", set: into(parsePriority, func(l *listen) *int32 { return &l.Priority })},
	{name: "action", required: true, set: (*listen).setAction},
	{name: "reject-data", set: incomingOnly((*listen).setRejectData)},
	{name: "limit", set: incomingOnly(into(ParseRate, func(l *listen) *ibcm.Rate { return &l.Limit }))},
	{name: "burst", set: (*listen).setBurst},
	{name: "limit-prefix4",
		set: func(l *listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix4, text, 32) }},
	{name: "limit-prefix6",
		set: func(l *listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix6, text, 128) }},
	{name: "max-connections", set: incomingOnly((*listen).setMaxConnections)},
	{name: "audit", set: into(parseBool, func(l *listen) *bool { return &l.Audit })},
}

// ParseListen makes a listen from the values of its keys. Any error is a *KeyError.
func ParseListen(values Values, known Names) (ibcm.Listen, error) {
	l, err := parseValues(listenKeys, values, known)
	if err != nil {
		return l.Listen, err
	}
	l.SortLists()
	far, _ := l.HostKeys()
	if err := l.checkSize(uapi.ValuesMax); err != nil {
		return l.Listen, &KeyError{Key: far, Err: err}
	}
	if len(l.Groups()) > uapi.ListMax {
		return l.Listen, &KeyError{Key: far, Err: fmt.Errorf("has at most %d groups", uapi.ListMax)}
	}
	if len(l.To)+len(l.ClaimedFrom) > 0 && l.Entries() == 0 {
		return l.Listen, &KeyError{Key: "to", Err: ibcm.ErrContradiction}
	}
	return l.Listen, nil
}

// ParseUsers reads 1000, 1000-60000, or a name that is in /etc/passwd.
func ParseUsers(text string) (ibcm.Users, error) {
	if text = strings.TrimSpace(text); !scan.IsBarePort(text) {
		account, err := user.Lookup(text)
		if err != nil {
			return ibcm.Users{}, fmt.Errorf(`there is no user %q in /etc/passwd; write the number that "id -u" `+
				`prints, or a range such as 1000-60000`, text)
		}
		text = account.Uid
	}
	first, last, err := scan.Range(text, "a user ID", 0, math.MaxUint32)
	return ibcm.Users{First: ibcm.UID(first), Last: ibcm.UID(last)}, err
}
