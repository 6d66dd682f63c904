// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"path"
	"slices"
	"strings"

	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
)

// whyNotLoaded looks at the module files, given or installed.
func (f *Findings) whyNotLoaded(h host.Host, files []string) {
	if h.Glob("sys/module/ibcm") != nil {
		f.add("module", levelError, "run ibcmctl on the host, not in a container",
			"the module is loaded, but cannot be reached from this network namespace")
		return
	}
	if files == nil {
		files = lists.Map(h.ModuleFiles("*"), func(p string) string { return "/" + p })
	}
	running := h.Kernel()
	builtFor := lists.Map(files, func(file string) string {
		kernel, _, _ := strings.Cut(h.ModuleField(file, "vermagic"), " ")
		// Some distributions link a module into every kernel that it suits.
		if strings.Contains(file, "/"+running+"/weak-updates/") {
			return running
		}
		return kernel
	})
	i := slices.Index(builtFor, running)
	switch {
	case i < 0 && strings.Join(builtFor, "") == "":
		f.add("module", levelError, `install the ibcm-dkms package, or run "make && sudo insmod ibcm.ko" in the source`,
			"the module is not loaded, and no ibcm.ko was found")
	case i < 0:
		f.add("module", levelError, `install this kernel's headers, then run "dkms autoinstall" or "make"`,
			"the module is built for another kernel (%s), not for %s", strings.Join(builtFor, ", "), running)
	case h.DemandsSignatures():
		signed := "signed, but its key may not be enrolled"
		if h.ModuleField(files[i], "signer") == "" {
			signed = "unsigned"
		}
		f.add("secure-boot", levelError,
			`sign it and enrol the key: "mokutil --import /var/lib/dkms/mok.pub", then reboot`,
			"the module is not loaded, and Secure Boot or lockdown admits only modules with a trusted signature; "+
				"%s is %s",
			files[i], signed)
	default:
		f.add("module", levelError, `run "systemctl enable --now ibcm" or "modprobe ibcm"; `+
			`dmesg says why if that fails; after a change of OFED, build the module again`,
			"the module is not loaded, though %s suits this kernel", files[i])
	}
}

// checkKernels looks at what the next boot would bring, with each kernel that is installed.
func (f *Findings) checkKernels(h host.Host) {
	settings := slices.DeleteFunc(h.Glob("etc/modprobe.d/*.conf", "usr/lib/modprobe.d/*ibcm.conf"),
		func(file string) bool {
			return !strings.Contains(h.Read(file), "ibcm")
		})
	for _, dir := range h.Glob("lib/modules/*") {
		release := path.Base(dir)
		if h.Glob("boot/vmlinu[xz]-"+release, dir+"/vmlinuz") == nil {
			continue
		}
		modules := h.ModuleFiles(release)
		if modules == nil {
			f.add("kernel", levelWarning,
				`install its headers, best through their meta-package, and run "dkms autoinstall -k `+release+`"`,
				"the kernel %s has no ibcm module, so with it this host would boot unfiltered", release)
			continue
		}
		// One without RDMA does no harm, however old it is. Listing it is slow, so that comes last.
		for _, image := range h.Glob("boot/initrd.img-"+release, "boot/initramfs-"+release+".img") {
			if h.IsOlder(image, slices.Concat(modules, settings)) &&
				strings.Contains(h.ListInitramfs("/"+image), "/ib_cm.ko") {
				f.add("initramfs", levelWarning, `run "update-initramfs -u -k all" or "dracut -f --regenerate-all"`,
					"/%s loads RDMA, and is older than ibcm's module or its options; the next boot would not use those",
					image)
			}
		}
	}
}
