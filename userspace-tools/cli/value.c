// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <uuid.h>

#include "value.h"

#define DIGITS "0123456789"
#define IPV4_AT 12

/* Largest first, and ending with a NULL name. The first of the names is the one to print. */
struct unit {
	uint64_t scale;
	const char *names[3];
};

static const struct unit size_units[] = {
	{ 1ULL << 40, { "TiB", "T" } },
	{ 1ULL << 30, { "GiB", "G" } },
	{ 1ULL << 20, { "MiB", "M" } },
	{ 1ULL << 10, { "KiB", "K" } },
	{ 1, { "B", "" } },
	{ 0 },
};

static const struct unit time_units[] = {
	{ 86400000, { "d" } },	  { 3600000, { "h" } }, { 60000, { "min", "m" } },
	{ 1000, { "s", "sec" } }, { 1, { "ms" } },	{ 0 },
};

char *trimmed(const char *input)
{
	size_t size;

	while (isspace((unsigned char)*input))
		input++;
	size = strlen(input);
	while (size && isspace((unsigned char)input[size - 1]))
		size--;
	return text("%.*s", (int)size, input);
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *scan_digits(const char *input, uint64_t *value)
{
	char *rest;

	if (!isdigit((unsigned char)*input))
		return nullptr;
	errno = 0;
	*value = strtoull(input, &rest, 10);
	return errno || *value > INT64_MAX ? nullptr : rest;
}

uint64_t parse_number(const char *what, const char *input, uint64_t lowest)
{
	uint64_t value;
	const char *rest = scan_digits(trimmed(input), &value);

	if (!rest || *rest || value < lowest)
		die_usage("bad %s '%s': give a whole number from %" PRIu64, what, input, lowest);
	return value;
}

static uint64_t unit_scale(const struct unit *unit, const char *name)
{
	for (; unit->scale; unit++)
		for (const char *const *known = unit->names; *known; known++)
			if (!strcasecmp(name, *known))
				return unit->scale;
	return 0;
}

static bool scan_quantity(const char *input, const struct unit *units, uint64_t *value)
{
	uint64_t whole, scale;
	const char *rest = scan_digits(trimmed(input), &whole);
	double fraction = 0;

	if (!rest)
		return false;
	if (*rest == '.') {
		int size = 1 + strspn(rest + 1, DIGITS);

		fraction = strtod(text("0%.*s", size, rest), nullptr);
		rest += size;
	}
	/* Zero needs no unit. */
	scale = !whole && !fraction && !*rest ? 1 : unit_scale(units, trimmed(rest));
	if (!scale || whole >= INT64_MAX / scale || (scale == 1 && fraction))
		return false;
	*value = whole * scale + (uint64_t)(fraction * scale + 0.999);
	return true;
}

uint64_t parse_size(const char *what, const char *input)
{
	uint64_t bytes;

	if (!scan_quantity(input, size_units, &bytes))
		die_usage("bad %s '%s': give a size such as 512M, 1G or 1GiB", what, input);
	return bytes;
}

uint64_t parse_time_ms(const char *what, const char *input)
{
	uint64_t ms;

	if (!scan_quantity(input, time_units, &ms))
		die_usage("bad %s '%s': give a time such as 250ms, 2s, 5min, 1h or 7d", what,
			  input);
	return ms;
}

bool name_is_valid(const char *name, size_t size)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == name || !strchr("._-", *c)))
			return false;
	return *name && strlen(name) < size;
}

const char *parse_name(const char *what, const char *input, size_t size)
{
	const char *name = trimmed(input);

	if (!name_is_valid(name, size))
		die_usage("bad %s '%s': use up to %zu letters, digits, '.', '_' or '-', %s", what,
			  input, size - 1, "starting with a letter or a digit");
	return name;
}

[[noreturn]] static void die_address(const char *input, const char *why)
{
	die_usage("bad address '%s': %s", input, why);
}

/* Returns the host. */
static const char *split_port(const char *input, uint16_t *port)
{
	char *host = trimmed(input), *rest = strchr(host, ':');
	uint64_t number = DEFAULT_PORT;

	if (*host == '[') {
		rest = strchr(++host, ']');
		if (!rest || (rest[1] && rest[1] != ':'))
			die_address(input, "write IPv6 as [ADDRESS] or [ADDRESS]:PORT");
		*rest++ = '\0';
	} else if (rest != strrchr(host, ':')) {
		rest = nullptr;
	}
	if (rest && *rest) {
		const char *end = scan_digits(rest + 1, &number);

		if (!end || *end || !number || number > UINT16_MAX)
			die_address(input, "the port must be from 1 to 65535");
		*rest = '\0';
	}
	*port = number;
	return host;
}

static void map_ipv4(struct in6_addr *ip, const struct in_addr *ipv4)
{
	memset(ip, 0, sizeof(*ip));
	memset(ip->s6_addr + IPV4_AT - 2, 0xff, 2);
	memcpy(ip->s6_addr + IPV4_AT, ipv4, sizeof(*ipv4));
}

static void look_up_host(const char *input, const char *host, struct in6_addr *ip)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	struct in_addr ipv4;
	int err;

	if (inet_pton(AF_INET6, host, ip) == 1)
		return;
	if (inet_pton(AF_INET, host, &ipv4) == 1) {
		map_ipv4(ip, &ipv4);
		return;
	}
	/* The resolver would take a slip such as 10.0.1 for 10.0.0.1. */
	if (!host[strspn(host, DIGITS ".")] || !name_is_valid(host, NI_MAXHOST))
		die_address(input,
			    "give an IPv4 address, [IPv6] or a host name, then :PORT if any");
	err = getaddrinfo(host, nullptr, &hints, &found);
	if (err)
		die("cannot resolve '%s': %s; check the name, or give an IP address", host,
		    gai_strerror(err));
	if (found->ai_family == AF_INET)
		map_ipv4(ip, &((struct sockaddr_in *)found->ai_addr)->sin_addr);
	else
		*ip = ((struct sockaddr_in6 *)found->ai_addr)->sin6_addr;
	freeaddrinfo(found);
}

static bool is_unicast(const struct in6_addr *ip)
{
	uint8_t first = ip->s6_addr[IPV4_AT];

	if (IN6_IS_ADDR_V4MAPPED(ip))
		return first && first < 224;
	return !IN6_IS_ADDR_UNSPECIFIED(ip) && !IN6_IS_ADDR_MULTICAST(ip) &&
	       !IN6_IS_ADDR_LINKLOCAL(ip);
}

struct address parse_address(const char *input)
{
	struct address address;
	struct in6_addr ip;

	look_up_host(input, split_port(input, &address.port), &ip);
	if (!is_unicast(&ip))
		die_address(input,
			    "give the one address at which the other members reach the node");
	memcpy(address.ip, &ip, sizeof(ip));
	return address;
}

static const char *format_exact(uint64_t value, const struct unit *unit)
{
	if (!value)
		return "0";
	while (value % unit->scale)
		unit++;
	return text("%" PRIu64 "%s", value / unit->scale, unit->names[0]);
}

const char *format_size(uint64_t bytes)
{
	return format_exact(bytes, size_units);
}

const char *format_time(uint64_t ms)
{
	return format_exact(ms, time_units);
}

static const char *format_rough(uint64_t value, const struct unit *unit)
{
	while (value < unit->scale && unit->scale > 1)
		unit++;
	return text("%.*f %s", unit->scale > 1, (double)value / unit->scale, unit->names[0]);
}

const char *format_rough_size(uint64_t bytes)
{
	return format_rough(bytes, size_units);
}

const char *format_rough_time(uint64_t us)
{
	return format_rough(us / 1000, time_units);
}

const char *format_range(uint64_t first, uint64_t last)
{
	return first > last || !last ? text("none, next is %" PRIu64, last + 1) :
				       text("%" PRIu64 " to %" PRIu64, first, last);
}

const char *format_address(const struct address *address)
{
	char host[INET6_ADDRSTRLEN];
	struct in6_addr ip;

	memcpy(&ip, address->ip, sizeof(ip));
	if (IN6_IS_ADDR_V4MAPPED(&ip))
		return text("%s:%u", inet_ntop(AF_INET, ip.s6_addr + IPV4_AT, host, sizeof(host)),
			    address->port);
	return text("[%s]:%u", inet_ntop(AF_INET6, &ip, host, sizeof(host)), address->port);
}

const char *format_cluster_id(const uint8_t id[PAXLOG_CLUSTER_ID_SIZE])
{
	char string[UUID_STR_LEN];

	uuid_unparse_lower(id, string);
	return text("%s", string);
}

const char *election_name(enum paxlog_nl_election election)
{
	static const char *const names[] = {
		[PAXLOG_NL_ELECTION_PAXOS] = "paxos",
		[PAXLOG_NL_ELECTION_RAFT] = "raft",
	};

	return election < ARRAY_SIZE(names) ? names[election] : "unknown";
}

bool address_equal(const struct address *a, const struct address *b)
{
	return a->port == b->port && !memcmp(a->ip, b->ip, sizeof(a->ip));
}
