// SPDX-License-Identifier: GPL-2.0

// Package host reads the files of the machine, outside the module.
package host

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibcm/ctl/internal/rdmacm"

	"golang.org/x/sys/unix"
)

// Host is a machine, as far as ibcmctl looks at it.
type Host struct {
	Root fs.FS
	// ModuleField gives a field of a module file, as modinfo does, or "".
	ModuleField func(path, field string) string
	// ListInitramfs gives the names of the files in an initramfs, or "".
	ListInitramfs func(path string) string
	// DialRDMA connects to the RDMA core.
	DialRDMA func() (rdmacm.Client, error)
}

// This returns the machine that the program runs on.
func This() Host {
	return Host{Root: os.DirFS("/"), DialRDMA: rdmacm.Dial, ModuleField: func(path, field string) string {
		out, _ := exec.Command("/sbin/modinfo", "-F", field, path).Output()
		return strings.TrimSpace(string(out))
	}, ListInitramfs: func(path string) string {
		lister := "lsinitrd"
		if strings.Contains(path, "initrd.img-") {
			lister = "lsinitramfs"
		}
		out, _ := exec.Command(lister, path).Output()
		return string(out)
	}}
}

// Read gives a small file's text, or "" if it is not there.
func (h Host) Read(path string) string {
	text, _ := fs.ReadFile(h.Root, path)
	return strings.TrimSpace(string(text))
}

// Glob gives the paths that match any of the patterns.
func (h Host) Glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(h.Root, pattern) // fails only on a bad pattern
		paths = append(paths, found...)
	}
	return paths
}

// OFED names the vendor OFED that is loaded. Its version is that of its adapter's driver.
func (h Host) OFED() string {
	if h.Glob("sys/module/mlx_compat") == nil {
		return "none"
	}
	return cmp.Or(h.Read("sys/module/mlx5_core/version"), h.Read("sys/module/mlx_compat/parameters/compat_base"),
		"unknown")
}

// DemandsSignatures reports whether the kernel loads only modules with a trusted signature.
func (h Host) DemandsSignatures() bool {
	lockdown := h.Read("sys/kernel/security/lockdown")
	return h.Read("sys/module/module/parameters/sig_enforce") == "Y" || lockdown != "" &&
		!strings.Contains(lockdown, "[none]")
}

// ModuleFiles finds the installed ibcm.ko of the kernels whose release matches a pattern.
func (h Host) ModuleFiles(release string) []string {
	return h.Glob("lib/modules/"+release+"/*/ibcm.ko*", "lib/modules/"+release+"/*/*/ibcm.ko*")
}

// IsOlder reports whether file was changed before one of the others.
func (h Host) IsOlder(file string, others []string) bool {
	info, err := fs.Stat(h.Root, file)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := fs.Stat(h.Root, other)
		return err == nil && info.ModTime().Before(otherInfo.ModTime())
	})
}

// OtherNamespace names the network namespace of a process, as "ip netns" or else lsns does. It is "" for our own.
func (h Host) OtherNamespace(pid int) string {
	link := "proc/" + strconv.Itoa(pid) + "/ns/net"
	theirs, err := fs.ReadLink(h.Root, link)
	if ours, _ := fs.ReadLink(h.Root, "proc/self/ns/net"); err != nil || theirs == ours {
		return ""
	}
	info, _ := fs.Stat(h.Root, link)
	for _, named := range h.Glob("run/netns/*") {
		if other, _ := fs.Stat(h.Root, named); os.SameFile(info, other) {
			return path.Base(named)
		}
	}
	return theirs
}

// Kernel gives the release of the running kernel.
func (h Host) Kernel() string { return h.Read("proc/sys/kernel/osrelease") }

// Uptime is the time since the boot. Setting the clock does not change it.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}

// Name gives the machine's name, without its domain.
func (h Host) Name() string {
	name, _, _ := strings.Cut(h.Read("proc/sys/kernel/hostname"), ".")
	return name
}
