// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

const (
	// MaxMembers is how many members all groups together may have.
	MaxMembers = uapi.MembersMax
	// MaxGroups is how many groups there may be.
	MaxGroups = uapi.GroupsMax

	membersAtOnce = 1400 // fill most of an attribute
)

// Group is a named set of hosts, for the From of any number of listens.
type Group struct {
	Name    string // letter case is kept, but makes no difference
	Members []Source
	Count   int // of its members; the module fills it in
}

// SortSources puts hosts into order, and drops those that are there twice.
func SortSources(hosts []Source) []Source {
	slices.SortFunc(hosts, Source.Compare)
	return slices.CompactFunc(hosts, func(a, b Source) bool { return a.Compare(b) == 0 })
}

// groupPart is one message about a group. A large one takes several.
type groupPart struct {
	Group
	WithMembers bool
}

// parts returns g cut into requests. There is at least one.
func (g Group) parts() []groupPart { return g.partsOf(membersAtOnce) }

func (g Group) partsOf(size int) (parts []groupPart) {
	for start := 0; start == 0 || start < len(g.Members); start += size {
		parts = append(parts,
			groupPart{Group: Group{Name: g.Name, Members: g.Members[start:min(start+size, len(g.Members))]}})
	}
	return parts
}

func (c *Client) changeGroup(cmd uint8, g Group) error { return c.do(cmd, groupPart{Group: g}.encode) }

// AddToGroup adds members to a group, and makes the group if there is none.
// They are added together or not at all.
func (c *Client) AddToGroup(name string, members ...Source) error {
	return c.changeGroup(uapi.CmdGroupAdd, Group{Name: name, Members: members})
}

// RemoveFromGroup removes members, in the same way. Each must be in the group just as it is given.
func (c *Client) RemoveFromGroup(name string, members ...Source) error {
	if len(members) == 0 {
		return nil // to the module, a request without members deletes the group
	}
	return c.changeGroup(uapi.CmdGroupDel, Group{Name: name, Members: members})
}

// GroupHas returns those of the hosts that are members of a group just as they are given, sorted. Its time does not
// grow with the group.
func (c *Client) GroupHas(name string, hosts ...Source) (members []Source, err error) {
	for _, part := range (Group{Name: name, Members: hosts}).partsOf(uapi.MembersAskedMax) {
		found, err := askOne(c, uapi.CmdGroupHas, part.encode, wholeGroupPart)
		if err != nil {
			return nil, err
		}
		members = append(members, found.Members...)
	}
	return SortSources(members), nil
}

// DeleteGroup deletes a group that no listen or limit uses.
func (c *Client) DeleteGroup(name string) error {
	return c.do(uapi.CmdGroupDel, groupPart{Group: Group{Name: name}}.encode)
}

// joinParts puts groups together from the messages of a dump, and sorts them by name.
func joinParts(parts []groupPart) (groups []Group) {
	slices.SortStableFunc(parts, func(a, b groupPart) int { return cmp.Compare(a.Name, b.Name) })
	for _, part := range parts {
		if len(groups) == 0 || groups[len(groups)-1].Name != part.Name {
			groups = append(groups, Group{Name: part.Name})
		}
		g := &groups[len(groups)-1]
		g.Count, g.Members = max(g.Count, part.Count), append(g.Members, part.Members...)
	}
	for i := range groups {
		groups[i].Members = SortSources(groups[i].Members)
	}
	return groups
}

func (c *Client) dumpGroups(name string, withMembers bool) ([]Group, error) {
	parts, err := ask(c, uapi.CmdGroupGet, netlink.Dump, groupPart{Group{Name: name}, withMembers}.encode,
		wholeGroupPart)
	return joinParts(parts), err
}

// Groups lists the group of this name, or with "" all, by name. Unless withMembers is set, only Count tells of their
// members.
func (c *Client) Groups(name string, withMembers bool) (groups []Group, err error) {
	_, err = c.consistently(readTries, func(s Status) uint32 { return uint32(s.Generation) }, func() (err error) {
		groups, err = c.dumpGroups(name, withMembers)
		return err
	})
	if errors.Is(err, ErrChanging) {
		if config, _, copyErr := c.configAtOnce(); copyErr == nil {
			return slices.DeleteFunc(config.Groups,
				func(g Group) bool { return name != "" && !strings.EqualFold(g.Name, name) }), nil
		}
	}
	return groups, err
}
