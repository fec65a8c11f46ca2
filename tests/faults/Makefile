# SPDX-License-Identifier: GPL-2.0
# The fault tests' programs. Guests find them in their PATH.

include ../../userspace-tools/compiler.mk

TOP := ../..
O ?= $(TOP)/build/faults
override O := $(abspath $(O))
CFLAGS ?= -O2 -g
LIB := $(TOP)/userspace-tools/lib
FLAGS := $(STANDARD) -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wno-unused-parameter -Werror \
	-I$(TOP)/uapi -I$(LIB) -pthread
HEADERS := $(wildcard *.h $(TOP)/uapi/*.h $(LIB)/*.h $(TOP)/kmod/store/*.h)
CLIENTS := $(addprefix $(O)/,agent audit crash-record crash-replay hoard)

.PHONY: all
.DELETE_ON_ERROR:

all: $(CLIENTS) $(O)/bump $(O)/hog $(O)/scribble $(O)/starve.so

$(CLIENTS): payload.c $(LIB)/libpaxlog.c

$(O)/scribble: $(TOP)/kmod/store/layout.c $(TOP)/kmod/store/sector.c
$(O)/scribble: FLAGS += -isystem $(TOP)/userspace-tools/shim -I$(TOP)/kmod -I$(TOP) \
	-Wno-sign-compare
$(O)/scribble: LDLIBS := -lxxhash

$(O)/%: %.c $(HEADERS) | $(O)
	$(CC) $(FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)

$(O)/%.so: %.c | $(O)
	$(CC) $(FLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

$(O):
	mkdir -p $@
