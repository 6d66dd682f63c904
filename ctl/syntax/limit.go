// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// ParseLimitClass is ParseClass for the classes that can have a limit.
func ParseLimitClass(text string) (ibcm.Class, error) {
	class, err := ibcm.ParseClass(text)
	if err == nil && (class < 0x02 || class > 0x4f) {
		err = fmt.Errorf("%s cannot be limited: SMPs never are, and the classes of QP 1 run from 0x02 to 0x4f", class)
	}
	return class, err
}

func addLimited(list *[]ibcm.Source, text string) (err error) {
	var host ibcm.Source
	if strings.HasPrefix(strings.TrimSpace(text), "@") {
		host.Group, err = ParseGroupName(text)
	} else {
		host, err = ibcm.ParseSource(text)
	}
	if *list = ibcm.SortSources(append(*list, host)); len(*list) > uapi.ListMax {
		return fmt.Errorf("has at most %d values; put the hosts into a group", uapi.ListMax)
	}
	return err
}

func setRate(l *ibcm.MADLimit, text string) (err error) {
	number, _, _ := scan.Cut(scan.Fold(text), "/")
	switch l.Auto = scan.Fold(text) == "auto"; {
	case l.Auto && l.From != nil:
		return errors.New("auto is for all hosts together; with from, give a rate such as 10/s or 0/s")
	case l.Auto && l.Class == ibcm.ClassCM:
		return errors.New("auto needs a class whose requests get answers; for cm, give a rate such as 100/s")
	case number == "0" && l.From == nil:
		return errors.New("0 would silence every host; name the hosts with from")
	case !l.Auto && number != "0":
		l.Limit, err = ParseRate(text)
	}
	return err
}

// withRate guards the setter of a key that needs a number in limit.
func withRate(set func(*ibcm.MADLimit, string) error) func(*ibcm.MADLimit, string) error {
	return func(l *ibcm.MADLimit, text string) error {
		if l.Limit.Count == 0 {
			return fmt.Errorf("does not go with the limit %s", l.Rate())
		}
		return set(l, text)
	}
}

// forAll guards the setter of a key that only a class's own limit has.
func forAll(set func(*ibcm.MADLimit, string) error) func(*ibcm.MADLimit, string) error {
	return func(l *ibcm.MADLimit, text string) error {
		if l.From != nil {
			return errors.New("does not go with from")
		}
		return set(l, text)
	}
}

var limitFrom = key[ibcm.MADLimit]{name: "from", list: true, hosts: true,
	set: func(l *ibcm.MADLimit, text string) error { return addLimited(&l.From, text) }}

var madLimitKeys = []key[ibcm.MADLimit]{
	{name: "class", required: true, set: into(ParseLimitClass, func(l *ibcm.MADLimit) *ibcm.Class { return &l.Class })},
	limitFrom,
	{name: "limit", required: true, set: setRate},
	{name: "burst", set: withRate(func(l *ibcm.MADLimit, text string) error {
		burst, err := scan.Number(text, "a number of requests", 1, uapi.RateMax)
		l.Burst = uint32(burst)
		return err
	})},
	{name: "total", set: forAll(withRate(into(ParseRate, func(l *ibcm.MADLimit) *ibcm.Rate { return &l.Total })))},
	{name: "audit", set: into(parseBool, func(l *ibcm.MADLimit) *bool { return &l.Audit })},
	{name: "exempt", list: true, hosts: true, mayBeEmpty: true,
		set: forAll(func(l *ibcm.MADLimit, text string) error { return addLimited(&l.Exempt, text) })},
}

// ParseMADLimit reads the keys class, from, limit, burst, total, audit and exempt. Any error is a *KeyError.
func ParseMADLimit(values Values, known Names) (ibcm.MADLimit, error) {
	l, err := parseValues(madLimitKeys, values, known)
	l.Burst = cmp.Or(l.Burst, l.Limit.Count)
	return l, err
}

// ParseHostLimit reads the keys class, limit, burst and audit, for hosts that the caller has read by itself.
func ParseHostLimit(values Values) (ibcm.Ban, error) {
	l, err := parseInto(ibcm.MADLimit{From: []ibcm.Source{}}, madLimitKeys, values, nil)
	return ibcm.Ban{Class: l.Class, Limit: l.Limit, Burst: cmp.Or(l.Burst, l.Limit.Count), Audit: l.Audit}, err
}

// ParseLimitFrom reads just the key from.
func ParseLimitFrom(texts []string, known Names) ([]ibcm.Source, error) {
	l, err := parseValues([]key[ibcm.MADLimit]{limitFrom}, Values{"from": texts}, known)
	return l.From, err
}
