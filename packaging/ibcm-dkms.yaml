# SPDX-License-Identifier: GPL-2.0
# For nfpm, run by scripts/package in its staging folder.
name: ibcm-dkms
arch: all
version: @VERSION@
section: kernel
license: GPL-2.0-only
maintainer: ibcm maintainers
description: Admission of RDMA connections (kernel module source for DKMS)
# The module starts closed, and only ibcmctl opens it.
depends: [dkms, make, gcc, bash, util-linux, ibcmctl]
overrides:
  deb: {recommends: [linux-headers-amd64 | linux-headers-arm64 | linux-headers-generic]}
  rpm:
    recommends: [kernel-devel]
    scripts: {postinstall: dkms-postinstall, preremove: dkms-preremove, postremove: dkms-postremove}
# An initramfs that loads RDMA must gain the module with this package, and lose it too.
deb:
  triggers: {activate_noawait: [update-initramfs]}
contents:
  - {src: dkms/usr/src/ibcm-@VERSION@, dst: /usr/src/ibcm-@VERSION@, type: tree}
  - {src: dkms/usr/lib/modprobe.d/ibcm.conf, dst: /usr/lib/modprobe.d/ibcm.conf}
scripts:
  postinstall: dkms-postinstall
  preremove: dkms-preremove
