# SPDX-License-Identifier: GPL-2.0
# The release, which the module's source states.
VERSION := $(shell sed -n 's/.*define PAXLOG_MODULE_VERSION "\(.*\)"/\1/p' \
	$(dir $(lastword $(MAKEFILE_LIST)))../kmod/api/*.h)
