# SPDX-License-Identifier: GPL-2.0
# The module's pure files, built as programs. Run from the top folder: make -f test/native/Makefile.

OUT := build/native
KSRC := $(shell scripts/kernel source)
PURE := $(addprefix kmod/,base/device_id.c match/spec.c match/expand.c match/table.c match/match.c \
	match/member.c match/set.c match/groups.c match/shortcut.c mad/wire.c mad/ends.c mad/sa_record.c) $(KSRC)/lib/rbtree.c
NEEDS := $(PURE) $(wildcard kmod/*/*.h kmod/include/*/*.h test/native/*.h) $(OUT)/include/.stamp
FLAGS := -g -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE -include test/native/shim.h -I$(OUT)/include -Ikmod -Ikmod/include
CHECKED := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
LIKE_KERNEL := -O2 -mno-sse -mno-mmx -mno-80387 -mno-red-zone -fno-strict-overflow -fstack-protector-strong \
	-fno-delete-null-pointer-checks -fconserve-stack -fno-pie -no-pie

all: $(addprefix $(OUT)/,unit64 unit32 fuzz-match fuzz-mad bench)

$(OUT)/unit64 $(OUT)/unit32: $(OUT)/unit%: test/native/unit.c test/native/model.c $(NEEDS)
	$(CC) -m$* $(FLAGS) $(CHECKED) -o $@ $(filter %.c,$^)

$(OUT)/fuzz-%: test/native/fuzz-%.c test/native/model.c $(NEEDS)
	clang $(FLAGS) $(CHECKED) -fsanitize=fuzzer -o $@ $(filter %.c,$^)

$(OUT)/bench: test/bench/matcher.c test/bench/baseline.c test/bench/baseline.h $(NEEDS)
	$(CC) $(FLAGS) $(LIKE_KERNEL) -pthread -o $@ $(filter %.c,$^)

# The kernel's own rb-tree and MAD definitions; shim.h stands in for its other headers.
$(OUT)/include/.stamp: test/native/Makefile
	mkdir -p $(@D)/linux $(@D)/rdma
	ln -sf $(KSRC)/include/linux/rbtree*.h $(@D)/linux
	cd $(@D)/linux && touch $(addsuffix .h,atomic bitops compiler container_of ctype err export kernel minmax preempt \
		rcupdate sched seqlock slab sort string stringify vmalloc)
	sed -n '/^#define[[:space:]]*\(IB_MGMT_\|OPA_MGMT_BASE\|IB_BM_\)/p; /^struct ib_mad_hdr {/,/^}/p' \
		$(KSRC)/include/rdma/ib_mad.h >$(@D)/rdma/ib_mad.h
	touch $@
