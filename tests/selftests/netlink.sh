#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The netlink family, driven from its YAML specification by the kernel's own ynl client.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

modprobe paxlog && exec /usr/bin/python3 -B "$(dirname "$0")/netlink.py"
