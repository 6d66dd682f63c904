// SPDX-License-Identifier: GPL-2.0

package main

import (
	"cmp"
	"slices"
	"strings"
)

// goEnum says which type of the Go client stands for one of the spec's enums.
type goEnum struct{ enum, goType, prefix string }

var goEnums = []goEnum{
	{"action", "Verdict", ""}, {"link", "Link", "Link"}, {"cause", "Cause", "Cause"}, {"counter", "Counter", "Counter"},
	{"sa-type", "SAType", "SA"}, {"sa-fault", "Fault", "Fault"}, {"sa-policy", "Policy", ""},
	{"support", "Support", ""},
	{"feature", "Feature", "Feature"}, {"event", "EventKind", "Event"}, {"change", "Change", "Change"},
	{"conn-state", "ConnState", "Conn"}, {"conn-kind", "ConnKind", "Kind"}, {"closer", "Closer", "ClosedBy"},
	{"blindness", "Blindness", "Blind"},
	{"selftest-state", "LoopState", "Loop"}, {"selftest-data", "LoopData", "LoopData"},
	{"precedence", "Precedence", "By"},
	{"outcome", "Outcome", "Outcome"}, {"devx", "DEVX", "DEVX"},
}

var (
	spellings = map[string]string{"roce": "RoCE", "qos": "QoS", "pkey": "PKey", "portinfo": "PortInfo",
		"guids": "GUIDs", "vlans": "VLANs"}
	initialisms = strings.Fields("cm dc devx dg dgid dlid dt gid grh guid hdr id lmc mad mtu ndr pa pid qp qp1 qpn " +
		"sgid sl slid sm ud uid")
)

// exported spells a name of the spec as the Go client does.
func exported(name string) (spelled string) {
	for word := range strings.SplitSeq(name, "-") {
		if slices.Contains(initialisms, word) {
			word = strings.ToUpper(word)
		}
		spelled += cmp.Or(spellings[word], camel(word))
	}
	return spelled
}

func clientFile() *source {
	w := new(source)
	w.line("// SPDX-License-Identifier: GPL-2.0\n\n// %s\n\npackage ibcm\n\nimport \"ibcm/ctl/internal/uapi\"", banner)
	return w
}

func (s spec) enumSource() string {
	w := clientFile()
	for _, e := range goEnums {
		w.line("\n// The values of %s.\nconst (", e.goType)
		for _, entry := range s.Definitions[slices.IndexFunc(s.Definitions,
			func(d definition) bool { return d.Name == e.enum })].Entries.used {
			w.line("%s%s %s = uapi.%s", e.prefix, exported(entry), e.goType, camel(e.enum, entry))
		}
		names := "uapi." + camel(e.enum, "names")
		w.line(")\n\nfunc (v %s) String() string { return name(%s, v) }", e.goType, names)
		w.line("\n// MarshalText writes what String returns.")
		w.line("func (v %s) MarshalText() ([]byte, error) { return []byte(v.String()), nil }", e.goType)
		w.line("\n// UnmarshalText reads what MarshalText writes.")
		w.line("func (v *%s) UnmarshalText(text []byte) error { return unmarshalName(%s, v, text) }", e.goType, names)
	}
	return w.gofmt()
}
