# SPDX-License-Identifier: GPL-2.0
# The portable code, built for this machine.

PORTABLE := $(foreach dir,base consensus store machine replica,$(wildcard ../../kmod/$(dir)/*.[ch]))

$(O)/core: core.c $(PORTABLE) ../../kmod/wire/message.c ../../userspace-tools/shim/shim.c
	mkdir -p $(O)
	$(CC) $(CFLAGS) $(STANDARD) -fno-strict-aliasing -Wall -Werror -D_GNU_SOURCE \
		-I../../kmod -I../.. -I../../userspace-tools/shim -o $@ $(filter %.c,$^) -lxxhash

.PHONY: core
core: $(O)/core
	@for size in 8 128; do rate=$$($< $$size) && echo "$$rate entries of $$size B a second"; done
