// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"strings"
)

// Host is what doctor looks at besides the module.
type Host struct {
	Root fs.FS
	// ModuleField gives a field of a module file, as modinfo does, or "".
	ModuleField func(path, field string) string
	// ListInitramfs gives the names of the files in an initramfs, or "".
	ListInitramfs func(path string) string
}

// ThisHost returns the machine that the program runs on.
func ThisHost() Host {
	return Host{os.DirFS("/"), func(path, field string) string {
		out, _ := exec.Command("/sbin/modinfo", "-F", field, path).Output()
		return strings.TrimSpace(string(out))
	}, func(path string) string {
		lister := "lsinitrd"
		if strings.Contains(path, "initrd.img-") {
			lister = "lsinitramfs"
		}
		out, _ := exec.Command(lister, path).Output()
		return string(out)
	}}
}

// read gives a small file's text, or "" if it is not there.
func (h Host) read(path string) string {
	text, _ := fs.ReadFile(h.Root, path)
	return strings.TrimSpace(string(text))
}

func (h Host) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(h.Root, pattern) // fails only on a bad pattern
		paths = append(paths, found...)
	}
	return paths
}

// ofed names the vendor OFED that is loaded. Its version is that of its adapter's driver.
func (h Host) ofed() string {
	if h.glob("sys/module/mlx_compat") == nil {
		return "none"
	}
	return cmp.Or(h.read("sys/module/mlx5_core/version"), h.read("sys/module/mlx_compat/parameters/compat_base"), "unknown")
}

func (h Host) demandsSignatures() bool {
	lockdown := h.read("sys/kernel/security/lockdown")
	return h.read("sys/module/module/parameters/sig_enforce") == "Y" || lockdown != "" && !strings.Contains(lockdown, "[none]")
}
