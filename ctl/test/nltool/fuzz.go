// SPDX-License-Identifier: GPL-2.0

package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"log"
	"math/rand"
	"os"
	"slices"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"
	"go.yaml.in/yaml/v3"
)

const memberLen = 33

type attribute struct {
	Name, Type string
	Nested     string `yaml:"nested-attributes"`
	Checks     map[string]int
}

type operation struct {
	Set      string `yaml:"attribute-set"`
	Do, Dump *struct{ Request struct{ Attributes []string } }
}

func (op operation) takes(name string) bool {
	mode := cmp.Or(op.Do, op.Dump)
	return mode != nil && slices.Contains(mode.Request.Attributes, name)
}

// fuzzer builds messages from the spec, mostly well typed, so that they get past the policy.
type fuzzer struct {
	*rand.Rand `yaml:"-"`
	Sets       []struct {
		Name       string
		Attributes []attribute
	} `yaml:"attribute-sets"`
	Operations struct{ List []operation }
}

func (f *fuzzer) value(a attribute) []byte {
	sizes := map[string]int{"u8": 1, "u16": 2, "u32": 4, "s32": 4, "u64": 8, "flag": 0, "binary": f.Intn(160)}
	size := sizes[a.Type]
	switch {
	case f.Intn(100) == 0:
		size = f.Intn(100)
	case a.Type == "string":
		return append([]byte([]string{"rxe0", "sim1", "a", "b", "c", fmt.Sprint(f.Intn(500)), ""}[f.Intn(7)]), 0)
	case a.Type == "nest":
		if i := slices.IndexFunc(f.Operations.List,
			func(op operation) bool { return op.Set == a.Nested && op.Do != nil }); i >= 0 {
			return f.attributes(f.Operations.List[i])
		}
		return f.attributes(operation{Set: a.Nested})
	case a.Name == "members":
		member := attribute{Checks: map[string]int{"exact-len": memberLen}}
		return slices.Concat(f.value(member), f.value(member))
	case a.Checks != nil:
		size = a.Checks["exact-len"]
	}
	bytes := make([]byte, max(size, 17))
	switch f.Intn(8) {
	case 0:
		f.Read(bytes)
	case 1:
		bytes = slices.Repeat([]byte{0xff}, len(bytes))
	default:
		if size == memberLen {
			bytes[0], bytes[16], bytes[32] = byte(f.Intn(4)), byte(f.Intn(4)), byte(f.Intn(8))
			break
		}
		binary.NativeEndian.PutUint64(bytes, uint64(f.Intn(4)))
		if size == 17 || a.Name == "from-lid" {
			bytes[4], bytes[16] = byte(f.Intn(256)), byte(f.Intn(130))
		}
	}
	return bytes[:size]
}

func (f *fuzzer) attributes(op operation) []byte {
	var list []netlink.Attribute
	for _, set := range f.Sets {
		for i, a := range set.Attributes {
			odds := 400
			if op.takes(a.Name) {
				odds = 8
				if len(set.Attributes) < 6 ||
					slices.Contains([]string{"name", "service-first", "action", "service", "events", "dgid"}, a.Name) {
					odds = 1
				}
			}
			if op.Do == nil && op.Dump == nil {
				odds = 1
			}
			if set.Name == op.Set && f.Intn(odds) == 0 && f.Intn(6) > 0 {
				kind := uint16(i + 1)
				if a.Type == "nest" {
					kind |= netlink.Nested
				}
				list = append(list, netlink.Attribute{Type: kind, Data: f.value(a)})
			}
		}
	}
	return must(netlink.MarshalAttributes(list))
}

func fuzz(spec string, seed, seconds int) {
	f := fuzzer{Rand: rand.New(rand.NewSource(int64(seed)))}
	check(yaml.Unmarshal(must(os.ReadFile(spec)), &f))
	sent, taken := 0, 0
	for end := time.Now().Add(time.Duration(seconds) * time.Second); time.Now().Before(end); {
		conn := must(genetlink.Dial(&netlink.Config{Strict: true}))
		family := must(conn.GetFamily("ibcm"))
		for range 60 {
			cmd := f.Intn(len(f.Operations.List))
			op := f.Operations.List[cmd]
			data, flags := f.attributes(op), netlink.Request|netlink.Acknowledge
			if len(data) > 0 && f.Intn(20) == 0 {
				data[f.Intn(len(data))] ^= byte(1 << f.Intn(8))
			}
			if op.Do == nil {
				flags = netlink.Request | netlink.Dump
			}
			must(conn.Send(genetlink.Message{Header: genetlink.Header{Command: uint8(cmd + 1)}, Data: data}, family.ID,
				flags))
			sent++
			if awaitEnd(conn, op.Do == nil) {
				taken++
			}
		}
		conn.Close()
	}
	fmt.Printf("seed %d: %d messages, %d taken\n", seed, sent, taken)
	if taken == 0 || taken == sent {
		log.Fatal("the messages do not exercise both outcomes")
	}
}

// awaitEnd reads past answers and notifications, and reports whether the request succeeded.
func awaitEnd(conn *genetlink.Conn, dump bool) bool {
	for {
		check(conn.SetReadDeadline(time.Now().Add(time.Minute)))
		_, raw, err := conn.Receive()
		if os.IsTimeout(err) {
			log.Fatal("no answer")
		}
		if err != nil || dump || len(raw) > 0 && raw[0].Header.Type == netlink.Error {
			return err == nil
		}
	}
}
