# SPDX-License-Identifier: GPL-2.0

obj-m := ibcm.o
ibcm-y := $(addprefix kmod/, \
	main.o device.o hook.o ftrace.o gate.o receive.o tap.o config.o traffic.o trace.o \
	mad/wire.o mad/ends.o mad/address.o mad/reply.o \
	listen/spec.o listen/expand.o listen/table.o listen/match.o \
	listen/admit.o listen/paths.o listen/lap.o listen/limit.o listen/reject.o listen/consumer.o \
	txn/dedup.o txn/client.o txn/responder.o \
	sa/record.o sa/policy.o sa/query.o sa/cache.o \
	netlink/ops.o netlink/family.o netlink/status.o netlink/listen.o netlink/explain.o \
	netlink/settings.o netlink/stage.o netlink/sa.o netlink/monitor.o)

# Parsing the kernel's headers is most of a build. DKMS, which builds again for
# each new kernel, does it once. So static names and macros must be unique in kmod/.
ifeq ($(IBCM_ONE_FILE),y)
parts := $(filter-out kmod/trace.o,$(ibcm-y)) kmod/trace.o
ibcm-y := whole.o
$(obj)/whole.c: $(src)/Kbuild
	printf '#include "%s"\n' $(parts:.o=.c) >$@
endif

ccflags-y := -I$(src)/kmod -I$(src)/kmod/include -include $(src)/kmod/compat.h \
	-DIBCM_VERSION='"$(shell cat $(src)/VERSION)"' \
	$(if $(wildcard $(srctree)/include/linux/unaligned.h),-DIBCM_HAVE_LINUX_UNALIGNED)

# A vendor OFED's headers must come before the kernel's own. The Makefile finds them.
ifneq ($(IBCM_OFED),)
NOSTDINC_FLAGS += -I$(IBCM_OFED)/include -I$(IBCM_OFED)/include/uapi
endif

$(obj)/kmod/main.o $(obj)/kmod/netlink/status.o: $(src)/VERSION

ifeq ($(IBCM_TESTS),y)
obj-m += ibcm_example.o ibcm_sim.o ibcm_probe.o ibcm_foreign.o
ibcm_example-y := $(addprefix examples/consumer/, main.o listen.o echo.o)
ibcm_sim-y := $(addprefix test/modules/, sim_verbs.o sim_sma.o)
ibcm_probe-y := test/modules/probe.o
ibcm_foreign-y := test/modules/foreign.o
endif
