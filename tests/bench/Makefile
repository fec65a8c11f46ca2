# SPDX-License-Identifier: GPL-2.0
O ?= ../../build/bench
CFLAGS ?= -O2 -g

$(O)/loadgen: $(wildcard *.c *.h)
	mkdir -p $(O)
	$(CC) $(CFLAGS) -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
		-Werror -D_GNU_SOURCE -pthread -o $@ $(filter %.c,$^) -luring -lraft -luv
