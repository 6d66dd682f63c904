// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

func TestWhoMayReachAService(t *testing.T) {
	const reject = "service='nvme', action='reject'"
	for listens, want := range map[string]string{
		"service='4421', action='reject'":                              "[] true",
		reject + ", audit=true":                                        "[] true",
		reject + ", from='10.0.0.1'":                                   "[] true",
		reject + ", device='other'":                                    "[] true",
		reject + ", device='own'":                                      "[] false",
		"service='any', action='drop'|service='nvme', action='accept'": "[] true",
		reject + "|service='nvme', from='10.0.0.1', action='accept'":   "[10.0.0.1 (listen 1)] false",
		reject + "|service='any', from='10.0.0.1', action='accept'":    "[] false",
		reject + "|service='nvme', data='36:01', action='accept'":      "[any host (listen 1)] false",
		reject + "|service='5000', action='steer:4420'":                "[any host (listen 1)] false",
		"service='nvme', action='steer:4421'":                          "[] false",
	} {
		var text string
		for i, listen := range strings.Split(listens, "|") {
			text += fmt.Sprintf("{name='%d', %s},", i, listen)
		}
		file, err := config.Read("f", strings.NewReader("listen=["+text+"]"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(reach(ibcm.ServiceID(nvmeService), ibcm.Port{Device: ibcm.Device{Name: "own", Port: 1}}, file.Listens)); got != want {
			t.Errorf("%s: got %s; want %s", listens, got, want)
		}
	}
}

func TestKernelsThatWouldBootUnfiltered(t *testing.T) {
	at := func(second int64) *fstest.MapFile { return &fstest.MapFile{ModTime: time.Unix(second, 0)} }
	root := fstest.MapFS{"lib/modules/removed/modules.dep": at(0), "lib/modules/bare/vmlinuz": at(0)}
	for release, initramfs := range map[string]int64{"fresh": 3, "stale": 1, "plain": 1} {
		root["boot/vmlinuz-"+release], root["boot/initrd.img-"+release] = at(0), at(initramfs)
		root["lib/modules/"+release+"/updates/dkms/ibcm.ko"] = at(2)
	}
	var f findings
	f.checkKernels(Host{Root: root, ListInitramfs: func(path string) string {
		return map[bool]string{false: "core/ib_cm.ko\n"}[strings.HasSuffix(path, "plain")]
	}})
	if len(f) != 2 || !strings.Contains(f[0].Message, "kernel bare has no") || !strings.Contains(f[1].Message, "initrd.img-stale") {
		t.Errorf("got %v", f)
	}
}
