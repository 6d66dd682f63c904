#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The .deb files from dist/, installed into the guest's own overlay of the host's files.
# shellcheck source=test/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
DEADLINE=1200

# There is no systemd as PID 1 in the guest, so run the unit's commands as it would: in order, until one fails.
unit() { sed -n "s/^$1=-\?//p" /usr/lib/systemd/system/ibcm.service | sh -e; }

test_install_steer_and_remove() {
	local release version modules
	release=$(uname -r) version=$(<"$TOP/VERSION")
	modules=$(readlink -f "/lib/modules/$release")
	rmmod ibcm
	# A small, writable tree of modules with headers, as an installed kernel has.
	rm "/lib/modules/$release"
	mkdir -p "/lib/modules/$release/kernel/drivers"
	cp -r "$modules"/modules.{order,builtin*} "/lib/modules/$release"
	cp -r "$modules/kernel/drivers/infiniband/core" "/lib/modules/$release/kernel/drivers"
	ln -s "$CACHE/kernels/$IBCM_KERNEL/build" "/lib/modules/$release/build"
	cp "$TOP"/dist/ibcm{-dkms,ctl}_"$version"_*.deb "$TMP"
	# The compiler looks for each header in many places, which is slow on the host's files.
	mount -t tmpfs none "$CACHE/kernels/$IBCM_KERNEL/root/usr/src"
	tar -xf "$TOP/build/headers.tar" -C "$CACHE/kernels/$IBCM_KERNEL/root/usr/src"
	cd /
	# From here on the checkout is not there.
	unshare --mount bash -ec "$(declare -f); $(declare -p TMP TOP release version); installed"
}

installed() {
	mount -t tmpfs none "$TOP"
	export PATH=/usr/sbin:/usr/bin:/sbin:/bin KCFLAGS=-g0
	dpkg --no-triggers -i "$TMP"/*.deb
	is "$(systemctl is-enabled ibcm-journal.service)" enabled
	is "$(modinfo -F version ibcm), $(ibcmctl --version)" "$version, ibcmctl version $version"
	grep -q __ibcm_listen "/var/lib/dkms/ibcm/$version/$release/x86_64/module/Module.symvers"
	test -f "/usr/src/ibcm-$version/kmod/include/rdma/ibcm.h"
	has "$(modprobe --show-depends rdma_cm)" "ibcm.ko.*rdma_cm.ko"
	is "$(systemd-analyze verify --man=no /usr/lib/systemd/system/ibcm* 2>&1)" ""

	cp /usr/share/doc/ibcm/examples/port-range.toml /etc/ibcm/ibcm.toml
	unit ExecStart
	rping_server 192.0.2.1 7174
	pings 192.0.2.1 5555
	refused 255 "error 8" pings 192.0.2.1 7174
	echo 'oops = 1' >>/etc/ibcm/ibcm.toml
	rmmod ibcm
	refused 1 "ibcm.toml:[0-9]+: oops.*last good" unit ExecStart
	pings 192.0.2.1 5555
	cp /usr/share/doc/ibcm/examples/nfs-one-subnet.toml /etc/ibcm/ibcm.toml
	unit ExecReload
	refused 255 "error 8" pings 192.0.2.1 5555

	dpkg --no-triggers --purge ibcm-dkms ibcmctl
	is "$(find "/lib/modules/$release/" /usr/src /var/lib/dkms /etc/ibcm /usr/sbin -maxdepth 3 -name 'ibcm*' 2>/dev/null)" ""
}

run_tests "$@"
