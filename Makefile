# SPDX-License-Identifier: GPL-2.0
#
#   make [KDIR=...]   paxlog.ko and the tools
#   make install      also takes DESTDIR and PREFIX
#   make demo         three nodes in a throw-away VM
#   make shell        a prompt in that VM
#   make test         everything; TESTS="sim kunit NAME..." chooses
#   make bench        paxlog beside its peers; takes LOADS, SYSTEMS, REPEATS, and HOSTS with DISKS
#   make soak         the tests that take a long time, in guests and in the simulator
#   make lint, make format, make clean
#
# Everything but the first two installs the Debian packages that it needs.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
BUILD ?= build
override BUILD := $(abspath $(BUILD))
export BUILD

MAKEFLAGS += --no-print-directory

.PHONY: all module kdir-module tools install setup programs selftest-programs \
	bench-programs fault-programs fuzz-programs sim-programs demo shell test bench soak \
	lint format clean

all: module tools

# $(call kbuild,KDIR,DIR,ARGUMENTS)
# Kbuild puts objects beside their sources, so each kernel builds in its own tree of links.
define kbuild
mkdir -p $(2) && find $(2) -xtype l -delete && \
find Kbuild kmod uapi $(wildcard tests/kunit) \( -name '*.[ch]' -o -name Kbuild \) \
	! -name '*.mod.c' -printf '%p\n' | while read -r file; do \
	[ $(2)/$$file -ef $$file ] || { mkdir -p $(2)/$$(dirname $$file) && \
		ln -sf $(CURDIR)/$$file $(2)/$$file; } || exit; \
done && $(MAKE) -C $(1) M=$(2) $(3)
endef

KDIR_BUILD = $(BUILD)/kdir$(subst /,-,$(realpath $(KDIR)))
MODULE_RELEASE = $$(modinfo -F vermagic $(KDIR_BUILD)/paxlog.ko | cut -d' ' -f1)

module: kdir-module
	cp $(KDIR_BUILD)/paxlog.ko $(KDIR_BUILD)/Module.symvers .

kdir-module:
	@test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }
	+@$(call kbuild,$(KDIR),$(KDIR_BUILD),modules)

tools:
	$(MAKE) -C userspace-tools O=$(BUILD)/tools all

# Kbuild runs depmod even in a staging tree, where its output would end up in a package.
install: kdir-module tools
	$(MAKE) -C $(KDIR) M=$(KDIR_BUILD) \
		$(if $(DESTDIR),INSTALL_MOD_PATH=$(abspath $(DESTDIR))) DEPMOD=true modules_install
	$(if $(DESTDIR),,depmod -a $(MODULE_RELEASE))
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/paxlog/$(MODULE_RELEASE) \
		kmod/api/paxlog_kernel.h $(KDIR_BUILD)/Module.symvers
	$(MAKE) -C userspace-tools O=$(BUILD)/tools PREFIX=$(PREFIX) \
		DESTDIR=$(abspath $(DESTDIR)) install

# module-6.1, module-6.12, module-debug: for the guests' kernels. Any warning is an error.
module-%: setup
	+@kernel=$$(tests/vm/kernel $*) && $(call kbuild,$$kernel/build,$(BUILD)/$${kernel##*/}, \
		W=1 KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= \
		$(if $(filter debug,$*),PAXLOG_KUNIT=y) modules) && \
	$(MAKE) -C $$kernel/build M=$(BUILD)/$${kernel##*/}/kmod/examples/counter \
		W=1 KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= KCPPFLAGS=-I$(CURDIR)/kmod/api \
		KBUILD_EXTRA_SYMBOLS=$(BUILD)/$${kernel##*/}/Module.symvers modules

# What a guest finds in its PATH.
programs: tools selftest-programs fault-programs

selftest-programs:
	$(MAKE) -C tests/selftests O=$(BUILD)/selftests

fault-programs:
	$(MAKE) -C tests/faults O=$(BUILD)/faults

fuzz-programs:
	$(MAKE) -C tests/fuzz O=$(BUILD)/fuzz

sim-programs:
	$(MAKE) -C tests/sim O=$(BUILD)/sim all

bench-programs:
	$(MAKE) -C tests/bench O=$(BUILD)/bench

setup:
	@tests/vm/setup

demo:
	@tests/vm/run --disks 3 tests/vm/demo

shell:
	@tests/vm/run --disks 3 --interactive bash --rcfile tests/vm/shellrc

test:
	@tests/run $(TESTS)

bench:
	@tests/bench/run

soak: setup
	@SOAK=1 tests/run
	@tests/soak/run
	@tests/faults/soak
	$(MAKE) -C tests/sim O=$(BUILD)/sim soak

lint:
	@tests/lint

format: setup
	git ls-files -z '*.[ch]' | xargs -0 clang-format -i
	git ls-files -z '*.go' | xargs -0 -r gofmt -w

clean:
	rm -rf $(BUILD) paxlog.ko Module.symvers
