// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "module.h"
#include "paxlog_netlink.h"
#include "util.h"

#define RELOAD "install both from one release, then reboot or reload the module"

/* modprobe gives an error only as text, and never translates it. */
static bool names_error(const char *complaint, int error)
{
	return strstr(complaint, strerror(error));
}

/* A kernel that is locked down gives EPERM, and one that only enforces signatures the others. */
static bool needs_signature(const char *complaint)
{
	const char *lockdown = read_line("/sys/kernel/security/lockdown");

	if (names_error(complaint, EPERM))
		return lockdown && !strstr(lockdown, "[none]");
	return names_error(complaint, EKEYREJECTED) || names_error(complaint, ENOKEY);
}

void module_load(void)
{
	const char *complaint = load_module("paxlog");
	struct utsname system;

	if (!complaint)
		return;
	uname(&system);
	if (strstr(complaint, "Module paxlog not found"))
		die("the module is not installed for Linux %s; %s, or run 'make install'",
		    system.release, "install that kernel's headers and paxlog-dkms");
	if (names_error(complaint, EPERM) && geteuid())
		die("cannot load the module; run it as root");
	if (needs_signature(complaint))
		die("this kernel loads only modules with a trusted signature, %s; %s, %s",
		    "as under Secure Boot",
		    "enrol DKMS's key with 'mokutil --import /var/lib/dkms/mok.pub' and reboot",
		    "or sign the module with a key of your own");
	if (names_error(complaint, ENOEXEC) || names_error(complaint, EINVAL) ||
	    strstr(complaint, "Unknown symbol"))
		die("the module was built for another kernel; build it again for Linux %s, %s",
		    system.release, "or see dmesg");
	die("cannot load the module (%s); see dmesg", complaint);
}

void module_die_incompatible(unsigned int interface)
{
	const char *release = read_line("/sys/module/paxlog/version");

	die("the loaded module (%s, interface %u) does not fit this command (%s, interface %u); %s",
	    release ? release : "unknown", interface, PAXLOG_TOOLS_VERSION, PAXLOG_FAMILY_VERSION,
	    RELOAD);
}

void module_note_release(const char *release)
{
	if (strcmp(release, PAXLOG_TOOLS_VERSION) != 0)
		note("the loaded module is %s and this command %s; " RELOAD, release,
		     PAXLOG_TOOLS_VERSION);
}
