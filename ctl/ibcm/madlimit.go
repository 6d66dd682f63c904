// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
	"fmt"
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
	Exempt  []Source // hosts and groups
	Limited uint64   // from the module: the requests of the class that were over a limit
}

// ParseLimitClass is ParseClass for the classes that can have a limit.
func ParseLimitClass(text string) (Class, error) {
	class, err := ParseClass(text)
	if err == nil && (class < 0x02 || class > 0x4f) {
		err = fmt.Errorf("%s cannot be limited: SMPs never are, and the classes of QP 1 run from 0x02 to 0x4f", class)
	}
	return class, err
}

func (l *MADLimit) addExempt(text string) (err error) {
	var host Source
	if strings.HasPrefix(strings.TrimSpace(text), "@") {
		host.Group, err = ParseGroupName(text)
	} else {
		host, err = ParseSource(text)
	}
	if l.Exempt = SortSources(append(l.Exempt, host)); len(l.Exempt) > uapi.ListMax {
		return fmt.Errorf("has at most %d values; put the hosts into a group", uapi.ListMax)
	}
	return err
}

var madLimitKeys = []key[MADLimit]{
	{name: "class", required: true, set: into(ParseLimitClass, func(l *MADLimit) *Class { return &l.Class })},
	{name: "limit", required: true, set: into(ParseRate, func(l *MADLimit) *Rate { return &l.Limit })},
	{name: "burst", set: func(l *MADLimit, text string) error {
		burst, err := parseNumber(text, "a number of requests", 1, uapi.RateMax)
		l.Burst = uint32(burst)
		return err
	}},
	{name: "total", set: into(ParseRate, func(l *MADLimit) *Rate { return &l.Total })},
	{name: "audit", set: into(parseBool, func(l *MADLimit) *bool { return &l.Audit })},
	{name: "exempt", list: true, hosts: true, mayBeEmpty: true, set: (*MADLimit).addExempt},
}

// ParseMADLimit reads the keys class, limit, burst, total, audit and exempt. Any error is a *KeyError.
func ParseMADLimit(values Values) (MADLimit, error) {
	l, err := parseValues(madLimitKeys, values)
	l.Burst = cmp.Or(l.Burst, l.Limit.Count)
	return l, err
}

// Groups returns the names of the groups that are exempt.
func (l MADLimit) Groups() []string { return Listen{From: l.Exempt}.Groups() }

// Warnings reports what l does not do, on the host that has these ports. They may be nil.
func (l MADLimit) Warnings(ports []Port) (found []error) {
	perSecond := func(r Rate) float64 { return float64(r.Count) / r.Period.Seconds() }
	if l.Total.Count != 0 && perSecond(l.Total) < perSecond(l.Limit) {
		found = append(found, fmt.Errorf("no source can reach the limit of %s, since the total is %s; are they swapped?", l.Limit, l.Total))
	}
	for _, host := range l.Exempt {
		if host.Group != "" {
			continue
		}
		for _, warning := range host.Warnings(ports) {
			found = append(found, fmt.Errorf("exempt: %w", warning))
		}
	}
	for i, warning := range found {
		found[i] = fmt.Errorf("mad-limit %s: %w", l.Class, warning)
	}
	return found
}

type limitClass struct{ Class Class }

func (l MADLimit) encodeRest(e encoder) {
	for _, host := range l.Exempt {
		if host.Group != "" {
			e.String(uapi.AMadLimitExemptGroup, host.Group)
		} else {
			e.member(uapi.AMadLimitExempt, host)
		}
	}
}

func (v *MADLimit) decodeRest(a decoder) {
	switch a.Type() {
	case uapi.AMadLimitExempt:
		v.Exempt = SortSources(append(v.Exempt, a.member()))
	case uapi.AMadLimitExemptGroup:
		v.Exempt = SortSources(append(v.Exempt, Source{Group: a.String()}))
	}
}

// SetMADLimit sets the limit of a class, in place of any that it had.
func (c *Client) SetMADLimit(l MADLimit) error { return c.do(uapi.CmdMadLimitSet, l.encode) }

// DeleteMADLimit removes the limit of a class.
func (c *Client) DeleteMADLimit(class Class) error {
	return c.do(uapi.CmdMadLimitDel, limitClass{class}.encode)
}

// MADLimits lists the limits, by class.
func (c *Client) MADLimits() ([]MADLimit, error) {
	return dump(c, uapi.CmdMadLimitGet, wholeMADLimit)
}
