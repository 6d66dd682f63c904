// SPDX-License-Identifier: GPL-2.0

// Specgen writes the uapi header, the kernel's policies, and the Go constants and
// codec from the netlink spec. Run it in the top folder, through "make generate".
package main

import (
	"cmp"
	"log"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	specPath = "docs/netlink/ibcm.yaml"
	banner   = "Code generated from " + specPath + ". DO NOT EDIT."
)

type spec struct {
	Name        string
	Definitions []definition
	Sets        []set `yaml:"attribute-sets"`
	Operations  struct{ List []operation }
}

type definition struct {
	Type, Name string
	Value      int
	Entries    entries
}

// entries has the names of an enum at their numbers. A number that is no longer used has an empty name.
type entries []string

// UnmarshalYAML reads a list of names, in which {name: NAME, value: NUMBER} skips to that number.
func (e *entries) UnmarshalYAML(list *yaml.Node) error {
	for _, item := range list.Content {
		entry := struct {
			Name  string
			Value int
		}{Name: item.Value}
		if item.Kind == yaml.MappingNode {
			if err := item.Decode(&entry); err != nil {
				return err
			}
		}
		*e = append(*e, make([]string, max(entry.Value-len(*e), 0))...)
		*e = append(*e, entry.Name)
	}
	return nil
}

// used gives the numbers that have names.
func (e entries) used(yield func(int, string) bool) {
	for number, name := range e {
		if name != "" && !yield(number, name) {
			return
		}
	}
}

type set struct {
	Name       string
	Attributes []attribute
}

type attribute struct {
	Name, Type, Enum string
	Nested           string `yaml:"nested-attributes"`
	Multi            bool   `yaml:"multi-attr"`
	Checks           struct {
		ExactLen int `yaml:"exact-len"`
	}
}

type operation struct {
	Name     string
	Set      string `yaml:"attribute-set"`
	Flags    []string
	Do, Dump *mode
}

type mode struct {
	Pre, Post      string
	Request, Reply struct{ Attributes []string }
}

func (s spec) set(name string) set {
	return s.Sets[slices.IndexFunc(s.Sets, func(t set) bool { return t.Name == name })]
}

// accepted returns the attributes that an operation's request may hold.
func (s spec) accepted(op operation) []attribute {
	handler := cmp.Or(op.Do, op.Dump, &mode{})
	return slices.DeleteFunc(slices.Clone(s.set(op.Set).Attributes), func(a attribute) bool {
		return !slices.Contains(handler.Request.Attributes, a.Name)
	})
}

func load(top string) (spec, error) {
	var s spec
	text, err := os.ReadFile(filepath.Join(top, specPath))
	if err != nil {
		return s, err
	}
	return s, yaml.Unmarshal(text, &s)
}

// files maps each generated file's path to its text.
func (s spec) files() map[string]string {
	return map[string]string{
		"kmod/include/uapi/rdma/ibcm_netlink.h": s.uapiHeader(),
		"kmod/netlink/ops.h":                    s.opsHeader(),
		"kmod/netlink/ops.c":                    s.opsSource(),
		"ctl/internal/uapi/uapi.go":             s.goSource(),
		"ctl/ibcm/enum_gen.go":                  s.enumSource(),
		"ctl/ibcm/codec_gen.go":                 s.codecSource(),
	}
}

func main() {
	s, err := load(".")
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range s.files() {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
