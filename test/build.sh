#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Building and installing, on the build machine. Nothing here loads a module.
# shellcheck disable=SC2317 # the tests are called by name
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
cd "$TOP" || exit
unset MAKEFLAGS MAKELEVEL
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kdir=$(scripts/kernel 6.1)/build
release=$(release_of "$kdir")
version=$(<VERSION)

installs_from_a_clone() {
	# The working tree as a repository of its own, so that what is not yet committed is tested too.
	git init -q "$work/origin"
	git --git-dir="$work/origin/.git" --work-tree="$TOP" add -A
	git -C "$work/origin" -c user.name=test -c user.email=test@example.invalid commit -qm test
	git clone -q "file://$work/origin" "$work/clone"
	make -C "$work/clone" KDIR="$kdir"
	make -C "$work/clone" install KDIR="$kdir" DESTDIR="$work/root" PREFIX=/opt/ibcm GO=false
	# What a boot needs must not wait for the prefix to be mounted.
	for file in modprobe.d/00-ibcm.conf udev/rules.d/90-ibcm.rules systemd/system/{ibcm,sysinit.target.wants/ibcm-load}.service; do
		[[ $(readlink -e "$work/root/etc/$file") == "$work"/root/etc/* ]]
	done
	[[ -f $work/root/lib/modules/$release/updates/ibcm_latch.ko ]]
	# Pacemaker looks for its agents nowhere else.
	[[ $(cd "$work/root" && find usr ! -type d) == usr/sbin/fence_ibcm ]]
	[[ $(modinfo -F version "$work/root/lib/modules/$release/updates/ibcm.ko") == "$version" ]]
	[[ $("$work/root/opt/ibcm/sbin/ibcmctl" --version) == *" $version" ]]
	file "$work/root/opt/ibcm/sbin/ibcmctl" | grep -q 'statically linked'
	grep -q '^ExecReload=/opt/ibcm/sbin/ibcmctl' "$work/root/etc/systemd/system/ibcm.service"
}

a_consumer_builds_against_what_was_installed() {
	cp -r examples/consumer "$work"
	make -C "$kdir" M="$work/consumer" IBCM_INCLUDE="$work/root/opt/ibcm/include/ibcm" \
		KBUILD_EXTRA_SYMBOLS="$work/root/opt/ibcm/lib/ibcm/$release/Module.symvers"
	[[ $(modinfo -F depends "$work/consumer/ibcm_example.ko") == *ibcm* ]]
}

the_ofed_tree_of_the_target_kernel_is_chosen() {
	local trees=$work/ofed/usr/src/ofa_kernel/x86_64 tree said
	export IBCM_ROOT=$work/ofed
	mkdir -p "$IBCM_ROOT"/{"lib/modules/$release/updates",var/lib/dkms/mlnx-ofed-kernel}
	said=$(scripts/build-module "$kdir" "$work/out" 2>&1) && return 1
	[[ $said == *"DKMS has not built mlnx-ofed-kernel"* ]]
	[[ $(dkms_tree=$IBCM_ROOT/var/lib/dkms bash -c '. packaging/dkms.conf; echo "${BUILD_DEPENDS[@]}"') == mlnx-ofed-kernel ]]
	rmdir "$IBCM_ROOT/var/lib/dkms/mlnx-ofed-kernel"
	touch "$IBCM_ROOT/lib/modules/$release/updates/ib_core.ko"
	# As in a real tree, autoconf.h hides the kernel's, and the headers need compat-2.6.h, which brings in pr_fmt.
	for tree in 5.0.0-other "$release"; do
		said=$(scripts/build-module "$kdir" "$work/out" 2>&1) && return 1
		[[ $said == *"build tree for that kernel is missing"* ]]
		mkdir -p "$trees/$tree"/include/{rdma,linux,generated}
		echo "#define CONFIG_MLX5_CORE 1" >"$trees/$tree/include/generated/autoconf.h"
		printf '#define LINUX_BACKPORT(name) backport_##name\n#include <linux/module.h>\n' >"$trees/$tree/include/linux/compat-2.6.h"
		grep -w ib_register_client "$kdir/Module.symvers" | sed 's/^0x[0-9a-f]*/0x0fed0fed/; s/drivers/ofed/' >"$trees/$tree/Module.symvers"
		printf '#pragma message "headers of %s"\nint LINUX_BACKPORT(call)(void);\n#include_next <rdma/ib_verbs.h>\n' "$tree" \
			>"$trees/$tree/include/rdma/ib_verbs.h"
	done
	said=$(scripts/build-module "$kdir" "$work/out" IBCM_ONE_FILE=y KCFLAGS=-Werror 2>&1)
	[[ $said == *"headers of $release"* ]]
	modprobe --dump-modversions "$work/out/ibcm.ko" | grep -q '0x0fed0fed.ib_register_client'
}

the_module_builds_for_arm64() {
	scripts/kernel arm64 --build IBCM_ONE_FILE=y KCFLAGS=-Werror
	file "$BUILD/arm64/ibcm.ko" | grep -q aarch64
}

# "make test-packages" also installs them in a guest.
dkms_builds_the_debs_source() {
	local dkms=(--dkmstree "$work/dkms" --sourcetree "$work/deb/usr/src" -m ibcm -v "$version")
	flock build/.packages make deb
	dpkg -x "dist/ibcm-dkms_${version}_all.deb" "$work/deb"
	mkdir "$work/dkms"
	# Not the machine's signing key, and not a new one either.
	sign_file=/nonexistent dkms build "${dkms[@]}" -k "$release" --kernelsourcedir "$kdir"
	grep -q __ibcm_listen "$work/dkms/ibcm/$version/$release"/*/module/Module.symvers
}

# Only simulated, since this machine is to gain no module. "make test-boot" installs the packages for real.
apt_can_do_what_the_manual_says() {
	local line
	line=$(sed -n 's/^[$] sudo apt install //p' docs/install.md)
	flock build/.packages sh -c "make deb && apt install --simulate $line" >"$work/apt"
	[[ $(grep -cE '^Conf (ibcm-dkms|ibcmctl) ' "$work/apt") == 2 ]]
}

the_rpms_hold_their_files() {
	flock build/.packages make rpm
	rpm -qlp dist/ibcm-dkms-"$version"-*.rpm | grep -qx "/usr/src/ibcm-$version/dkms.conf"
	rpm -qp --scripts dist/ibcm-dkms-"$version"-*.rpm | grep -q "dkms install -m ibcm -v $version"
	rpm -qcp dist/ibcmctl-"$version"-*.rpm | grep -qx /etc/ibcm/ibcm.toml
}

# In a copy-on-write view of this machine, so it needs root.
removing_the_rpms_rebuilds_the_initramfs() {
	flock build/.packages make rpm
	mkdir "$work/view"
	unshare --mount bash -exc "$(declare -f with_dracut; declare -p CACHE TOP work release version); with_dracut"
}

with_dracut() {
	local root=$work/view/root image=/boot/initrd.img-$release kernel=$CACHE/kernels/6.1
	mount -t tmpfs none "$work/view"
	mkdir "$work"/view/{root,upper,work}
	mount -t overlay none -o "lowerdir=/,upperdir=$work/view/upper,workdir=$work/view/work" "$root"
	mount --rbind /dev "$root/dev"
	mount -t proc none "$root/proc"
	mkdir -p "$root$CACHE" "$root"/{boot,lib/modules/"$release"/kernel/drivers}
	mount --bind "$CACHE" "$root$CACHE"
	cp -a "$CACHE"/dracut/{usr,etc} dist/ibcm{-dkms,ctl}-"$version"-*.rpm "$root"
	cp -r "$kernel/root/lib/modules/$release"/modules.{order,builtin*} "$root/lib/modules/$release"
	cp -r "$kernel/root/lib/modules/$release/kernel/drivers/infiniband" "$root/lib/modules/$release/kernel/drivers"
	ln -s "$kernel/build" "$root/lib/modules/$release/build"
	echo 'add_drivers+=" ib_cm "; dracutmodules+=" kernel-modules base "; hostonly=no' >"$root/etc/dracut.conf.d/rdma.conf"
	chroot "$root" sh -c 'KCFLAGS=-g0 rpm -i --nodeps /ibcm*.rpm && dracut --force --regenerate-all'
	[[ $(chroot "$root" lsinitrd "$image" | grep -cE '/ibcm[.](ko|conf)') == 2 ]]
	chroot "$root" rpm -e ibcm-dkms ibcmctl
	chroot "$root" lsinitrd "$image" >"$work/listing"
	grep -q ib_cm.ko "$work/listing"
	[[ $(<"$work/listing") != *ibcm* ]]
}

both_shells_complete() {
	# shellcheck disable=SC2016 # for the inner shell
	[[ $(bash -c '. packaging/ibcmctl.bash; COMP_WORDS=(ibcmctl listen add a --cl) COMP_CWORD=4
		_ibcmctl ibcmctl --cl; echo "${COMPREPLY[@]}"') == --claimed-from ]]
	[[ $(zsh -fc 'compadd() { echo "$@"; }; words=(ibcmctl sa policy ""); CURRENT=4; . packaging/ibcmctl.zsh') == "-- set --help" ]]
}

failed=0
tests=(installs_from_a_clone a_consumer_builds_against_what_was_installed the_ofed_tree_of_the_target_kernel_is_chosen
	the_module_builds_for_arm64 dkms_builds_the_debs_source apt_can_do_what_the_manual_says the_rpms_hold_their_files
	removing_the_rpms_rebuilds_the_initramfs both_shells_complete)
(($# == 0)) || tests=("$@")
printf 'TAP version 13\n1..%d\n' "${#tests[@]}"
for i in "${!tests[@]}"; do
	(set -ex; "${tests[i]}") >"$work/log" 2>&1
	status=$?
	((status == 0)) || { tail -n 15 "$work/log" | sed 's/^/# /'; printf 'not '; failed=1; }
	echo "ok $((i + 1)) - build: ${tests[i]//_/ }"
done
exit $failed
