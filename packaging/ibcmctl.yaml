# SPDX-License-Identifier: GPL-2.0
# For nfpm, run by scripts/package in its staging folder.
name: ibcmctl
arch: @ARCH@
version: @VERSION@
section: admin
license: GPL-2.0-only
maintainer: ibcm maintainers
description: Admission of RDMA connections (control tool)
depends: [kmod]
recommends: [ibcm-dkms]
contents:
  - {src: ctl/usr/sbin/ibcmctl, dst: /usr/sbin/ibcmctl}
  - {src: ibcmctl, dst: /usr/sbin/fence_ibcm, type: symlink}
  - {src: "ctl/usr/lib/systemd/system/ibcm*", dst: /usr/lib/systemd/system/}
  - {src: ../ibcm-load.service, dst: /usr/lib/systemd/system/sysinit.target.wants/ibcm-load.service, type: symlink}
  - {src: ctl/usr/lib/udev/rules.d/90-ibcm.rules, dst: /usr/lib/udev/rules.d/90-ibcm.rules}
  - {src: ctl/usr/share/man/man8/ibcmctl.8, dst: /usr/share/man/man8/ibcmctl.8}
  - {src: ctl/usr/share/doc/ibcm, dst: /usr/share/doc/ibcm, type: tree}
  - {src: ctl/usr/share/bash-completion/completions/ibcmctl, dst: /usr/share/bash-completion/completions/ibcmctl}
  - {src: ctl/usr/share/zsh/site-functions/_ibcmctl, dst: /usr/share/zsh/site-functions/_ibcmctl, packager: rpm}
  - {src: ctl/usr/share/zsh/site-functions/_ibcmctl, dst: /usr/share/zsh/vendor-completions/_ibcmctl, packager: deb}
  - {src: ctl/etc/ibcm/ibcm.toml, dst: /etc/ibcm/ibcm.toml, type: config|noreplace}
scripts:
  postinstall: ctl-postinstall
  preremove: ctl-preremove
  postremove: ctl-postremove
