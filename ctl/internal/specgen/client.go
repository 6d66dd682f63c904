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
	{"sa-type", "SAType", "SA"}, {"sa-fault", "Fault", "Fault"}, {"sa-policy", "Policy", ""}, {"support", "Support", ""},
	{"feature", "Feature", "Feature"}, {"event", "EventKind", "Event"}, {"change", "Change", "Change"},
	{"conn-state", "ConnState", "Conn"}, {"closer", "Closer", "ClosedBy"}, {"blindness", "Blindness", "Blind"},
	{"selftest-state", "LoopState", "Loop"}, {"selftest-data", "LoopData", "LoopData"},
}

// fields names the Go field of each attribute whose name does not give it.
type fields map[string]string

const (
	byHand  = "by hand" // the type's method decodeRest takes it
	ignored = "ignored" // only requests have it
)

// goDecoder says which type of the Go client is decoded from one of the spec's sets.
// A new attribute needs no line here if the type has a field of the same name.
type goDecoder struct {
	set, goType string
	fields      fields
}

var goDecoders = []goDecoder{
	{"status", "Status", fields{"epoch": "epoch", "sections": "sections", "ban-serial": "banSerial", "confirm-ms": byHand}},
	{"unhooked", "Unhooked", nil},
	{"count", "count", nil},
	{"class", "ClassCount", fields{"id": "Class"}},
	{"port", "Port", fields{"count": byHand, "class": "Classes"}},
	{"candidate", "Candidate", fields{"service-first": "Service.First", "service-last": "Service.Last",
		"action": "Action.Verdict", "reject-reason": "Action.Reason", "target": byHand}},
	{"explain", "Explanation", fields{"service": ignored, "address": ignored, "lid": ignored, "data": ignored,
		"device": ignored, "port": ignored, "candidate": "Candidates"}},
	{"dedup", "Dedup", nil},
	{"policy", "PolicyRule", nil},
	{"capability", "Capability", nil},
	{"sa", "SA", fields{"fault": "Failure.Fault", "mad-status": "Failure.MADStatus", "capability": "Capabilities"}},
	{"record", "Path", nil},
	{"path", "PathResult", fields{"dgid": ignored, "pkey": ignored, "all": ignored, "timeout-ms": ignored,
		"fault": "failure.Fault", "mad-status": "failure.MADStatus", "record": "Paths"}},
	{"talker", "Talker", fields{"address": "Source.Address", "lid": "Source.LID"}},
	{"event", "Event", fields{"address": "Peer.Address", "lid": "Peer.LID", "action": "Verdict", "time-ns": "Time",
		"service": byHand, "target": byHand, "named-address": "Named.Address", "named-lid": "Named.LID", "member": "Banned"}},
	{"conn", "Conn", fields{"address": "Peer.Address", "lid": "Peer.LID", "since-ns": "Since"}},
	{"mad-limit", "MADLimit", fields{"limit": "Limit.Count", "total": "Total.Count", "limit-period": byHand, "total-period": byHand,
		"exempt": byHand, "exempt-group": byHand}},
	{"node", "Node", nil},
	{"selftest", "Loop", fields{"device": ignored, "port": ignored, "action": ignored}},
	{"ban", "Ban", fields{"member": "Hosts"}},
}

var (
	commonFields = fields{"device": "Device.Name", "port": "Device.Port"}
	spellings    = map[string]string{"roce": "RoCE", "qos": "QoS", "pkey": "PKey", "portinfo": "PortInfo", "guids": "GUIDs"}
	initialisms  = strings.Fields("cm dg dgid dlid dt gid grh guid hdr id lmc mad mtu ndr pa qpn sgid sl slid sm ud")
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
		for _, entry := range s.Definitions[slices.IndexFunc(s.Definitions, func(d definition) bool { return d.Name == e.enum })].Entries {
			// No caller is ever given this one.
			if e.enum != "action" || entry != "extended" {
				w.line("%s%s %s = uapi.%s", e.prefix, exported(entry), e.goType, camel(e.enum, entry))
			}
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

// assignment is the statement that reads a into field.
func assignment(field string, a attribute) string {
	read := "a.Uint" + a.Type[1:] + "()"
	if a.Type == "s32" {
		read = "a.Int32()"
	}
	switch {
	case a.Type == "nest":
		i := slices.IndexFunc(goDecoders, func(d goDecoder) bool { return d.set == a.Nested })
		read = "nested(a, (*" + goDecoders[i].goType + ").decode)"
		if a.Multi {
			return field + " = append(" + field + ", " + read + ")"
		}
		return field + " = new(" + read + ")"
	case a.Type == "flag":
		return field + " = a.Flag()"
	case a.Type == "string":
		return field + " = a.String()"
	case a.Type == "binary" && strings.HasSuffix(a.Name, "gid"):
		return field + " = a.gid()"
	case a.Type == "binary" && strings.HasSuffix(a.Name, "address"):
		return field + " = a.gid().Unmap()"
	case a.Type == "binary" && a.Name == "member":
		return field + " = a.member()"
	case a.Type == "binary":
		return field + " = a.Bytes()"
	case strings.HasSuffix(a.Name, "-ns"):
		return field + " = a.time()"
	case strings.HasSuffix(a.Name, "-ms"):
		return field + " = fromMilliseconds(" + read + ")"
	}
	return "setNumber(&" + field + ", " + read + ")"
}

func (s spec) decodeSource() string {
	w := clientFile()
	for _, d := range goDecoders {
		w.line("\nfunc (v *%s) decode(a decoder) {\nswitch a.Type() {", d.goType)
		for _, a := range s.set(d.set).Attributes {
			field := cmp.Or(d.fields[a.Name], commonFields[a.Name], exported(strings.TrimSuffix(a.Name, "-ms")))
			switch label := camel("a", d.set, a.Name); field {
			case ignored:
			case byHand:
				w.line("case uapi.%s:\nv.decodeRest(a)", label)
			default:
				w.line("case uapi.%s:\n%s", label, assignment("v."+field, a))
			}
		}
		w.line("}\n}")
	}
	return w.gofmt()
}
