/* SPDX-License-Identifier: GPL-2.0 */
/* What a shell runs to complete a command line: paxlog --complete WORD... */
#ifndef PAXLOG_CLI_COMPLETE_H
#define PAXLOG_CLI_COMPLETE_H

/*
 * Prints, one a line, what the last of @words may become, or for --OPTION=VALUE what its value may.
 * Returns false if it is a file's name, which the shell completes itself.
 */
bool complete(char **words);

#endif
