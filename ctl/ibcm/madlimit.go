// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// ErrNoSuchLimit is the error for deleting the limit of a class that has none.
var ErrNoSuchLimit = errors.New("the class has no limit")

// MADLimit limits the requests of one management class.
type MADLimit struct {
	Class   Class
	Limit   Rate     // for each source
	Burst   uint32   // 0 stands for Limit's number
	Total   Rate     // for all sources together; may be zero
	Audit   bool     // only count and report
	Auto    bool     // in place of the numbers: drop only what the server has no time for
	Exempt  []Source // hosts and groups
	From    []Source // with these, it covers only them, beside the class's own limit; a zero Limit is then 0/s
	Limited uint64   // from the module: the requests that were over it
}

// Name tells the limit from all others.
func (l MADLimit) Name() string {
	if l.From == nil {
		return l.Class.String()
	}
	return l.Class.String() + " from " + strings.ToLower(strings.Join(formatAll(l.From, Source.String), ","))
}

// Rate is the value of its key limit.
func (l MADLimit) Rate() string {
	if l.Auto {
		return "auto"
	}
	return cmp.Or(l.Limit.String(), "0/s")
}

// ParseLimitClass is ParseClass for the classes that can have a limit.
func ParseLimitClass(text string) (Class, error) {
	class, err := ParseClass(text)
	if err == nil && (class < 0x02 || class > 0x4f) {
		err = fmt.Errorf("%s cannot be limited: SMPs never are, and the classes of QP 1 run from 0x02 to 0x4f", class)
	}
	return class, err
}

func addLimited(list *[]Source, text string) (err error) {
	var host Source
	if strings.HasPrefix(strings.TrimSpace(text), "@") {
		host.Group, err = ParseGroupName(text)
	} else {
		host, err = ParseSource(text)
	}
	if *list = SortSources(append(*list, host)); len(*list) > uapi.ListMax {
		return fmt.Errorf("has at most %d values; put the hosts into a group", uapi.ListMax)
	}
	return err
}

func (l *MADLimit) setRate(text string) (err error) {
	number, _, _ := cut(fold(text), "/")
	switch l.Auto = fold(text) == "auto"; {
	case l.Auto && l.From != nil:
		return errors.New("auto is for all hosts together; with from, give a rate such as 10/s or 0/s")
	case l.Auto && l.Class == ClassCM:
		return errors.New("auto needs a class whose requests get answers; for cm, give a rate such as 100/s")
	case number == "0" && l.From == nil:
		return errors.New("0 would silence every host; name the hosts with from")
	case !l.Auto && number != "0":
		l.Limit, err = ParseRate(text)
	}
	return err
}

// withRate guards the setter of a key that needs a number in limit.
func withRate(set func(*MADLimit, string) error) func(*MADLimit, string) error {
	return func(l *MADLimit, text string) error {
		if l.Limit.Count == 0 {
			return fmt.Errorf("does not go with the limit %s", l.Rate())
		}
		return set(l, text)
	}
}

// forAll guards the setter of a key that only a class's own limit has.
func forAll(set func(*MADLimit, string) error) func(*MADLimit, string) error {
	return func(l *MADLimit, text string) error {
		if l.From != nil {
			return errors.New("does not go with from")
		}
		return set(l, text)
	}
}

var madLimitKeys = []key[MADLimit]{
	{name: "class", required: true, set: into(ParseLimitClass, func(l *MADLimit) *Class { return &l.Class })},
	{name: "from", list: true, hosts: true, set: func(l *MADLimit, text string) error { return addLimited(&l.From, text) }},
	{name: "limit", required: true, set: (*MADLimit).setRate},
	{name: "burst", set: withRate(func(l *MADLimit, text string) error {
		burst, err := parseNumber(text, "a number of requests", 1, uapi.RateMax)
		l.Burst = uint32(burst)
		return err
	})},
	{name: "total", set: forAll(withRate(into(ParseRate, func(l *MADLimit) *Rate { return &l.Total })))},
	{name: "audit", set: into(parseBool, func(l *MADLimit) *bool { return &l.Audit })},
	{name: "exempt", list: true, hosts: true, mayBeEmpty: true,
		set: forAll(func(l *MADLimit, text string) error { return addLimited(&l.Exempt, text) })},
}

// ParseMADLimit reads the keys class, from, limit, burst, total, audit and exempt. Any error is a *KeyError.
func ParseMADLimit(values Values) (MADLimit, error) {
	l, err := parseValues(madLimitKeys, values)
	l.Burst = cmp.Or(l.Burst, l.Limit.Count)
	return l, err
}

// Hosts returns the hosts and the groups that l names, and the key that has them.
func (l MADLimit) Hosts() (key string, hosts []Source) {
	if l.From != nil {
		return "from", l.From
	}
	return "exempt", l.Exempt
}

// Groups returns the names of the groups among those.
func (l MADLimit) Groups() []string {
	_, hosts := l.Hosts()
	return Listen{From: hosts}.Groups()
}

// Warnings reports what l does not do, on the host that has these ports. They may be nil.
func (l MADLimit) Warnings(ports []Port) (found []error) {
	perSecond := func(r Rate) float64 { return float64(r.Count) / r.Period.Seconds() }
	if l.Total.Count != 0 && perSecond(l.Total) < perSecond(l.Limit) {
		found = append(found, fmt.Errorf("no source can reach the limit of %s, since the total is %s; are they swapped?", l.Limit, l.Total))
	}
	key, hosts := l.Hosts()
	for _, host := range hosts {
		if host.Group != "" {
			continue
		}
		for _, warning := range host.Warnings(ports) {
			found = append(found, fmt.Errorf("%s: %w", key, warning))
		}
	}
	for i, warning := range found {
		found[i] = fmt.Errorf("mad-limit %s: %w", l.Name(), warning)
	}
	return found
}

type limitName struct {
	Class Class
	From  []Source
}

// The module tells limits apart by their hosts in order, so those are sorted, whatever a group's letter case.
func (e encoder) limited(hostType, groupType uint16, hosts []Source) {
	for _, host := range slices.SortedFunc(slices.Values(hosts), func(a, b Source) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Group), strings.ToLower(b.Group)), a.Compare(b))
	}) {
		if host.Group != "" {
			e.String(groupType, host.Group)
		} else {
			e.member(hostType, host)
		}
	}
}

func (n limitName) encodeRest(e encoder) {
	e.limited(uapi.AMadLimitFrom, uapi.AMadLimitFromGroup, n.From)
}

func (l MADLimit) encodeRest(e encoder) {
	e.limited(uapi.AMadLimitExempt, uapi.AMadLimitExemptGroup, l.Exempt)
	e.limited(uapi.AMadLimitFrom, uapi.AMadLimitFromGroup, l.From)
	if l.From != nil && l.Limit.Count == 0 {
		e.Uint32(uapi.AMadLimitLimit, 0)
	}
}

func (v *MADLimit) decodeRest(a decoder) {
	switch a.Type() {
	case uapi.AMadLimitExempt:
		v.Exempt = SortSources(append(v.Exempt, a.member()))
	case uapi.AMadLimitExemptGroup:
		v.Exempt = SortSources(append(v.Exempt, Source{Group: a.String()}))
	case uapi.AMadLimitFrom:
		v.From = SortSources(append(v.From, a.member()))
	case uapi.AMadLimitFromGroup:
		v.From = SortSources(append(v.From, Source{Group: a.String()}))
	}
}

// SetMADLimit sets a limit, in place of any with the same name.
func (c *Client) SetMADLimit(l MADLimit) error { return c.do(uapi.CmdMadLimitSet, l.encode) }

// DeleteMADLimit removes the limit of a class, or the one for just these hosts.
func (c *Client) DeleteMADLimit(class Class, from ...Source) error {
	return c.do(uapi.CmdMadLimitDel, limitName{class, from}.encode)
}

// MADLimits lists the limits, by class.
func (c *Client) MADLimits() ([]MADLimit, error) {
	return dump(c, uapi.CmdMadLimitGet, wholeMADLimit)
}
