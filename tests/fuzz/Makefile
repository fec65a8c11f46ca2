# SPDX-License-Identifier: GPL-2.0
# The fuzzers, with ASan and UBSan, and the program that makes their seeds.

include ../../userspace-tools/compiler.mk

TOP := $(abspath ../..)
O ?= $(TOP)/build/fuzz
override O := $(abspath $(O))
FLAGS := $(STANDARD) -g -O1 -D_GNU_SOURCE -fno-strict-aliasing -Werror -Wall -Wextra \
	-Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-Ikernel -I$(TOP)/kmod -I$(TOP) -I$(TOP)/uapi -I$(TOP)/userspace-tools/shim

FUZZERS := $(addprefix $(O)/,disk frame handshake message token wire)
core := $(foreach dir,base consensus store machine replica,$(wildcard $(TOP)/kmod/$(dir)/*.c))
replica := $(core:$(TOP)/%.c=$(O)/%.o) $(O)/kmod/wire/message.o $(O)/tests/fuzz/host.o \
	$(O)/tests/fuzz/checksum.o

.PHONY: all

all: $(FUZZERS) $(O)/seeds

$(O)/disk $(O)/wire $(O)/seeds: $(replica)
$(O)/frame: $(O)/kmod/wire/frame.o $(O)/userspace-tools/shim/shim.o
$(O)/handshake: $(O)/kmod/wire/noise.o $(O)/kmod/wire/noise_hello.o
$(O)/handshake: LDLIBS += -lb2 -lsodium
$(O)/message: $(O)/kmod/wire/message.o $(O)/userspace-tools/shim/shim.o
$(O)/token $(O)/seeds: $(O)/userspace-tools/cli/token.o

$(FUZZERS): LDFLAGS += -fsanitize=fuzzer
$(FUZZERS) $(O)/seeds: $(O)/%: $(O)/tests/fuzz/%.o
	clang-22 $(FLAGS) $(LDFLAGS) -o $@ $^ -lxxhash $(LDLIBS)

$(O)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	clang-22 $(FLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(O)/*/*/*.d)
