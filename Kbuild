# SPDX-License-Identifier: GPL-2.0

obj-m := ibcm.o ibcm_latch.o
ibcm_latch-y := kmod/latch.o
ibcm-y := $(addprefix kmod/, \
	main.o \
	netlink/netlink.o netlink/ops.o netlink/family.o netlink/status.o netlink/listen.o \
	netlink/explain.o netlink/settings.o netlink/sections.o netlink/stage.o netlink/sa.o \
	netlink/monitor.o netlink/conn.o netlink/ban.o netlink/group.o netlink/history.o netlink/node.o \
	netlink/mad_limit.o netlink/snapshot.o netlink/selftest.o netlink/swap.o netlink/inherit.o \
	netlink/bypass.o \
	attach/device.o attach/hook.o attach/receive.o attach/gate.o \
	attach/probes.o attach/send.o attach/health.o attach/tally.o attach/smp_filter.o attach/devx.o attach/scan.o \
	cm/admit.o cm/outgoing.o cm/lap.o cm/reject.o cm/identity.o cm/selftest.o cm/loop.o \
	api/consumer.o api/readdress.o api/responder.o \
	conn/table.o conn/follow.o conn/guard.o conn/guid.o conn/quota.o conn/expire.o \
	conn/view.o conn/select.o conn/end.o conn/dreq.o conn/scan.o conn/inherit.o \
	qp/qp.o qp/access.o qp/modify.o qp/stop.o qp/scan.o qp/bypass.o \
	mgmt/sa_policy.o mgmt/sa_cache.o mgmt/sa_path.o mgmt/limits.o mgmt/flood.o mgmt/server.o \
	mgmt/queue.o mgmt/holds.o mgmt/dedup.o \
	policy/judge.o policy/limit.o policy/listens.o policy/config.o policy/devx.o policy/local.o \
	host/tuple.o host/bans.o host/nodes.o host/inquiry.o host/named.o \
	host/history.o host/report.o host/local_gid.o \
	port/port.o port/event.o port/traffic.o port/trace.o port/sender.o port/client.o \
	port/subnet.o port/vlan_pkey.o port/sa_query.o port/cm_ids.o port/names.o port/address.o \
	match/spec.o match/expand.o match/table.o match/match.o match/member.o match/set.o \
	match/groups.o match/shortcut.o match/slots.o match/visit.o \
	mad/wire.o mad/paths.o mad/sa_record.o mad/address.o mad/reply.o \
	base/shared.o base/device_id.o base/deferred_free.o base/mode.o base/owner.o)

# Parsing the kernel's headers is most of a build. DKMS, which builds again for
# each new kernel, does it once. So static names and macros must be unique in kmod/.
ifeq ($(IBCM_ONE_FILE),y)
parts := $(filter-out kmod/port/trace.o,$(ibcm-y)) kmod/port/trace.o
ibcm-y := whole.o
$(obj)/whole.c: $(src)/Kbuild
	printf '#include "%s"\n' $(parts:.o=.c) >$@
endif

# A vendor OFED's headers come before the kernel's own, and need its compat header. Its
# autoconf.h hides the kernel's, which is still needed. scripts/build-module finds the tree.
ifneq ($(IBCM_OFED),)
NOSTDINC_FLAGS += -include $(objtree)/include/generated/autoconf.h \
	-I$(IBCM_OFED)/include -I$(IBCM_OFED)/include/uapi
ofed-flags := -D__OFED_BUILD__ -include $(IBCM_OFED)/include/linux/compat-2.6.h
endif

ccflags-y := $(ofed-flags) -I$(obj) -I$(src)/kmod -I$(src)/kmod/include -include $(src)/kmod/compat.h \
	-DIBCM_VERSION='"$(shell cat $(src)/VERSION)"'

$(obj)/kmod/main.o $(obj)/kmod/netlink/status.o: $(src)/VERSION

ifeq ($(IBCM_TESTS),y)
obj-m += ibcm_example.o ibcm_sim.o ibcm_probe.o ibcm_foreign.o ibcm_meddler.o mlx5_ib.o
ibcm_example-y := $(addprefix examples/consumer/, main.o listen.o echo.o)
ibcm_sim-y := $(addprefix test/modules/, sim_verbs.o sim_sma.o sim_qp.o sim_owners.o sim_mlx5.o)
ibcm_probe-y := test/modules/probe.o
ibcm_foreign-y := test/modules/foreign.o
ibcm_meddler-y := test/modules/meddler.o
mlx5_ib-y := test/modules/mlx5_ib.o
endif

# The probes run again when the kernel, the OFED or the flags change. No warning counts in them.
quiet_cmd_probe = PROBE   $@
      cmd_probe = : $(KERNELRELEASE) $(abspath $(objtree)); \
	$(CONFIG_SHELL) $(src)/scripts/probe $< $(objtree)/Module.symvers $(CC) $(filter-out -W%,$(c_flags)) >$@
$(obj)/probed.h: $(src)/kmod/compat-probes.c $(objtree)/include/generated/autoconf.h \
		 $(addsuffix /Module.symvers,$(IBCM_OFED)) FORCE
	$(call if_changed,probe)
targets += probed.h
$(addprefix $(obj)/,$(foreach module,$(obj-m),$($(module:.o=-y)))): $(obj)/probed.h
