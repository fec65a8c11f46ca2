# SPDX-License-Identifier: GPL-2.0
# The selftests' helper programs. Guests find them in their PATH.

include ../../userspace-tools/compiler.mk

O ?= ../../build/selftests
override O := $(abspath $(O))
CFLAGS ?= -O2 -g
FLAGS := $(STANDARD) -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wno-unused-parameter \
	-Wno-missing-field-initializers -Werror -I../../uapi
UAPI := $(wildcard ../../uapi/*.h)

PROGRAMS := devtest ioctl32 noisepeer

.PHONY: all
.DELETE_ON_ERROR:

all: $(addprefix $(O)/,$(PROGRAMS))

$(O):
	mkdir -p $@

# Debian's Go libraries live in a GOPATH, so nothing is downloaded.
$(O)/noisepeer: $(wildcard noisepeer/*.go) | $(O)
	cd noisepeer && GO111MODULE=off GOPATH=/usr/share/gocode CGO_ENABLED=0 go build -o $@ .

$(O)/devtest: $(wildcard devtest/*.[ch]) $(UAPI) | $(O)
	$(CC) $(FLAGS) $(CFLAGS) -pthread -o $@ $(filter %.c,$^) -luring

# The kernel's x86 headers serve both word sizes, but only the 64-bit search path has them.
$(O)/ioctl32: ioctl32.c $(UAPI) | $(O)
	$(CC) $(FLAGS) -O1 -m32 -ffreestanding -fno-pie -fno-stack-protector -nostdlib -static \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -o $@ $<
