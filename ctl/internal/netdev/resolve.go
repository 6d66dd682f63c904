// SPDX-License-Identifier: GPL-2.0

package netdev

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/syntax"
)

// Known has the places of interfaces, by their names.
type Known map[string][]Place

// Resolver finds each interface once.
type Resolver struct {
	Host       host.Host
	Remembered Known // stands in for the interfaces that are absent, as early in a boot
	Found      Known // all that it has been asked about
}

// Places reads one value of via.
func (r *Resolver) Places(text string) (places []Place, err error) {
	name := strings.TrimSpace(text)
	if !ibcm.IsInterface(name) {
		via, err := ibcm.ParseVia(text)
		return []Place{{Via: via}}, err
	}
	if places = r.Found[name]; places != nil {
		return places, nil
	}
	if places, err = Find(r.Host, name); errors.Is(err, ErrAbsent) && r.Remembered[name] != nil {
		places, err = r.Remembered[name], nil
	}
	if r.Found == nil {
		r.Found = Known{}
	}
	if err == nil {
		r.Found[name] = places
	}
	return places, err
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// Rewrite puts vias and devices in place of the interfaces among a listen's values. A listen matches each of its vias
// on each of its devices, so that must be just what the values say. Any error is a *KeyError.
func (r *Resolver) Rewrite(values syntax.Values) error {
	var all []Place
	for i, list := range values["via"] {
		for text := range syntax.SplitList(list) {
			places, err := r.Places(text)
			if err != nil {
				return &syntax.KeyError{Key: "via", Index: i, Err: err}
			}
			all = append(all, places...)
		}
	}
	devices := distinct(lists.Map(all, func(p Place) string { return p.Device.String() }))
	if len(devices) == 0 || slices.Equal(devices, []string{""}) {
		return nil
	}
	vias := distinct(lists.Map(all, func(p Place) string { return p.Via.String() }))
	if devices[0] == "" || len(lists.Set(all, func(p Place) Place { return p })) != len(vias)*len(devices) {
		return &syntax.KeyError{Key: "via", Index: -1,
			Err: errors.New("these are not all on the same ports; write a listen for each")}
	}
	if values["device"] != nil {
		return &syntax.KeyError{Key: "device",
			Err: fmt.Errorf("the interface in via has chosen %s already; leave device out", devices[0])}
	}
	values["via"], values["device"] = vias, devices
	return nil
}
