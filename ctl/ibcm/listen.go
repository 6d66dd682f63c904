// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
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
}

// Services returns Service and MoreServices.
func (l Listen) Services() []Service { return append([]Service{l.Service}, l.MoreServices...) }

// Devices returns Device and MoreDevices. For every device, that is one zero Device.
func (l Listen) Devices() []Device { return append([]Device{l.Device}, l.MoreDevices...) }

// span returns the smallest range that holds all of l's services.
func (l Listen) span() Service {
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
	Service     string   `json:"service" toml:"service"`
	From        []string `json:"from,omitempty" toml:"from,omitempty"`
	To          []string `json:"to,omitempty" toml:"to,omitempty"`
	ClaimedFrom []string `json:"claimed_from,omitempty" toml:"claimed-from,omitempty"`
	Data        []string `json:"data,omitempty" toml:"data,omitempty"`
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
	services, err := ParseServices(text)
	if err != nil {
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
	return err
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
	size := func() int { return len(l.From) + len(l.To) + len(l.ClaimedFrom) }
	if size() <= most {
		return nil
	}
	if l.sortLists(); size() > uapi.ValuesMax {
		return fmt.Errorf("a listen has at most %d addresses; put the hosts into a group", uapi.ValuesMax)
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
	{name: "service", required: true, joined: true, set: (*Listen).setServices},
	{name: "from", list: true, set: (*Listen).addFrom},
	{name: "to", list: true, set: func(l *Listen, text string) error { return l.addPrefixes(&l.To, text) }},
	{name: "claimed-from", list: true, set: (*Listen).addClaimedFrom},
	{name: "data", list: true, set: (*Listen).setData},
	{name: "device", joined: true, set: (*Listen).setDevices},
	{name: "priority", set: into(parsePriority, func(l *Listen) *int32 { return &l.Priority })},
	{name: "action", required: true, set: (*Listen).setAction},
	{name: "reject-data", set: (*Listen).setRejectData},
	{name: "limit", set: into(ParseRate, func(l *Listen) *Rate { return &l.Limit })},
	{name: "burst", set: (*Listen).setBurst},
	{name: "limit-prefix4", set: func(l *Listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix4, text, 32) }},
	{name: "limit-prefix6", set: func(l *Listen, text string) error { return l.setLimitPrefix(&l.LimitPrefix6, text, 128) }},
	{name: "max-connections", set: (*Listen).setMaxConnections},
	{name: "audit", set: into(parseBool, func(l *Listen) *bool { return &l.Audit })},
}

// ParseListen makes a listen from the values of its keys. Any error is a *KeyError.
func ParseListen(values Values) (Listen, error) {
	l, err := parseValues(listenKeys, values)
	if err != nil {
		return l, err
	}
	l.sortLists()
	if err := l.checkSize(uapi.ValuesMax); err != nil {
		return l, &KeyError{Key: "from", Err: err}
	}
	if len(l.Groups()) > uapi.ListMax {
		return l, &KeyError{Key: "from", Err: fmt.Errorf("has at most %d groups", uapi.ListMax)}
	}
	if len(l.To)+len(l.ClaimedFrom) > 0 && l.Entries() == 0 {
		return l, &KeyError{Key: "to", Err: errContradiction}
	}
	return l, nil
}

// sortLists gives equal listens equal lists.
func (l *Listen) sortLists() {
	if l.MoreDevices != nil {
		l.Device, l.MoreDevices = splitFirst(l.Devices(), compareDevices)
	}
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
	services, sources, headers := 0, 0, 0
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
	return services * sources * headers * (len(l.MoreDevices) + 1)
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
		To:          formatAll(l.To, formatPrefix),
		ClaimedFrom: formatAll(l.ClaimedFrom, formatPrefix),
		Data:        l.Data.Strings(),
		Device:      strings.Join(formatAll(l.Devices(), Device.String), ","),
		Priority:    l.Priority,
		Action:      l.Action.Format(l.span()),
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
	return pairs("from", strings.Join(t.From, ","), "to", strings.Join(t.To, ","),
		"claimed-from", strings.Join(t.ClaimedFrom, ","), "data", strings.Join(t.Data, ","),
		"device", t.Device, "priority", unlessZero(t.Priority))
}

// Effect writes the action with its options.
func (t ListenText) Effect() string {
	return strings.TrimSpace(t.Action + " " + pairs("reject-data", t.RejectData, "limit", t.Limit,
		"burst", unlessZero(t.Burst), "limit-prefix4", unlessZero(t.LimitPrefix4), "limit-prefix6", unlessZero(t.LimitPrefix6),
		"max-connections", unlessZero(t.MaxConnections), "audit", unlessZero(t.Audit)))
}

// String writes every key but the name.
func (t ListenText) String() string {
	return strings.TrimSpace("service="+t.Service+" "+t.Match()) + " action=" + t.Effect()
}
