# SPDX-License-Identifier: GPL-2.0

paxlog-dirs := kmod $(addprefix kmod/,api node fence replica consensus store machine wire base)
ifeq ($(PAXLOG_KUNIT),y)
paxlog-dirs += tests/kunit
endif

obj-m := paxlog.o
paxlog-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(paxlog-dirs:%=$(src)/%/*.c))))

ccflags-y := -I$(src) -I$(src)/kmod -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
