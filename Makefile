# SPDX-License-Identifier: GPL-2.0
#
#   make [KDIR=...]   paxlog.ko and the tools
#   make install      also takes DESTDIR and PREFIX
#   make install-dkms the same, but DKMS builds the module, now and for each new kernel
#   make deb          Debian packages, in build/deb
#
#   make demo         three nodes in a throw-away VM
#   make shell        a prompt in that VM
#   make test         all but the long tests; TESTS="sim kunit NAME..." chooses
#   make bench        paxlog beside its peers; takes LOADS, SYSTEMS, REPEATS, and HOSTS with DISKS
#   make soak         the tests that take a long time, in guests and in the simulator
#   make arm64        cross-compiles the module and the tools
#   make lint, make format, make clean
#
# The second group installs the Debian packages that it needs.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
BUILD ?= build
override BUILD := $(abspath $(BUILD))
export BUILD

include userspace-tools/version.mk

MAKEFLAGS += --no-print-directory

.PHONY: all module kdir-module tools install install-tools install-dkms deb arm64 setup \
	checked-module programs selftest-programs bench-programs fault-programs format-programs \
	fuzz-programs sim-programs demo shell test bench soak lint format clean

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
DKMS_DIR = $(DESTDIR)/usr/src/paxlog-$(VERSION)

module: kdir-module
	cp $(KDIR_BUILD)/paxlog.ko $(KDIR_BUILD)/Module.symvers .

kdir-module:
	@test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }
	+@$(call kbuild,$(KDIR),$(KDIR_BUILD),modules)

tools:
	$(MAKE) -C userspace-tools O=$(BUILD)/tools all

# Kbuild runs depmod even in a staging tree, where its output would end up in a package.
install: kdir-module install-tools
	$(MAKE) -C $(KDIR) M=$(KDIR_BUILD) \
		$(if $(DESTDIR),INSTALL_MOD_PATH=$(abspath $(DESTDIR))) DEPMOD=true modules_install
	$(if $(DESTDIR),,depmod -a $(MODULE_RELEASE))
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/paxlog/$(MODULE_RELEASE) \
		kmod/api/paxlog_kernel.h $(KDIR_BUILD)/Module.symvers

install-tools: tools
	$(MAKE) -C userspace-tools O=$(BUILD)/tools PREFIX=$(PREFIX) \
		DESTDIR=$(abspath $(DESTDIR)) install

# DKMS takes a version that it has built once to be up to date, so that is removed first.
install-dkms: install-tools
	$(if $(DESTDIR),,[ -z "$$(dkms status paxlog/$(VERSION))" ] || \
		dkms remove paxlog/$(VERSION) --all)
	rm -rf '$(DKMS_DIR)'
	find Kbuild kmod uapi \( -name '*.[ch]' -o -name Kbuild \) ! -path 'kmod/examples/*' \
		-exec install -D -m 644 {} $(DKMS_DIR)/{} \;
	install -m 755 packaging/dkms/keep-symbols $(DKMS_DIR)
	sed 's/@VERSION@/$(VERSION)/' packaging/dkms/dkms.conf.in | \
		install -m 644 /dev/stdin $(DKMS_DIR)/dkms.conf
	$(if $(DESTDIR),,dkms install paxlog/$(VERSION))

# dpkg wants debian/ at the top and writes beside the source, so it gets a copy.
deb:
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	cp -R Kbuild Makefile README.md docs kmod packaging packaging/debian uapi userspace-tools \
		$(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u BUILD -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign

# module-6.1, module-6.12, module-7.3, module-debug: for the guests' kernels.
module-%: setup
	+@kernel=$$(tests/vm/kernel $*) && tests/vm/toolchain $$kernel $(MAKE) KERNEL=$$kernel \
		$(if $(filter debug,$*),PAXLOG_KUNIT=y) checked-module

CHECKED_BUILD = $(BUILD)/$(notdir $(KERNEL))
CHECKED_FLAGS = W=1 KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES=

# Kbuild does not link the examples again when only the module's symbols have changed.
checked-module:
	+@$(call kbuild,$(KERNEL)/build,$(CHECKED_BUILD),$(CHECKED_FLAGS) modules)
	@find $(CHECKED_BUILD)/kmod/examples -name Module.symvers \
		! -newer $(CHECKED_BUILD)/Module.symvers -delete
	@$(MAKE) -C $(KERNEL)/build M=$(CHECKED_BUILD)/kmod/examples $(CHECKED_FLAGS) \
		KCPPFLAGS=-I$(CURDIR)/kmod/api KBUILD_EXTRA_SYMBOLS=$(CHECKED_BUILD)/Module.symvers \
		modules

# Debian 13's cross compiler is GCC 14, which has all of C23 that the tools use.
arm64: module-arm64
	+@tests/vm/toolchain $$(tests/vm/kernel arm64) $(MAKE) -C userspace-tools \
		O=$(BUILD)/arm64/tools CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		PKG_CONFIG=aarch64-linux-gnu-pkg-config CFLAGS='-O2 -Werror' GCC_MIN=14 all

# What a guest finds in its PATH.
programs: tools selftest-programs fault-programs

selftest-programs:
	$(MAKE) -C tests/selftests O=$(BUILD)/selftests

fault-programs:
	$(MAKE) -C tests/faults O=$(BUILD)/faults

format-programs: tools
	$(MAKE) -C tests/format O=$(BUILD)/format TOOLS=$(BUILD)/tools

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
	@tests/install/run
	$(MAKE) arm64
	$(MAKE) -C tests/sim O=$(BUILD)/sim soak

lint:
	@tests/lint

format: setup
	git ls-files -z '*.[ch]' | xargs -0 clang-format-22 -i
	git ls-files -z '*.go' | xargs -0 -r gofmt -w

clean:
	rm -rf $(BUILD) paxlog.ko Module.symvers
