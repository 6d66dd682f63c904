// SPDX-License-Identifier: GPL-2.0

package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/memo"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/uapi"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

// place is a line of a file.
type place struct {
	path string
	line int
}

func (p place) errorOf(err error) *Error { return &Error{p.path, p.line, err} }

// from names p for a message about a line of the file path.
func (p place) from(path string) string {
	if p.path == path {
		return "line " + strconv.Itoa(p.line)
	}
	return fmt.Sprintf("%s:%d", p.path, p.line)
}

// File is a checked configuration that knows where it came from.
type File struct {
	ibcm.Config
	Path        string
	Blank       bool         // it has no text at all, as after a failed export
	ListenCount int          // which is more than len(Listens) only with Options.ListensKept
	NoFolder    error        // of an include whose pattern is in a folder that does not exist
	Interfaces  netdev.Known // that its vias name
	Sources     memo.Stamps  // of the files that it was read from

	places, groupPlaces, policyPlaces, limitPlaces []place // of each listen, group, SA policy and limit
	valueWarnings                                  []error
	names                                          *names.Table
	warningsLeftOut                                int
}

// Locate adds the file and line to an error from staging f, if it is about one listen.
func (f *File) Locate(err error) error {
	var about *ibcm.ListenError
	if errors.As(err, &about) && about.Index < len(f.places) {
		return f.places[about.Index].errorOf(err)
	}
	return err
}

type matchKey [16]byte

// twoFaced is a listen that an earlier release has read differently, as that release read it.
type twoFaced struct {
	former ibcm.Listen
	match  matchKey // of that
}

// builder turns tables into a File, and refuses what the module would.
type builder struct {
	Options
	file        *File
	adders      map[string]func(*table) error
	listenNames []string       // of each listen
	byName      map[string]int // the index of each listen, by name and by match
	byMatch     map[matchKey]int
	twoFaced    map[int]*twoFaced
	groups      map[string]int   // the index of each group, by its name in lower case
	used        map[string]use   // where each of those names is first used
	scopes      map[string]place // of each dedup class and each policy's scope
	resolver    netdev.Resolver
	reading     []opened
	size, files int
	entries     int
	members     int
}

// warningsMost keeps one mistake in a generated file from taking all memory.
const warningsMost = 10_000

func newBuilder(path string, o Options) *builder {
	b := &builder{Options: o, file: &File{Path: path, Blank: true, Sources: memo.Stamps{}}, byName: map[string]int{},
		byMatch:  map[matchKey]int{},
		twoFaced: map[int]*twoFaced{}, groups: map[string]int{}, used: map[string]use{}, scopes: map[string]place{}}
	b.Names = cmp.Or(o.Names, names.In(names.DefaultDir))
	b.file.names = b.Names
	b.file.Sources.Watch(append(b.Names.Patterns(), "/etc/passwd")...)
	b.resolver = netdev.Resolver{Host: host.This(), Remembered: o.Interfaces}
	b.adders = map[string]func(*table) error{"": b.addTop, "listen": b.addListen, "group": b.addGroup,
		"dedup": b.addDedup, "sa-policy": b.addPolicy,
		"mad-limit": b.addLimit}
	return b
}

// finish follows the reading of all files, whose result is err.
func (b *builder) finish(err error) (*File, error) {
	if err == nil {
		err = b.resolveGroups()
	}
	if err != nil {
		return nil, err
	}
	if f := b.file; f.warningsLeftOut > 0 {
		f.valueWarnings = append(f.valueWarnings, fmt.Errorf("%s: and %d more", f.Path, f.warningsLeftOut))
	}
	b.file.Interfaces = b.resolver.Found
	return b.file, nil
}

func (b *builder) knows(kind string) bool { return kind != "" && b.adders[kind] != nil }

func (b *builder) add(t *table) error {
	for _, key := range []string{"include", "devx"} {
		if _, misplaced := t.values[key]; misplaced && t.kind != "" {
			return t.locate(&syntax.KeyError{Key: key, Index: -1,
				Err: errors.New("must stand at the top, before the first [[table]]")})
		}
	}
	err := b.adders[t.kind](t)
	if err == nil || errors.As(err, new(*Error)) {
		return err
	}
	return t.locate(err)
}

// placeOf returns the place of the value that err is about, or else the table's own.
func (t *table) placeOf(err error) place {
	var bad *syntax.KeyError
	if errors.As(err, &bad) {
		if lines := t.lines[bad.Key]; lines != nil {
			return place{t.path, lines[min(bad.Index+1, len(lines)-1)]}
		}
	}
	return place{t.path, t.line}
}

func (t *table) locate(err error) error { return t.placeOf(err).errorOf(err) }

func (b *builder) warn(at place, warning error) {
	if f := b.file; len(f.valueWarnings) < warningsMost {
		f.valueWarnings = append(f.valueWarnings, at.errorOf(warning))
	} else {
		f.warningsLeftOut++
	}
}

func (b *builder) addTop(t *table) error {
	first := ""
	for name := range t.values {
		if name != "version" && name != "include" && name != "devx" &&
			(first == "" || t.lines[name][0] < t.lines[first][0]) {
			first = name
		}
	}
	if version, ok := t.values["version"]; ok && (len(version) != 1 || version[0] != strconv.Itoa(Version)) {
		return &syntax.KeyError{Key: "version",
			Err: fmt.Errorf("this ibcmctl reads format %d only; is it out of date?", Version)}
	}
	if first != "" {
		return &syntax.KeyError{Key: first,
			Err: errors.New("unknown key; only version, include and devx stand before the first [[table]]")}
	}
	if err := b.setDEVX(t); err != nil {
		return err
	}
	return b.include(t)
}

func (b *builder) setDEVX(t *table) (err error) {
	texts, isSet := t.values["devx"]
	if !isSet {
		return nil
	}
	if b.file.DEVX, err = syntax.ParseDEVX(strings.Join(texts, ",")); err != nil {
		return &syntax.KeyError{Key: "devx", Index: -1, Err: err}
	}
	t.line = t.lines["devx"][0]
	return b.claim("devx", t)
}

// keep adds a listen to the File, or past Options.ListensKept only warns of it.
func (b *builder) keep(listen ibcm.Listen) {
	const many = 1 << 17
	f := b.file
	f.Listens = append(f.Listens, listen)
	if f.ListenCount++; b.ListensKept != 0 && f.ListenCount > b.ListensKept {
		for i, l := range f.Listens {
			for _, warning := range warn.On(l, b.Ports) {
				if b.Ports != nil {
					b.warn(f.places[f.ListenCount-len(f.Listens)+i], aboutListen(l, warning))
				}
			}
		}
		f.Listens = nil
	} else if len(f.Listens) == many {
		// Growing step by step would need the memory twice. Room that is never used takes none.
		f.Listens = slices.Grow(f.Listens, ibcm.MaxEntries+1-many)
	}
}

func (b *builder) addListen(t *table) error {
	if err := b.resolver.Rewrite(t.values); err != nil {
		return err
	}
	listen, err := syntax.ParseListen(t.values, b.Names.Lookup)
	if err != nil {
		return err
	}
	f := b.file
	if i, taken := b.byName[listen.Name]; taken {
		return &syntax.KeyError{Key: "name", Err: fmt.Errorf("duplicate: %s is also the name of the listen at %s",
			listen.Name, f.places[i].from(t.path))}
	}
	index := f.ListenCount
	b.byName[listen.Name], b.listenNames, f.places = index, append(b.listenNames, listen.Name),
		append(f.places, t.placeOf(nil))
	b.keep(listen)
	if former, differs := b.formerReading(t, listen); differs {
		b.twoFaced[index] = &twoFaced{former, matchOf(former)}
	}
	if err := b.claimMatch(index, matchOf(listen)); err != nil {
		return err
	}
	if b.entries += listen.Entries(); b.entries > ibcm.MaxEntries {
		return fmt.Errorf("with %s the listens have more than %d entries", listen.Name, ibcm.MaxEntries)
	}
	far, _ := listen.HostKeys()
	b.useGroups(t, far, listen.Groups())
	for _, warning := range append(warn.Text(t.values), warn.Anywhere(listen)...) {
		b.warn(t.placeOf(warning), aboutListen(listen, warning))
	}
	return nil
}

func aboutListen(l ibcm.Listen, err error) error { return fmt.Errorf("listen %s: %w", l.Name, err) }

// plainDevice reads a table's device as format 1 may mean it: as one name, whatever it looks like.
func plainDevice(t *table) (ibcm.Device, bool) {
	if texts := t.values["device"]; len(texts) == 1 {
		device, err := ibcm.ParseDeviceName(texts[0])
		return device, err == nil
	}
	return ibcm.Device{}, false
}

var (
	wordRDS    = regexp.MustCompile(`(?i)\brds\b`)
	eightBytes = regexp.MustCompile(`(?i)(^|[\s,;])((?:[0-9a-f]{2}:){7}[0-9a-f]{2})\b`)
)

// formerReading gives what the table of listen meant when rds was one port, a GUID with colons
// was an IPv6 address, and a device was a plain name.
func (b *builder) formerReading(t *table, listen ibcm.Listen) (former ibcm.Listen, differs bool) {
	former = listen
	far, _ := listen.HostKeys()
	if slices.ContainsFunc(t.values["service"], wordRDS.MatchString) ||
		slices.ContainsFunc(listen.From, ibcm.Source.NamesPort) {
		values := maps.Clone(t.values)
		values["service"] = lists.Map(values["service"],
			func(text string) string { return wordRDS.ReplaceAllString(text, "tcp:18634") })
		if values[far] != nil {
			values[far] = lists.Map(values[far],
				func(text string) string { return eightBytes.ReplaceAllString(text, "${1}gid:$2") })
		}
		if parsed, err := syntax.ParseListen(values, b.Names.Lookup); err == nil {
			former, differs = parsed, matchOf(parsed) != matchOf(listen)
		}
	}
	if plain, ok := plainDevice(t); ok && (plain != listen.Device || listen.MoreDevices != nil) {
		former.Device, former.MoreDevices, differs = plain, nil, true
	}
	return former, differs
}

func matchOf(listen ibcm.Listen) matchKey {
	scope := listen.Scope()
	listen.Outgoing = false // so that From stays From
	text := listen.Text()
	for i, from := range text.From {
		text.From[i] = strings.ToLower(from)
	}
	sum := sha256.Sum256([]byte(strconv.Itoa(int(scope)) + text.Service + " " + text.Match()))
	return matchKey(sum[:])
}

// claimMatch refuses a listen that has the match and priority of another.
//
// In format 1, "mlx5_2/1" can be a plain name, and so differ from "mlx5_2:1". A valid file
// can hold both. That file must load. One of the two then keeps its old
// meaning, which adds nothing to the other. The same goes for the rest of formerReading.
func (b *builder) claimMatch(index int, match matchKey) error {
	f := b.file
	other, taken := b.byMatch[match]
	if !taken {
		b.byMatch[match] = index
		return nil
	}
	for _, pair := range [][2]int{{index, other}, {other, index}} {
		yields, stays := pair[0], pair[1]
		if faces := b.twoFaced[yields]; faces != nil {
			delete(b.twoFaced, yields)
			if f.Listens != nil {
				f.Listens[yields] = faces.former
			}
			b.byMatch[match] = stays
			b.warn(f.places[yields],
				fmt.Errorf("listen %s has no effect: it has the same match and priority as %s at %s",
					b.listenNames[yields], b.listenNames[stays], f.places[stays].from(f.places[yields].path)))
			return b.claimMatch(yields, faces.match)
		}
	}
	return fmt.Errorf("%s conflicts with %s at %s, which has the same match and priority",
		b.listenNames[index], b.listenNames[other], f.places[other].from(f.places[index].path))
}

func (b *builder) claim(scope string, t *table) error {
	if at, taken := b.scopes[scope]; taken {
		return fmt.Errorf("duplicate: %s is also set at %s", scope, at.from(t.path))
	}
	b.scopes[scope] = t.placeOf(nil)
	return nil
}

func (b *builder) addDedup(t *table) error {
	dedup, err := syntax.ParseDedup(t.values)
	if err != nil {
		return err
	}
	if err := dedup.Class.CheckDedup(); err != nil {
		return &syntax.KeyError{Key: "class", Err: err}
	}
	b.file.Dedups = append(b.file.Dedups, dedup)
	return b.claim("dedup "+dedup.Class.String(), t)
}

func (b *builder) addLimit(t *table) error {
	limit, err := syntax.ParseMADLimit(t.values, b.Names.Lookup)
	if err != nil {
		return err
	}
	f := b.file
	f.Limits, f.limitPlaces = append(f.Limits, limit), append(f.limitPlaces, t.placeOf(nil))
	key, _ := limit.Hosts()
	b.useGroups(t, key, limit.Groups())
	for _, warning := range warn.Limit(limit, nil, b.Names) {
		b.warn(t.placeOf(nil), warning)
	}
	return b.claim("mad-limit "+limit.Name(), t)
}

func (b *builder) addPolicy(t *table) error {
	rules, err := syntax.ParsePolicyRules(t.values)
	if err != nil {
		return err
	}
	// A duplicate is an error only if it is spelled the same way: see claimMatch.
	if plain, ok := plainDevice(t); ok || t.values["device"] == nil {
		if err := b.claim("sa-policy "+policyName(ibcm.PolicyRule{Device: plain, Feature: rules[0].Feature}),
			t); err != nil {
			return err
		}
	}
	f := b.file
	for _, rule := range rules {
		i := slices.IndexFunc(f.Policies,
			func(r ibcm.PolicyRule) bool { return r.Device == rule.Device && r.Feature == rule.Feature })
		if i < 0 {
			f.Policies, f.policyPlaces = append(f.Policies, rule), append(f.policyPlaces, t.placeOf(nil))
			continue
		}
		// The rule that names just this device is the one that has always applied.
		if plain, _ := plainDevice(t); plain == rule.Device {
			f.Policies[i] = rule
		}
		b.warn(t.placeOf(nil), fmt.Errorf("sa-policy %s is also set at %s; it is %s", policyName(rule),
			f.policyPlaces[i].from(t.path), f.Policies[i].Policy))
	}
	if len(f.Policies) > uapi.PoliciesMax {
		return fmt.Errorf("there are at most %d SA policies", uapi.PoliciesMax)
	}
	return nil
}
