# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
GO := scripts/go
export OFED

.PHONY: all module install generate demo test test-all test-packages test-boot quick lint bench soak differential fuzz deb rpm clean guest-tools FORCE

# A target node may have no Go. It can take the static ibcmctl from elsewhere.
all: module
	@if $(GO) version >/dev/null; then $(MAKE) -s ibcmctl; else echo "Built the modules only." >&2; fi

module:
	scripts/build-module "$(KDIR)" build/module IBCM_ONE_FILE=$(ONE_FILE)
	cp build/module/ibcm.ko build/module/ibcm_latch.ko build/module/Module.symvers .

ibcmctl: FORCE
	@$(GO) build -trimpath -buildvcs=false -ldflags='-s -w' -o $@ ./ctl/cmd/ibcmctl

# Without Go, this installs the ibcmctl that lies here. IBCMCTL names another.
install: module
	@if [ -z "$(IBCMCTL)" ] && $(GO) version >/dev/null 2>&1; then $(MAKE) -s ibcmctl; fi
	IBCMCTL="$(IBCMCTL)" scripts/install "$(DESTDIR)" "$(PREFIX)" "$(KDIR)"

deb rpm: ibcmctl
	scripts/package $@

generate:
	$(GO) run ./ctl/internal/specgen
	$(GO) test ./ctl/internal/cli -run TestGenerated -update

demo:
	@scripts/vm $(if $(KERNEL),--kernel $(KERNEL)) scripts/demo

test test-all quick bench soak differential fuzz:
	@test/run $@

test-packages:
	@test/run packages

test-boot:
	@test/run boot

lint:
	@scripts/lint

clean:
	rm -rf build dist ibcm.ko ibcm_latch.ko Module.symvers ibcmctl

guest-tools: ibcmctl $(addprefix build/tools/,cmtool qptool madtool wiretool difftool mlx5tool routetool nltool polld)

build/tools/cmtool build/tools/qptool build/tools/difftool: LDLIBS = -lrdmacm -libverbs
build/tools/mlx5tool: LDLIBS = -lmlx5 -libverbs
build/tools/madtool: LDLIBS = -libumad
build/tools/wiretool: $(wildcard test/tools/link.? test/tools/compose.? test/tools/peer.?) test/modules/sim_wire.h
build/tools/difftool: $(wildcard test/tools/link.? test/tools/compose.? test/tools/scenario*)
build/tools/%: test/tools/%.c test/tools/tool.h
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Werror -o $@ $(filter %.c,$^) $(LDLIBS)

build/tools/nltool build/tools/polld: FORCE
	@$(GO) build -trimpath -buildvcs=false -ldflags='-s -w' -o $@ ./ctl/test/$(@F)
