# SPDX-License-Identifier: GPL-2.0
# The module's pure files, built as programs. Run from the top folder: make -f test/native/Makefile.

OUT := build/native
KSRC := $(shell scripts/kernel source)
PURE := $(addprefix kmod/,base/device_id.c match/spec.c match/expand.c match/table.c match/match.c \
	match/member.c match/set.c match/groups.c match/shortcut.c match/slots.c match/visit.c \
	mad/wire.c mad/paths.c mad/sa_record.c) $(KSRC)/lib/rbtree.c
NEEDS := $(PURE) $(wildcard kmod/*/*.h kmod/include/*/*.h test/native/*.h) $(OUT)/include/.stamp
FLAGS := -g -Wall -Werror -Wno-psabi -fno-strict-aliasing -D_GNU_SOURCE -include test/native/shim.h -I$(OUT)/include -Ikmod -Ikmod/include
CHECKED := -O1 -DCONFIG_LOCKDEP -fsanitize=address,undefined -fno-sanitize-recover=all
LIKE_KERNEL := -O2 -mno-sse -mno-mmx -mno-80387 -mno-red-zone -fno-strict-overflow -fstack-protector-strong \
	-fno-delete-null-pointer-checks -fconserve-stack -fno-pie -no-pie

all: $(addprefix $(OUT)/,unit64 unit32 fuzz-match fuzz-mad limits connections overload parallel bench)

$(OUT)/unit64 $(OUT)/unit32: $(OUT)/unit%: test/native/unit.c test/native/model.c $(NEEDS)
	$(CC) -m$* $(FLAGS) $(CHECKED) -o $@ $(filter %.c,$^)

$(OUT)/fuzz-%: test/native/fuzz-%.c test/native/model.c $(NEEDS)
	clang $(FLAGS) $(CHECKED) -fsanitize=fuzzer -o $@ $(filter %.c,$^)

BENCH := $(addprefix test/bench/,bench.c bench.h baseline.c baseline.h) $(NEEDS)
WORLD := $(addprefix kmod/,api/readdress.c attach/receive.c base/mode.c cm/admit.c conn/end.c conn/expire.c \
	conn/follow.c conn/guard.c conn/guid.c conn/quota.c conn/select.c conn/table.c conn/view.c host/bans.c \
	host/history.c host/report.c host/tuple.c mad/address.c mgmt/flood.c mgmt/limits.c mgmt/queue.c mgmt/server.c \
	policy/judge.c policy/limit.c policy/local.c port/event.c port/subnet.c port/traffic.c port/vlan_pkey.c qp/qp.c) \
	$(addprefix test/native/,world.c clock.c model.c absent.c) $(KSRC)/lib/siphash.c
KERNEL := -include test/native/kernel.h -DBITS_PER_LONG=64 -fno-pie -no-pie

$(OUT)/world.o: $(WORLD) $(NEEDS)
	$(CC) $(FLAGS) $(KERNEL) $(CHECKED) -r -nostdlib -o $@ $(filter %.c,$^)

$(OUT)/limits $(OUT)/connections $(OUT)/overload: $(OUT)/%: test/native/%.c $(OUT)/world.o
	$(CC) $(FLAGS) $(KERNEL) $(CHECKED) -o $@ $^

$(OUT)/parallel: test/native/parallel.c $(WORLD) $(NEEDS)
	$(CC) $(FLAGS) $(KERNEL) -O1 -DCONFIG_LOCKDEP -fsanitize=thread -pthread -o $@ $(filter %.c,$^)

$(OUT)/bench: test/bench/matcher.c $(BENCH)
	$(CC) $(FLAGS) $(LIKE_KERNEL) -o $@ $(filter %.c,$^)

# The kernel's own rb-tree, list, SipHash and MAD definitions; shim.h stands in for its other headers.
$(OUT)/include/.stamp: test/native/Makefile
	mkdir -p $(@D)/linux $(@D)/rdma $(@D)/asm $(@D)/trace
	ln -sf $(KSRC)/include/linux/rbtree*.h $(addprefix $(KSRC)/include/linux/,list.h siphash.h) $(@D)/linux
	cd $(@D)/linux && touch $(addsuffix .h,atomic bitops compiler completion container_of cred ctype delay err export hash kernel ktime \
		log2 math64 minmax mm module mutex poison random rcupdate refcount sched seqlock slab sort spinlock srcu string stringify \
		time64 unaligned workqueue xarray)
	cd $(@D) && touch asm/barrier.h trace/define_trace.h $(addprefix rdma/,ib_cache.h ib_cm.h ib_verbs.h opa_addr.h)
	echo '#pragma once' >$(@D)/rdma/ib_mad.h
	sed -n '/^#define[[:space:]]*\(IB_MGMT_\|OPA_MGMT_BASE\|IB_BM_\)/p; /^struct ib_mad_hdr {/,/^}/p' \
		$(KSRC)/include/rdma/ib_mad.h >>$(@D)/rdma/ib_mad.h
	touch $@
