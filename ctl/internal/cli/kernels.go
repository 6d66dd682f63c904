// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// moduleFiles finds the installed ibcm.ko of the kernels whose release matches a pattern.
func (h Host) moduleFiles(release string) []string {
	return h.glob("lib/modules/"+release+"/*/ibcm.ko*", "lib/modules/"+release+"/*/*/ibcm.ko*")
}

func (h Host) isOlder(file string, others []string) bool {
	info, err := fs.Stat(h.Root, file)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := fs.Stat(h.Root, other)
		return err == nil && info.ModTime().Before(otherInfo.ModTime())
	})
}

// checkKernels looks at what the next boot would bring, with each kernel that is installed.
func (f *findings) checkKernels(h Host) {
	settings := slices.DeleteFunc(h.glob("etc/modprobe.d/*.conf", "usr/lib/modprobe.d/ibcm.conf"), func(file string) bool {
		return !strings.Contains(h.read(file), "ibcm")
	})
	for _, dir := range h.glob("lib/modules/*") {
		release := path.Base(dir)
		if h.glob("boot/vmlinu[xz]-"+release, dir+"/vmlinuz") == nil {
			continue
		}
		modules := h.moduleFiles(release)
		if modules == nil {
			f.add("kernel", levelWarning, `install its headers, best through their meta-package, and run "dkms autoinstall -k `+release+`"`,
				"the kernel %s has no ibcm module, so with it this host would boot unfiltered", release)
			continue
		}
		// One without RDMA does no harm, however old it is. Listing it is slow, so that comes last.
		for _, image := range h.glob("boot/initrd.img-"+release, "boot/initramfs-"+release+".img") {
			if h.isOlder(image, slices.Concat(modules, settings)) && strings.Contains(h.ListInitramfs("/"+image), "/ib_cm.ko") {
				f.add("initramfs", levelWarning, `run "update-initramfs -u -k all" or "dracut -f --regenerate-all"`,
					"/%s loads RDMA, and is older than ibcm's module or its options; the next boot would not use those", image)
			}
		}
	}
}
