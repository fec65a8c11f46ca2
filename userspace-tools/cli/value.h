/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values as people type and read them. A parser ignores white space around its input, and ends
 * the command, naming @what, if the input is bad. Results last as text()'s do.
 */
#ifndef PAXLOG_CLI_VALUE_H
#define PAXLOG_CLI_VALUE_H

#include "paxlog_netlink.h"
#include "token.h"
#include "util.h"

#define DEFAULT_PORT 7700

char *trimmed(const char *input);
uint64_t parse_number(const char *what, const char *input, uint64_t lowest);
uint64_t parse_size(const char *what, const char *input);
uint64_t parse_time_ms(const char *what, const char *input);
/* @size counts the NUL. */
const char *parse_name(const char *what, const char *input, size_t size);
bool name_is_valid(const char *name, size_t size);
struct address parse_address(const char *input);

/* Exact, so that the parsers give the same value back. */
const char *format_size(uint64_t bytes);
const char *format_time(uint64_t ms);
/* Rounded, for people. */
const char *format_rough_size(uint64_t bytes);
const char *format_rough_time(uint64_t us);
/* Of entries. It is empty when @first is past @last. */
const char *format_range(uint64_t first, uint64_t last);
const char *format_address(const struct address *address);
const char *election_name(enum paxlog_nl_election election);
const char *format_cluster_id(const uint8_t id[PAXLOG_CLUSTER_ID_SIZE]);

bool address_equal(const struct address *a, const struct address *b);

#endif
