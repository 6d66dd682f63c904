// SPDX-License-Identifier: GPL-2.0

package config

import (
	"cmp"
	"io"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"ibcm/ctl/ibcm"
)

// Document is a configuration as text, for TOML or JSON.
type Document struct {
	Version  int               `toml:"version" json:"version"`
	DEVX     string            `toml:"devx,omitempty" json:"devx,omitempty"`
	Groups   []GroupText       `toml:"group,omitempty" json:"group,omitempty"`
	Listens  []ibcm.ListenText `toml:"listen,omitempty" json:"listen"`
	Dedups   []DedupText       `toml:"dedup,omitempty" json:"dedup"`
	Policies []PolicyText      `toml:"sa-policy,omitempty" json:"sa_policy"`
	Limits   []LimitText       `toml:"mad-limit,omitempty" json:"mad_limit,omitempty"`
}

// GroupText is a [[group]] table.
type GroupText struct {
	Name    string   `toml:"name" json:"name"`
	Members []string `toml:"members,multiline" json:"members"`
}

// ExportGroup turns one group into text.
func ExportGroup(g ibcm.Group) GroupText {
	text := GroupText{g.Name, make([]string, len(g.Members))}
	for i, member := range g.Members {
		text.Members[i] = member.String()
	}
	return text
}

// DedupText is a [[dedup]] table.
type DedupText struct {
	Class string `toml:"class" json:"class"`
	Hold  string `toml:"hold" json:"hold"`
}

// LimitText is a [[mad-limit]] table.
type LimitText struct {
	Class  string   `toml:"class" json:"class"`
	Limit  string   `toml:"limit" json:"limit"`
	From   []string `toml:"from,omitempty" json:"from,omitempty"`
	Burst  uint32   `toml:"burst,omitempty" json:"burst"`
	Total  string   `toml:"total,omitempty" json:"total,omitempty"`
	Audit  bool     `toml:"audit,omitempty" json:"audit"`
	Exempt []string `toml:"exempt,omitempty" json:"exempt,omitempty"`
}

// ExportLimit turns one limit into text.
func ExportLimit(l ibcm.MADLimit) LimitText {
	return LimitText{l.Class.String(), l.Rate(), ExportGroup(ibcm.Group{Members: l.From}).Members,
		cmp.Or(l.Burst, l.Limit.Count), l.Total.String(), l.Audit,
		ExportGroup(ibcm.Group{Members: l.Exempt}).Members}
}

// PolicyText is an [[sa-policy]] table.
type PolicyText struct {
	Device  string `toml:"device,omitempty" json:"device,omitempty"`
	Feature string `toml:"feature" json:"feature"`
	Policy  string `toml:"policy" json:"policy"`
}

// Export turns a configuration into text.
func Export(c ibcm.Config) Document {
	doc := Document{Version: Version, Listens: make([]ibcm.ListenText, 0, len(c.Listens)), Dedups: []DedupText{},
		Policies: []PolicyText{}}
	if c.DEVX != ibcm.DEVXAuto {
		doc.DEVX = c.DEVX.String()
	}
	for _, g := range c.Groups {
		doc.Groups = append(doc.Groups, ExportGroup(g))
	}
	for _, l := range c.Listens {
		doc.Listens = append(doc.Listens, l.Text())
	}
	for _, d := range c.Dedups {
		doc.Dedups = append(doc.Dedups, DedupText{d.Class.String(), d.Hold.String()})
	}
	for _, r := range c.Policies {
		doc.Policies = append(doc.Policies, PolicyText{r.Device.String(), r.Feature.String(), r.Policy.String()})
	}
	for _, l := range c.Limits {
		doc.Limits = append(doc.Limits, ExportLimit(l))
	}
	return doc
}

// Write is Export and WriteTOML, for a configuration that is too large to be held as text.
func Write(w io.Writer, c ibcm.Config) error {
	const listensAtOnce = 4096
	listens := c.Listens
	c.Listens = nil
	err := Export(c).WriteTOML(w)
	for some := range slices.Chunk(listens, listensAtOnce) {
		err = cmp.Or(err,
			toml.NewEncoder(w).Encode(map[string]any{"listen": Export(ibcm.Config{Listens: some}).Listens}))
	}
	return err
}

// WriteTOML writes a file that Load reads back as the same configuration.
func (d Document) WriteTOML(w io.Writer) error {
	return toml.NewEncoder(w).Encode(d)
}
