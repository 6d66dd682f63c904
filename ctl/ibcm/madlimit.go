// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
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
