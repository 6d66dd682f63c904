// SPDX-License-Identifier: GPL-2.0

package main

import (
	"fmt"
	"go/format"
	"slices"
	"strings"
)

type source struct{ strings.Builder }

func (w *source) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func lower(words ...string) string {
	return strings.ReplaceAll("ibcm_"+strings.Join(words, "_"), "-", "_")
}

func upper(words ...string) string { return strings.ToUpper(lower(words...)) }

func camel(words ...string) (name string) {
	for word := range strings.SplitSeq(strings.Join(words, "-"), "-") {
		if slices.Contains([]string{"id", "sa", "ib", "opa", "lid", "tid", "sidr"}, word) {
			word = strings.ToUpper(word)
		}
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

func (s spec) uapiHeader() string {
	var w source
	w.line("/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */")
	w.line("/* %s */\n#ifndef _UAPI_IBCM_NETLINK_H\n#define _UAPI_IBCM_NETLINK_H\n", banner)
	w.line("#define IBCM_FAMILY_NAME %q\n#define IBCM_FAMILY_VERSION 1", s.Name)
	for _, d := range s.Definitions {
		if d.Type == "const" {
			w.line("#define %s %d", upper(d.Name), d.Value)
			continue
		}
		w.line("\nenum %s {", lower(d.Name))
		for i, entry := range d.Entries.used {
			w.line("\t%s = %d,", upper(d.Name, entry), i)
		}
		w.line("\t__%s\n};", upper(d.Name, "count"))
	}
	for _, set := range s.Sets {
		w.line("\nenum {")
		for i, a := range set.Attributes {
			if a.Type != "unused" {
				w.line("\t%s = %d,", upper("a", set.Name, a.Name), i+1)
			}
		}
		w.line("\t%s = %d\n};", upper("a", set.Name, "max"), len(set.Attributes))
	}
	w.line("\nenum {")
	for i, op := range s.Operations.List {
		w.line("\t%s = %d,", upper("cmd", op.Name), i+1)
	}
	w.line("};\n\n#endif")
	return w.String()
}

// takes returns the first operation whose requests hold set at their top level, or -1.
func (s spec) takes(set string) int {
	return slices.IndexFunc(s.Operations.List,
		func(op operation) bool { return op.Set == set && op.Do != nil && len(s.accepted(op)) > 0 })
}

// nestedPolicy names the policy for a nest: that of the operation which takes
// the same set, or else one of the set's own.
func (s spec) nestedPolicy(set string) string {
	if i := s.takes(set); i >= 0 {
		return lower("nl", s.Operations.List[i].Name, "policy")
	}
	return lower("nl", set, "policy")
}

func (s spec) writePolicy(w *source, name, set string, attrs []attribute) {
	if strings.Contains(w.String(), name+"[]") {
		return
	}
	for _, a := range attrs {
		if i := s.takes(a.Nested); i >= 0 {
			s.writePolicy(w, s.nestedPolicy(a.Nested), a.Nested, s.accepted(s.Operations.List[i]))
		} else if a.Nested != "" {
			s.writePolicy(w, s.nestedPolicy(a.Nested), a.Nested, s.set(a.Nested).Attributes)
		}
	}
	w.line("static const struct nla_policy %s[] = {", name)
	for _, a := range attrs {
		w.line("\t[%s] = %s,", upper("a", set, a.Name), s.policy(a))
	}
	w.line("};\n")
}

func (s spec) policy(a attribute) string {
	switch {
	case a.Enum != "":
		return fmt.Sprintf("NLA_POLICY_MAX(NLA_U8, __%s - 1)", upper(a.Enum, "count"))
	case a.Nested != "":
		return fmt.Sprintf("NLA_POLICY_NESTED(%s)", s.nestedPolicy(a.Nested))
	case a.Checks.ExactLen != 0:
		return fmt.Sprintf("NLA_POLICY_EXACT_LEN(%d)", a.Checks.ExactLen)
	case a.Type == "string":
		return "{ .type = NLA_NUL_STRING }"
	}
	return fmt.Sprintf("{ .type = NLA_%s }", strings.ToUpper(a.Type))
}

func (s spec) opsHeader() string {
	var w source
	w.line("/* SPDX-License-Identifier: GPL-2.0 */\n/* %s */", banner)
	w.line("#ifndef IBCM_NETLINK_OPS_H\n#define IBCM_NETLINK_OPS_H\n")
	w.line("#include <net/genetlink.h>\n#include <uapi/rdma/ibcm_netlink.h>\n")
	count := 0
	for _, op := range s.Operations.List {
		switch {
		case op.Do != nil:
			w.line("int %s(struct sk_buff *skb, struct genl_info *info);", lower("nl", op.Name, "doit"))
		case op.Dump != nil:
			w.line("int %s(struct sk_buff *skb, struct netlink_callback *cb);", lower("nl", op.Name, "dumpit"))
			for _, name := range []string{op.Dump.Pre, op.Dump.Post} {
				if name != "" {
					w.line("int %s(struct netlink_callback *cb);", name)
				}
			}
		default:
			continue
		}
		count++
	}
	w.line("\nextern const struct genl_ops ibcm_nl_ops[%d];\n\n#endif", count)
	return w.String()
}

func (s spec) opsSource() string {
	var w, ops source
	w.line("// SPDX-License-Identifier: GPL-2.0\n/* %s */\n#include \"netlink/ops.h\"\n", banner)
	for _, op := range s.Operations.List {
		if op.Do == nil && op.Dump == nil {
			continue
		}
		ops.line("\t{\n\t\t.cmd = %s,", upper("cmd", op.Name))
		if op.Do != nil {
			ops.line("\t\t.doit = %s,", lower("nl", op.Name, "doit"))
		} else {
			ops.line("\t\t.dumpit = %s,", lower("nl", op.Name, "dumpit"))
			if op.Dump.Pre != "" {
				ops.line("\t\t.start = %s,", op.Dump.Pre)
			}
			if op.Dump.Post != "" {
				ops.line("\t\t.done = %s,", op.Dump.Post)
			}
		}
		if attrs := s.accepted(op); len(attrs) > 0 {
			name := lower("nl", op.Name, "policy")
			s.writePolicy(&w, name, op.Set, attrs)
			ops.line("\t\t.policy = %s,\n\t\t.maxattr = %s,", name, upper("a", op.Set, attrs[len(attrs)-1].Name))
		}
		if slices.Contains(op.Flags, "admin-perm") {
			ops.line("\t\t.flags = GENL_ADMIN_PERM,")
		}
		ops.line("\t},")
	}
	w.line("const struct genl_ops ibcm_nl_ops[] = {\n%s};", ops.String())
	return w.String()
}

func (s spec) goSource() string {
	var w source
	w.line("// SPDX-License-Identifier: GPL-2.0\n\n// %s\n", banner)
	w.line("// Package uapi holds the numbers of the ibcm netlink family.\npackage uapi\n")
	w.line("const Family = %q\n", s.Name)
	for _, d := range s.Definitions {
		if d.Type == "const" {
			w.line("const %s = %d", camel(d.Name), d.Value)
			continue
		}
		w.line("\nconst (")
		for i, entry := range d.Entries.used {
			w.line("%s = %d", camel(d.Name, entry), i)
		}
		w.line(")\n\nvar %s = %#v", camel(d.Name, "names"), []string(d.Entries))
	}
	for _, set := range s.Sets {
		w.line("\nconst (")
		for i, a := range set.Attributes {
			if a.Type != "unused" {
				w.line("%s = %d", camel("a", set.Name, a.Name), i+1)
			}
		}
		w.line("%s = %d\n)", camel("a", set.Name, "max"), len(set.Attributes))
	}
	w.line("\nconst (")
	for i, op := range s.Operations.List {
		w.line("%s = %d", camel("cmd", op.Name), i+1)
	}
	w.line(")")
	return w.gofmt()
}

func (w *source) gofmt() string {
	text, err := format.Source([]byte(w.String()))
	if err != nil {
		panic(err)
	}
	return string(text)
}
