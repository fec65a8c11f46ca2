# SPDX-License-Identifier: GPL-2.0
# User space is C23. The module and the installed headers are not: they are compiled by whatever
# built the kernel, or the caller's program.
GCC_MIN ?= 16
STANDARD := -std=gnu23

ifneq ($(MAKECMDGOALS),clean)
ifneq ($(shell [ "$$(echo __GNUC__ | $(CC) -E -P -)" -ge $(GCC_MIN) ] 2>/dev/null && echo ok),ok)
$(error '$(CC)' is not GCC $(GCC_MIN) or later: put one first in PATH, or set CC)
endif
endif
