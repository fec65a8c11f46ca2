# SPDX-License-Identifier: GPL-2.0
#
#   make [O=DIR]                          the command, the library and the examples, in DIR
#   make install [DESTDIR=] [PREFIX=]     all but the examples

O ?= ../build/tools
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
CFLAGS ?= -O2 -g

VERSION := $(shell sed -n 's/.*define PAXLOG_MODULE_VERSION "\(.*\)"/\1/p' ../kmod/api/*.h)
SONAME := libpaxlog.so.1
PACKAGES := libmnl blkid smartcols json-c uuid libxxhash
HEADERS := lib/libpaxlog.h $(wildcard ../uapi/*.h)

CLI := $(patsubst %.c,$(O)/%.o,$(wildcard cli/*.c))
# The module's portable code, built on the shim, and the files that read a disk through it.
CORE := $(patsubst ../%.c,$(O)/%.o,$(sort ../kmod/wire/message.c \
	$(wildcard $(patsubst %,../kmod/%/*.c,base consensus store machine replica)))) $(O)/shim/shim.o
OFFLINE := $(O)/cli/label.o $(O)/cli/inspect.o

FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -MMD -MP -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
$(O)/lib/%.o: FLAGS += -fPIC -I../uapi
$(O)/cli/%.o: FLAGS += -Ilib -I../uapi -DPAXLOG_TOOLS_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
$(O)/examples/%.o: FLAGS += -I$(O)/include
$(CORE) $(OFFLINE): FLAGS += -Ishim -I../kmod -I.. -fno-strict-aliasing -Wno-sign-compare -Wno-shadow
$(CORE): FLAGS += -fno-lto

.PHONY: all install clean packages
.DELETE_ON_ERROR:

all: $(O)/paxlog $(O)/libpaxlog.a $(O)/$(SONAME) $(O)/paxlog-kv

packages:
	@$(PKG_CONFIG) --exists --print-errors $(PACKAGES)

$(O)/%.o: %.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/kmod/%.o: ../kmod/%.c Makefile | packages
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Hides the rest of the module's names, which share a prefix with the library's.
$(O)/core.o: $(CORE)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) -G paxlog_inspect -G paxlog_result_text $@

$(O)/libpaxlog.a: $(O)/lib/libpaxlog.o
	$(AR) rcs $@ $^

$(O)/$(SONAME): $(O)/lib/libpaxlog.o lib/libpaxlog.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/libpaxlog.map \
		-o $@ $<

$(O)/paxlog: $(CLI) $(O)/core.o $(O)/libpaxlog.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lresolv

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
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(O)/libpaxlog.a $(O)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpaxlog.so
	install -Dm644 -t $(DESTDIR)$(INCLUDEDIR)/paxlog $(HEADERS)
	$(call configure,lib/libpaxlog.pc.in,$(LIBDIR)/pkgconfig)
	$(call configure,systemd/paxlog.service.in,$(PREFIX)/lib/systemd/system)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib/udev/rules.d systemd/60-paxlog.rules
	install -Dm644 systemd/sysusers.conf $(DESTDIR)$(PREFIX)/lib/sysusers.d/paxlog.conf
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man8 man/paxlog.8
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man3 man/*.3
	for page in man/*.3; do \
		for name in $$(sed -n '/^.SH NAME/,/^\\-/p' $$page | grep -o 'paxlog_[a-z_]*'); do \
			[ -e man/$$name.3 ] || \
				ln -sf $${page#man/} $(DESTDIR)$(MANDIR)/man3/$$name.3 || exit; \
		done; \
	done
	$(if $(DESTDIR),,-ldconfig)

clean:
	rm -rf $(addprefix $(O)/,cli lib examples include kmod shim core.o paxlog paxlog-kv \
		libpaxlog.a $(SONAME))

-include $(wildcard $(O)/*/*.d $(O)/*/*/*.d)
