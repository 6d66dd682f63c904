// SPDX-License-Identifier: GPL-2.0

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// fields names the Go field of each attribute whose name does not give it. A "?" follows a
// pointer, and nil leaves the attribute out. Zero does so too, unless a "!" ends the field.
type fields map[string]string

const (
	byHand  = "by hand" // the type's methods encodeRest and decodeRest take it
	ignored = "ignored" // the type has no use for it
)

// goCodec ties a type of the Go client to one of the spec's sets.
// A new attribute needs no line here if the type has a field of the same name.
type goCodec struct {
	set, goType string
	request     string // the operation whose request it is encoded as; or "*", for a nest with the whole set
	reply       bool   // it is decoded too
	fields      fields
}

var goCodecs = []goCodec{
	{set: "status", goType: "Status", reply: true,
		fields: fields{"unsurveyed": "Unscanned", "epoch": "epoch",
			"sections": "sections", "ban-serial": "banSerial", "confirm-ms": byHand}},
	{set: "network", goType: "NetworkCount", reply: true},
	{set: "listen-filter", goType: "ListenFilter", request: "listen-find", fields: fields{"service": "Service?"}},
	{set: "unhooked", goType: "Unhooked", reply: true},
	{set: "count", goType: "count", reply: true},
	{set: "class", goType: "ClassCount", reply: true, fields: fields{"id": "Class"}},
	{set: "port", goType: "Port", reply: true,
		fields: fields{"count": byHand, "class": "Classes", "former-name": "FormerNames",
			"networks": byHand}},
	{set: "scope", goType: "Device", request: "*", reply: true, fields: fields{"device": "Name", "port": "Port"}},
	{set: "listen", goType: "Listen", request: "listen-add", reply: true, fields: fields{
		"name": "Name!", "service-first": "Service.First!", "service-last": "Service.Last!",
		"action": "Action.Verdict!", "extended-action": ignored, "reject-reason": "Action.Reason",
		"limit": "Limit.Count", "limit-period": "Limit.Period", "more-service": "MoreServices", "generation": ignored,
		"from": byHand, "from-lid": byHand, "from-guid": byHand, "from-group": byHand, "data": byHand,
		"data-mask":   byHand,
		"steer-first": byHand, "steer-last": byHand, "more-device": byHand, "user": byHand, "via": byHand}},
	{set: "listen", goType: "listenName", request: "listen-del", fields: fields{"name": "Name!"}},
	{set: "candidate", goType: "Candidate", reply: true,
		fields: fields{"service-first": "Service.First", "service-last": "Service.Last",
			"action": "Action.Verdict", "reject-reason": "Action.Reason", "target": byHand}},
	{set: "explain", goType: "Request", request: "explain",
		fields: fields{"service": "Service!", "address": "Source.Address", "lid": "Source.LID", "data": "Data[:]"}},
	{set: "explain", goType: "Explanation", reply: true,
		fields: fields{"service": ignored, "address": ignored, "lid": ignored,
			"data": ignored, "device": ignored, "port": ignored, "via": ignored, "outgoing": ignored, "verbs": ignored,
			"uid": ignored, "candidate": "Candidates"}},
	{set: "dedup", goType: "Dedup", request: "dedup-set", reply: true,
		fields: fields{"class": "Class!", "hold-ms": "Hold!"}},
	{set: "policy", goType: "PolicyRule", request: "policy-set", reply: true,
		fields: fields{"feature": "Feature!", "policy": "Policy!"}},
	{set: "config", goType: "commit", request: "config-commit"},
	{set: "config", goType: "configPart", reply: true,
		fields: fields{"listen": byHand, "dedup": byHand, "policy": byHand,
			"group": byHand, "mad-limit": byHand, "devx": byHand, "confirm-ms": ignored, "evict": ignored}},
	{set: "bypass", goType: "bypassSettings", request: "*", reply: true},
	{set: "capability", goType: "Capability", reply: true},
	{set: "sa", goType: "saRefresh", request: "sa-refresh"},
	{set: "sa", goType: "SA", reply: true,
		fields: fields{"fault": "Failure.Fault", "mad-status": "Failure.MADStatus", "capability": "Capabilities"}},
	{set: "record", goType: "Path", reply: true},
	{set: "path", goType: "PathQuery", request: "path-query"},
	{set: "path", goType: "PathResult", reply: true, fields: fields{"dgid": ignored, "pkey": ignored, "all": ignored,
		"timeout-ms": ignored, "fault": "failure.Fault", "mad-status": "failure.MADStatus", "record": "Paths"}},
	{set: "talker", goType: "Talker", reply: true, fields: fields{"address": "Source.Address", "lid": "Source.LID"}},
	{set: "filter", goType: "Filter", request: "subscribe", fields: fields{"events": byHand, "action": "Verdict?",
		"service-first": "Service?.First", "service-last": "Service?.Last", "member": "Source?"}},
	{set: "event", goType: "Event", reply: true,
		fields: fields{"action": "Verdict", "time-ns": "Time", "service": "Service?",
			"target": "Target?", "named-address": "Named.Address", "named-lid": "Named.LID", "member": "Banned",
			"rules-lost": ignored, "uid": "UID?", "login-uid": "LoginUID?", "limit": "Limit.Count",
			"limit-period": "Limit.Period"}},
	{set: "conn", goType: "Conn", reply: true,
		fields: fields{"since-ns": "Since", "local-address": "Local.Address", "local-lid": "Local.LID",
			"end": ignored, "sl": ignored, "gid-type": ignored, "peer-guid": ignored, "alias-key": ignored,
			"data": ignored, "last-ns": "Last", "closer": "Closer?", "action": "Verdict?"}},
	{set: "selection", goType: "Selection", request: "conn-get",
		fields: fields{"from": "From?", "to": "To?", "handle": "Handle?",
			"service-first": "Service?.First", "service-last": "Service?.Last", "staged": "staged", "ended": "ended",
			"uid-first": "Users?.First", "uid-last": "Users?.Last"}},
	{set: "selection", goType: "endCount", reply: true, fields: fields{"from": ignored, "service-first": ignored,
		"service-last": ignored, "refused": ignored, "staged": ignored, "banned": ignored, "ended": ignored,
		"to": ignored, "device": ignored, "port": ignored, "handle": ignored, "verbs": ignored, "unsure": ignored,
		"via": ignored, "own": ignored, "verdicts": ignored, "listen": ignored, "uid-first": ignored,
		"uid-last": ignored}},
	{set: "selection", goType: "HistoryFilter", request: "history-get", fields: fields{"from": "From?"}},
	{set: "ban", goType: "Ban", request: "*", reply: true,
		fields: fields{"member": "Hosts", "note": "Reason", "author": "Author?", "limit": "Limit.Count",
			"limit-period": "Limit.Period"}},
	{set: "ban", goType: "banFilter", request: "ban-get", fields: fields{"member": "Hosts?"}},
	{set: "bans", goType: "banList", request: "ban-add", reply: true, fields: fields{"ban": "Bans"}},
	{set: "group", goType: "groupPart", request: "*", reply: true},
	{set: "former", goType: "formerName", request: "*", fields: fields{"device": "Device"}},
	{set: "swap", goType: "inheritance", request: "swap-inherit", fields: fields{"conn": byHand, "visit": byHand,
		"context": byHand, "former": "Names"}},
	{set: "node", goType: "Node", reply: true, fields: fields{"wanted": ignored}},
	{set: "node", goType: "nodeRequest", request: "node-refresh"},
	{set: "mad-limit", goType: "MADLimit", request: "mad-limit-set", reply: true, fields: fields{"class": "Class!",
		"limit": "Limit.Count", "limit-period": "Limit.Period", "total": "Total.Count", "total-period": "Total.Period",
		"exempt": byHand, "exempt-group": byHand, "from": byHand, "from-group": byHand}},
	{set: "mad-limit", goType: "limitName", request: "mad-limit-del",
		fields: fields{"class": "Class!", "from": byHand, "from-group": byHand}},
	{set: "server", goType: "Server", reply: true, fields: fields{"median-us": byHand, "p99-us": byHand}},
	{set: "selftest", goType: "loopRequest", request: "selftest-start", fields: fields{"action": "Verdict?"}},
	{set: "selftest", goType: "Loop", reply: true,
		fields: fields{"device": ignored, "port": ignored, "action": ignored}},
}

func (c goCodec) field(a attribute) string {
	common := fields{"device": "Device.Name", "port": "Device.Port"}
	if c.goType == "Event" || c.goType == "Conn" {
		common["address"], common["lid"] = "Peer.Address", "Peer.LID"
	}
	return cmp.Or(c.fields[a.Name], common[a.Name], exported(strings.TrimSuffix(a.Name, "-ms")))
}

// form names the method of the client's encoder and decoder for an attribute. A plain number has none.
func form(a attribute) string {
	switch suffix := a.Name[strings.LastIndex(a.Name, "-")+1:]; {
	case a.Type == "flag":
		return "Flag"
	case a.Type == "string":
		return "String"
	case suffix == "ns":
		return "time"
	case suffix == "ms":
		return "milliseconds" + a.Type[1:]
	case suffix == "period":
		return "seconds"
	case a.Type != "binary":
		return ""
	case suffix == "address", suffix == "members", suffix == "service":
		return suffix
	case strings.HasSuffix(suffix, "gid"):
		return "gid"
	case suffix == "member", a.Checks.ExactLen == 33:
		return "member"
	case a.Checks.ExactLen == 17:
		return "prefix"
	}
	return "Bytes"
}

// number names the Go type of an attribute that is one, and the netlink package's method for it.
func number(a attribute) (goType, method string) {
	goType = map[byte]string{'u': "uint", 's': "int"}[a.Type[0]] + a.Type[1:]
	return goType, strings.ToUpper(goType[:1]) + goType[1:]
}

// assignment is the statement that reads a into field.
func assignment(field string, a attribute) string {
	field, optional := strings.CutSuffix(strings.TrimSuffix(field, "!"), "?")
	read := "a." + form(a) + "()"
	switch {
	case a.Type == "nest":
		i := slices.IndexFunc(goCodecs, func(c goCodec) bool { return c.set == a.Nested && c.reply })
		if read = "nested(a, (*" + goCodecs[i].goType + ").decode)"; !a.Multi {
			read = "new(" + read + ")"
		}
	case form(a) == "":
		_, method := number(a)
		if optional {
			return fmt.Sprintf("setOptional(&%s, a.%s())", field, method)
		}
		return fmt.Sprintf("setNumber(&%s, a.%s())", field, method)
	}
	if a.Multi && form(a) == "members" {
		read += "..."
	}
	if a.Multi {
		read = fmt.Sprintf("append(%s, %s)", field, read)
	}
	return field + " = " + read
}

// writing is the statement that writes field as the attribute a, whose constant is label.
func writing(label, field string, a attribute) string {
	write := func(value string) string {
		if a.Type == "nest" {
			return fmt.Sprintf("e.nest(%s, %s.encode)", label, value)
		} else if form(a) != "" {
			return fmt.Sprintf("e.%s(%s, %s)", form(a), label, value)
		}
		goType, method := number(a)
		return fmt.Sprintf("e.%s(%s, %s(%s))", method, label, goType, value)
	}
	pointer, rest, optional := strings.Cut(field, "?")
	switch {
	case a.Multi && form(a) != "members":
		return fmt.Sprintf("for _, item := range %s {\n%s\n}", field, write("item"))
	case optional && rest == "":
		return fmt.Sprintf("if %s != nil {\n%s\n}", pointer, write("*"+pointer))
	case optional:
		return fmt.Sprintf("if %s != nil {\n%s\n}", pointer, write(pointer+rest))
	case strings.HasSuffix(field, "!"), a.Type == "flag", form(a) == "member":
		return write(strings.TrimSuffix(field, "!"))
	case form(a) == "Bytes", form(a) == "members":
		return fmt.Sprintf("if len(%s) > 0 {\n%s\n}", field, write(field))
	}
	return fmt.Sprintf("if !isZero(%s) {\n%s\n}", field, write(field))
}

func (s spec) writeEncoder(w *source, c goCodec) {
	attributes := s.set(c.set).Attributes
	if c.request != "*" {
		attributes = s.accepted(s.Operations.List[slices.IndexFunc(s.Operations.List,
			func(op operation) bool { return op.Name == c.request })])
	}
	w.line("\nfunc (v %s) encode(e encoder) {", c.goType)
	for _, a := range attributes {
		if c.field(a) != byHand {
			w.line("%s", writing("uapi."+camel("a", c.set, a.Name), "v."+c.field(a), a))
		}
	}
	if slices.ContainsFunc(attributes, func(a attribute) bool { return c.field(a) == byHand }) {
		w.line("v.encodeRest(e)")
	}
	w.line("}")
}

func (s spec) writeDecoder(w *source, c goCodec) {
	var rest []string
	w.line("\nfunc (v *%s) decode(a decoder) {\nswitch a.Type() {", c.goType)
	for _, a := range s.set(c.set).Attributes {
		if a.Type == "unused" {
			continue
		}
		switch label := "uapi." + camel("a", c.set, a.Name); c.field(a) {
		case ignored:
		case byHand:
			rest = append(rest, label)
		default:
			w.line("case %s:\n%s", label, assignment("v."+c.field(a), a))
		}
	}
	if rest != nil {
		w.line("case %s:\nv.decodeRest(a)", strings.Join(rest, ",\n"))
	}
	w.line("}\n}")
}

func (s spec) codecSource() string {
	w := clientFile()
	for _, c := range goCodecs {
		if c.request != "" {
			s.writeEncoder(w, c)
		}
		if c.reply {
			s.writeDecoder(w, c)
		}
	}
	return w.gofmt()
}
