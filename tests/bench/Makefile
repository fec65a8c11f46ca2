# SPDX-License-Identifier: GPL-2.0
include ../../userspace-tools/compiler.mk

O ?= ../../build/bench
CFLAGS ?= -O2 -g

LIBRARY := ../../userspace-tools/lib

$(O)/loadgen: $(filter-out core%,$(wildcard *.c *.h)) $(wildcard $(LIBRARY)/*.[ch] ../../uapi/*.h)
	mkdir -p $(O)
	$(CC) $(STANDARD) $(CFLAGS) -Wall -Wextra -Wno-unused-parameter -Werror \
		-Wno-missing-field-initializers -D_GNU_SOURCE -I$(LIBRARY) -I../../uapi -pthread \
		-o $@ $(filter %.c,$^) -luring -lraft -luv -lnghttp2 -ljson-c -lsodium

-include core.mk
