// SPDX-License-Identifier: GPL-2.0

package config

import (
	"io"

	"github.com/pelletier/go-toml/v2"

	"ibcm/ctl/ibcm"
)

// Document is a configuration as text, for TOML or JSON.
type Document struct {
	Version  int               `toml:"version" json:"version"`
	Listens  []ibcm.ListenText `toml:"listen,omitempty" json:"listen"`
	Dedups   []DedupText       `toml:"dedup,omitempty" json:"dedup"`
	Policies []PolicyText      `toml:"sa-policy,omitempty" json:"sa_policy"`
}

// DedupText is a [[dedup]] table.
type DedupText struct {
	Class string `toml:"class" json:"class"`
	Hold  string `toml:"hold" json:"hold"`
}

// PolicyText is an [[sa-policy]] table.
type PolicyText struct {
	Device  string `toml:"device,omitempty" json:"device,omitempty"`
	Feature string `toml:"feature" json:"feature"`
	Policy  string `toml:"policy" json:"policy"`
}

// Export turns a configuration into text.
func Export(c ibcm.Config) Document {
	doc := Document{Version, make([]ibcm.ListenText, 0, len(c.Listens)), []DedupText{}, []PolicyText{}}
	for _, l := range c.Listens {
		doc.Listens = append(doc.Listens, l.Text())
	}
	for _, d := range c.Dedups {
		doc.Dedups = append(doc.Dedups, DedupText{d.Class.String(), d.Hold.String()})
	}
	for _, r := range c.Policies {
		doc.Policies = append(doc.Policies, PolicyText{r.Device.String(), r.Feature.String(), r.Policy.String()})
	}
	return doc
}

// WriteTOML writes a file that Load reads back as the same configuration.
func (d Document) WriteTOML(w io.Writer) error { return toml.NewEncoder(w).Encode(d) }
