/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the module, and saying what to do when it is missing, refused or of another release. */
#ifndef PAXLOG_CLI_MODULE_H
#define PAXLOG_CLI_MODULE_H

/* Ends the command if it cannot be loaded. */
void module_load(void);
/* For a loaded module whose netlink family has another @interface version. */
[[noreturn]] void module_die_incompatible(unsigned int interface);
/* Prints a note unless @release, the loaded module's, is this command's. They work together. */
void module_note_release(const char *release);

#endif
