// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ibcm/ctl/internal/host"
)

func TestKernelsThatWouldBootUnfiltered(t *testing.T) {
	at := func(second int64) *fstest.MapFile { return &fstest.MapFile{ModTime: time.Unix(second, 0)} }
	root := fstest.MapFS{"lib/modules/removed/modules.dep": at(0), "lib/modules/bare/vmlinuz": at(0)}
	for release, initramfs := range map[string]int64{"fresh": 3, "stale": 1, "plain": 1} {
		root["boot/vmlinuz-"+release], root["boot/initrd.img-"+release] = at(0), at(initramfs)
		root["lib/modules/"+release+"/updates/dkms/ibcm.ko"] = at(2)
	}
	var f Findings
	f.checkKernels(host.Host{Root: root, ListInitramfs: func(path string) string {
		return map[bool]string{false: "core/ib_cm.ko\n"}[strings.HasSuffix(path, "plain")]
	}})
	if len(f) != 2 || !strings.Contains(f[0].Message, "kernel bare has no") ||
		!strings.Contains(f[1].Message, "initrd.img-stale") {
		t.Errorf("got %v", f)
	}
}
