# SPDX-License-Identifier: GPL-2.0
# The selftests' helper programs. Guests find them in their PATH.

O ?= ../../build/selftests
override O := $(abspath $(O))
CFLAGS ?= -O2 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wno-unused-parameter -Werror -I../../uapi
UAPI := $(wildcard ../../uapi/*.h)

PROGRAMS := noisepeer

.PHONY: all
.DELETE_ON_ERROR:

all: $(addprefix $(O)/,$(PROGRAMS))

$(O):
	mkdir -p $@

# Debian's Go libraries live in a GOPATH, so nothing is downloaded.
$(O)/noisepeer: $(wildcard noisepeer/*.go) | $(O)
	cd noisepeer && GO111MODULE=off GOPATH=/usr/share/gocode CGO_ENABLED=0 go build -o $@ .
