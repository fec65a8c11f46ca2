# SPDX-License-Identifier: GPL-2.0
#
#   make [O=DIR]                          the command, the library, agents and examples, in DIR
#   make install [DESTDIR=] [PREFIX=]     all but the examples

O ?= ../build/tools
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
LIBEXECDIR ?= $(PREFIX)/libexec
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

include compiler.mk version.mk

SONAME := libpaxlog.so.1
PACKAGES := libmnl blkid smartcols json-c uuid libxxhash
HEADERS := lib/libpaxlog.h $(wildcard ../uapi/*.h)

CLI := $(patsubst %.c,$(O)/%.o,$(wildcard cli/*.c))
AGENTS := $(O)/fence_paxlog $(O)/ctdb_mutex_paxlog_helper
# The module's portable code, built on the shim, and the files that read a disk through it.
CORE := $(patsubst ../%.c,$(O)/%.o,$(sort ../kmod/wire/message.c \
	$(wildcard $(patsubst %,../kmod/%/*.c,base consensus store machine replica)))) $(O)/shim/shim.o
OFFLINE := $(O)/cli/label.o $(O)/cli/inspect.o

FLAGS := $(STANDARD) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -MMD -MP -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
$(O)/lib/%.o: FLAGS += -fPIC -I../uapi
$(O)/cli/%.o: FLAGS += -Ilib -I../uapi -DPAXLOG_TOOLS_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
$(O)/agents/%.o: FLAGS += -Ilib -I../uapi -Icli
$(O)/examples/%.o: FLAGS += -I$(O)/include
$(CORE) $(OFFLINE): FLAGS += -Ishim -I../kmod -I.. -fno-strict-aliasing \
	-Wno-sign-compare -Wno-shadow

.PHONY: all install clean packages
.DELETE_ON_ERROR:

all: $(O)/paxlog $(O)/libpaxlog.a $(O)/$(SONAME) $(AGENTS) $(O)/paxlog-kv

packages:
	@$(PKG_CONFIG) --exists --print-errors $(PACKAGES)

$(O)/%.o: %.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/kmod/%.o: ../kmod/%.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/libpaxlog.a: $(O)/lib/libpaxlog.o
	$(AR) rcs $@ $^

$(O)/$(SONAME): $(O)/lib/libpaxlog.o lib/libpaxlog.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/libpaxlog.map \
		-o $@ $<

$(O)/paxlog: $(CLI) $(CORE) $(O)/libpaxlog.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lresolv

$(AGENTS): $(O)/%: $(O)/agents/%.o $(O)/agents/agent.o $(O)/cli/util.o $(O)/cli/value.o \
		$(O)/libpaxlog.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs uuid)

# The examples see the headers as they are installed.
$(O)/include/paxlog: $(HEADERS)
	install -Dpm644 -t $@ $^ && touch $@

$(O)/examples/kv/kv.o: $(O)/include/paxlog

$(O)/paxlog-kv: $(O)/examples/kv/kv.o $(O)/libpaxlog.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

# $(call configure,TEMPLATE,DIRECTORY)
configure = sed 's|@BINDIR@|$(BINDIR)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; \
	s|@VERSION@|$(VERSION)|' $(1) | install -Dm644 /dev/stdin $(DESTDIR)$(2)/$(notdir $(1:.in=))

install: all
	install -Dm755 -t $(DESTDIR)$(BINDIR) $(O)/paxlog
	install -Dm755 -t $(DESTDIR)$(SBINDIR) $(O)/fence_paxlog
	install -Dm755 -t $(DESTDIR)$(LIBEXECDIR)/paxlog $(O)/ctdb_mutex_paxlog_helper
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(O)/libpaxlog.a $(O)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpaxlog.so
	install -Dm644 -t $(DESTDIR)$(INCLUDEDIR)/paxlog $(HEADERS)
	$(call configure,lib/libpaxlog.pc.in,$(LIBDIR)/pkgconfig)
	$(call configure,systemd/paxlog.service.in,$(PREFIX)/lib/systemd/system)
	$(call configure,systemd/paxlog-down.service.in,$(PREFIX)/lib/systemd/system)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib/udev/rules.d systemd/60-paxlog.rules
	install -Dm644 systemd/sysusers.conf $(DESTDIR)$(PREFIX)/lib/sysusers.d/paxlog.conf
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man8 man/paxlog.8 agents/*.8
	install -Dm644 completion/paxlog.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/paxlog
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man4 man/paxlog.4
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man3 man/*.3
	awk '/^\.SH/ { named = $$2 == "NAME" } named && /^paxlog_/ { for (i = 1; i <= NF; i++) { \
		sub(/,/, "", $$i); if ("man/" $$i ".3" != FILENAME) \
			print ".so man3/" substr(FILENAME, 5) >(dir $$i ".3") \
	} }' dir=$(DESTDIR)$(MANDIR)/man3/ man/*.3
	$(if $(DESTDIR),,-ldconfig)

clean:
	rm -rf $(addprefix $(O)/,agents cli lib examples include kmod shim paxlog paxlog-kv \
		libpaxlog.a $(SONAME)) $(AGENTS)

-include $(wildcard $(O)/*/*.d $(O)/*/*/*.d)
