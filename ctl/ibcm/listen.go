// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"encoding/hex"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// MaxEntries is how many entries all listens together may expand to.
const MaxEntries = uapi.EntriesMax

// Listen is a named match with an action. An empty list, a nil Data and an
// empty Device each match every request.
type Listen struct {
	Name        string
	Service     Service
	From        []Source
	To          []netip.Prefix
	ClaimedFrom []netip.Prefix
	Data        *Data
	Device      Device
	Priority    int32
	Action      Action
	RejectData  []byte
	Limit       Rate
	Burst       uint32 // 0 means Limit.Count
	Audit       bool

	// The module fills these in.
	Hits  uint64
	Owner string // the kernel module that made it; empty for the administrator's

	// MoreServices and MoreDevices are matched as well as Service and Device.
	// The services lie above Service, and none overlaps another.
	MoreServices []Service
	MoreDevices  []Device
	// Sources whose addresses share this many bits share one allowance. With 0, each has its own.
	LimitPrefix4, LimitPrefix6 uint8
	// Incomplete means that the module's listen has settings which this client does not
	// know. Such a listen cannot be added or staged, as it would be a different rule.
	Incomplete bool
	Hidden     bool // it is Incomplete because it has Data or RejectData, and the caller is not the administrator

	MaxConnections uint32 // for each source; 0 is no limit
	ClaimedSame    bool   // beside ClaimedFrom, the packet's own source may be claimed

	Vias []Via
	// Outgoing is for the connections that this host asks for, and Verbs for the queue pairs that are connected without
	// the connection manager, whose Service is zero. From is the far host and To is this one's address for those too,
	// although the keys of an outgoing listen have them the other way round.
	Outgoing, Verbs bool
	Users           []Users // only for those two
}

// Scope says which connections a listen is for. Listens of different scopes never compete.
type Scope uint8

// The values of Scope.
const (
	ScopeIn Scope = iota
	ScopeOut
	ScopeVerbs
)

// Scope says which connections l is for.
func (l Listen) Scope() Scope {
	switch {
	case l.Verbs:
		return ScopeVerbs
	case l.Outgoing:
		return ScopeOut
	}
	return ScopeIn
}

// HostKeys names the keys that hold From and To.
func (l Listen) HostKeys() (far, own string) {
	if l.Outgoing {
		return "to", "from"
	}
	return "from", "to"
}

// Services returns Service and MoreServices.
func (l Listen) Services() []Service { return append([]Service{l.Service}, l.MoreServices...) }

// Devices returns Device and MoreDevices. For every device, that is one zero Device.
func (l Listen) Devices() []Device { return append([]Device{l.Device}, l.MoreDevices...) }

// Span returns the smallest range that holds all of l's services.
func (l Listen) Span() Service {
	span := l.Service
	for _, service := range l.MoreServices {
		span.Last = service.Last
	}
	return span
}

// ListenText is a listen in the syntax of the flags and the config file. An empty value is absent.
// Several services, or several devices, are joined by commas.
type ListenText struct {
	Name        string   `json:"name" toml:"name"`
	Direction   string   `json:"direction,omitempty" toml:"direction,omitempty"`
	Service     string   `json:"service" toml:"service"`
	From        []string `json:"from,omitempty" toml:"from,omitempty"`
	To          []string `json:"to,omitempty" toml:"to,omitempty"`
	ClaimedFrom []string `json:"claimed_from,omitempty" toml:"claimed-from,omitempty"`
	Data        []string `json:"data,omitempty" toml:"data,omitempty"`
	Via         []string `json:"via,omitempty" toml:"via,omitempty"`
	User        []string `json:"user,omitempty" toml:"user,omitempty"`
	Device      string   `json:"device,omitempty" toml:"device,omitempty"`
	Priority    int32    `json:"priority" toml:"priority,omitempty"`
	Action      string   `json:"action" toml:"action"`
	RejectData  string   `json:"reject_data,omitempty" toml:"reject-data,omitempty"`
	Limit       string   `json:"limit,omitempty" toml:"limit,omitempty"`
	Burst       uint32   `json:"burst,omitempty" toml:"burst,omitempty"`
	Audit       bool     `json:"audit" toml:"audit,omitempty"`

	LimitPrefix4 uint8 `json:"limit_prefix4,omitempty" toml:"limit-prefix4,omitempty"`
	LimitPrefix6 uint8 `json:"limit_prefix6,omitempty" toml:"limit-prefix6,omitempty"`

	MaxConnections uint32 `json:"max_connections,omitempty" toml:"max-connections,omitempty"`
}

// Groups returns the names of the groups in From.
func (l Listen) Groups() (names []string) {
	for _, source := range l.From {
		if source.Group != "" {
			names = append(names, source.Group)
		}
	}
	return names
}

// Claims returns the values of claimed-from. The zero prefix stands for "same", or alone for any claim.
func (l Listen) Claims() []netip.Prefix {
	if l.ClaimedSame {
		return append(slices.Clip(l.ClaimedFrom), netip.Prefix{})
	}
	return OrAny(l.ClaimedFrom)
}

// splitFirst sorts a list, and returns its first value and the others.
func splitFirst[T comparable](list []T, compare func(a, b T) int) (T, []T) {
	slices.SortFunc(list, compare)
	if list = slices.Compact(list); len(list) == 1 {
		return list[0], nil
	}
	return list[0], list[1:]
}

// SortLists gives equal listens equal lists.
func (l *Listen) SortLists() {
	if l.MoreServices != nil {
		l.Service, l.MoreServices = splitFirst(l.Services(), compareServices)
	}
	if l.MoreDevices != nil {
		l.Device, l.MoreDevices = splitFirst(l.Devices(), compareDevices)
	}
	slices.Sort(l.Vias)
	slices.SortFunc(l.Users, compareUsers)
	l.Vias, l.Users = slices.Compact(l.Vias), slices.Compact(l.Users)
	slices.SortFunc(l.To, netip.Prefix.Compare)
	slices.SortFunc(l.ClaimedFrom, netip.Prefix.Compare)
	l.From, l.To, l.ClaimedFrom = SortSources(l.From), slices.Compact(l.To), slices.Compact(l.ClaimedFrom)
}

// blocks counts the aligned blocks that make up a range.
func blocks(first, last uint64) (count int) {
	for {
		size := min(bits.TrailingZeros64(first), bits.Len64(last-first+1)-1)
		count++
		if size < 0 || first|(1<<size-1) == last {
			return count
		}
		first += 1 << size
	}
}

// OrAny returns list, or in place of an empty one, the zero value that stands for any.
func OrAny[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

// Entries counts what l takes of MaxEntries.
func (l Listen) Entries() int {
	services, sources, headers, users := 0, 0, 0, 0
	for _, u := range OrAny(l.Users) {
		users += blocks(uint64(u.First), uint64(u.Last))
	}
	for _, service := range l.Services() {
		services += blocks(uint64(service.First), uint64(service.Last))
	}
	for _, source := range OrAny(l.From) {
		if source.FirstAddress.IsValid() {
			sources += len(source.Prefixes())
		} else {
			sources += blocks(uint64(source.FirstLID), uint64(source.LastLID))
		}
	}
	for _, to := range OrAny(l.To) {
		for _, claimed := range l.Claims() {
			if _, err := l.Data.WithHeader(claimed, to); err == nil {
				headers++
			}
		}
	}
	return services * sources * headers * users * max(len(l.Vias), 1) * (len(l.MoreDevices) + 1)
}

func formatAll[T, V any](list []T, format func(T) V) (texts []V) {
	for _, item := range list {
		texts = append(texts, format(item))
	}
	return texts
}

// Text returns l's settings as text. Listens that ParseListen or the module gave are equal if their texts are.
func (l Listen) Text() ListenText {
	text := ListenText{
		Name:        l.Name,
		Service:     strings.Join(formatAll(l.Services(), Service.String), ","),
		From:        formatAll(l.From, Source.String),
		To:          formatAll(l.To, FormatPrefix),
		ClaimedFrom: formatAll(l.ClaimedFrom, FormatPrefix),
		Data:        l.Data.Strings(),
		Via:         formatAll(l.Vias, Via.String),
		User:        formatAll(l.Users, Users.String),
		Device:      strings.Join(formatAll(l.Devices(), Device.String), ","),
		Priority:    l.Priority,
		Action:      l.Action.Format(l.Span()),
		RejectData:  hex.EncodeToString(l.RejectData),
		Limit:       l.Limit.String(),
		Audit:       l.Audit,

		LimitPrefix4: l.LimitPrefix4,
		LimitPrefix6: l.LimitPrefix6,

		MaxConnections: l.MaxConnections,
	}
	if l.ClaimedSame {
		text.ClaimedFrom = append(text.ClaimedFrom, Same)
	}
	if l.Verbs {
		text.Service = KindVerbs.String()
	}
	if l.Outgoing {
		text.Direction, text.From, text.To = "out", text.To, text.From
	}
	if l.Burst != l.Limit.Count {
		text.Burst = l.Burst
	}
	return text
}

// pairs writes KEY=VALUE for each value that is not empty. Keys and values alternate.
func pairs(items ...string) string {
	var words []string
	for item := range slices.Chunk(items, 2) {
		if item[1] != "" {
			words = append(words, item[0]+"="+item[1])
		}
	}
	return strings.Join(words, " ")
}

func unlessZero[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// Match writes the keys, other than the service, that decide whether and when t wins.
func (t ListenText) Match() string {
	return pairs("direction", t.Direction, "from", strings.Join(t.From, ","), "to", strings.Join(t.To, ","),
		"claimed-from", strings.Join(t.ClaimedFrom, ","), "data", strings.Join(t.Data, ","),
		"via", strings.Join(t.Via, ","), "user", strings.Join(t.User, ","), "device", t.Device, "priority",
		unlessZero(t.Priority))
}

// Effect writes the action with its options.
func (t ListenText) Effect() string {
	return strings.TrimSpace(t.Action + " " + pairs("reject-data", t.RejectData, "limit", t.Limit,
		"burst", unlessZero(t.Burst), "limit-prefix4", unlessZero(t.LimitPrefix4), "limit-prefix6",
		unlessZero(t.LimitPrefix6),
		"max-connections", unlessZero(t.MaxConnections), "audit", unlessZero(t.Audit)))
}

// String writes every key but the name.
func (t ListenText) String() string {
	return strings.TrimSpace("service="+t.Service+" "+t.Match()) + " action=" + t.Effect()
}

// Refuses reports whether l's action is reject or drop. An audit listen only rehearses it.
func (l Listen) Refuses() bool { return l.Action.Verdict == Reject || l.Action.Verdict == Drop }

// Same is the value of claimed-from that stands for the packet's source.
const Same = "same"
