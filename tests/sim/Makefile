# SPDX-License-Identifier: GPL-2.0
#
#   make [O=DIR]    DIR/sim, and DIR/sanitized/sim with ASan and UBSan
#   make check      every test, then a slice of each under the sanitizers; prints TAP
#   make soak       SEEDS seeds of the random test, from FIRST on
#   make coverage   branch coverage of the portable code; fails below COVERAGE_MIN per cent
#   make mutants    plants each bug in mutants/, or those in MUTANTS, and expects a test to fail
#   make elections  the time and bytes of ELECTIONS elections of each kind, in each setting

include ../../userspace-tools/compiler.mk

TOP := $(abspath ../..)
O ?= $(TOP)/build/sim
override O := $(abspath $(O))
KMOD ?= $(TOP)/kmod
JOBS ?= $(shell nproc)
FIRST ?= 0
SEEDS ?= 100000
ELECTIONS ?= 10000
COVERAGE_MIN := 90
SANITIZED_PERCENT := 10

FLAVOUR_CFLAGS ?= -O2
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
SIM_CFLAGS := $(STANDARD) -g -D_GNU_SOURCE -fno-strict-aliasing -Werror -Wall -Wextra \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	-I$(KMOD) -I$(TOP) -I$(TOP)/userspace-tools/shim $(FLAVOUR_CFLAGS) $(CFLAGS)

core := $(sort $(wildcard $(foreach dir,base consensus store machine replica,$(KMOD)/$(dir)/*.c))) \
	$(KMOD)/wire/message.c
objects := $(core:$(KMOD)/%.c=$(O)/kmod/%.o) $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c */*.c)))

.PHONY: all sanitized check soak coverage mutants elections

all: $(O)/sim sanitized

sanitized:
	$(MAKE) O=$(O)/sanitized FLAVOUR_CFLAGS='$(SANITIZE)' $(O)/sanitized/sim

$(O)/sim: $(objects)
	$(CC) $(SIM_CFLAGS) $(CORE_CFLAGS) $(LDFLAGS) -o $@ $^ -lxxhash

$(O)/kmod/%.o: $(KMOD)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) $(CORE_CFLAGS) -include marks.h -MMD -MP -c -o $@ $<

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) -I. $(SIM_CFLAGS) -MMD -MP -c -o $@ $<

check: all
	@$(O)/sim --jobs $(JOBS) --marks
	@echo '# Under ASan and UBSan'
	@$(O)/sanitized/sim --jobs $(JOBS) --share $(SANITIZED_PERCENT)

soak: $(O)/sim
	$(O)/sim --jobs $(JOBS) --seed $(FIRST) --seeds $(SEEDS) --failures 10

coverage:
	$(MAKE) O=$(O)/coverage CORE_CFLAGS='-O0 --coverage' $(O)/coverage/sim
	find $(O)/coverage -name '*.gcda' -delete
	$(O)/coverage/sim --jobs $(JOBS)
	./coverage $(O)/coverage $(COVERAGE_MIN)

mutants:
	+./mutate $(O)/mutants $(JOBS) $(MUTANTS)

elections: $(O)/sim
	$(O)/sim --jobs $(JOBS) --test 'failover_*' --seeds $$((2 * $(ELECTIONS))) --measure \
		>$(O)/elections.log
	./elections.py <$(O)/elections.log

-include $(objects:.o=.d)
