# SPDX-License-Identifier: GPL-2.0
# The program that reads the fixtures, and the fixtures unpacked. TOOLS holds the portable code, as
# userspace-tools has built it.

include ../../userspace-tools/compiler.mk

TOP := $(abspath ../..)
O ?= $(TOP)/build/format
TOOLS ?= $(TOP)/build/tools
override O := $(abspath $(O))
FLAGS := $(STANDARD) -g -D_GNU_SOURCE -fno-strict-aliasing -Werror -Wall -Wextra \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	-DHOST_BLOCKS=4096 -DHOST_ENTRY_MAX=PAXLOG_ENTRY_MAX \
	-I../fuzz/kernel -I$(TOP)/kmod -I$(TOP) -I$(TOP)/uapi -I$(TOP)/userspace-tools/shim

core := $(foreach dir,base consensus store machine replica,$(wildcard $(TOP)/kmod/$(dir)/*.c))
built := $(core:$(TOP)/%.c=$(TOOLS)/%.o) $(TOOLS)/kmod/wire/message.o $(TOOLS)/cli/token.o
own := $(addprefix tests/format/,$(wildcard *.c)) tests/fuzz/host.c \
	$(addprefix kmod/wire/,frame.c noise.c noise_hello.c)

.PHONY: all
.DELETE_ON_ERROR:

all: $(O)/format $(O)/1/unpacked

$(O)/format: $(own:%.c=$(O)/%.o) $(built)
	$(CC) -o $@ $^ -lxxhash -lsodium -lb2

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(O)/1/unpacked: $(wildcard 1/*) | $(O)/format
	rm -rf $(@D) && cp -r 1 $(@D)
	cd $(@D) && tar -xf recorded.tar.xz && xz -d backup.xz && \
		for image in *.img; do ../format mask $$image || exit; done && \
		sha256sum --quiet --check SHA256SUMS
	touch $@

-include $(wildcard $(O)/*/*/*.d)
