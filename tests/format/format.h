/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "replica/internal.h"
#include "tests/fuzz/host.h"

#define require(condition)                                                             \
	do {                                                                           \
		if (!(condition))                                                      \
			errx(1, "%s:%d: expected %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* main.c. What is loaded is never freed. */
struct paxlog_bytes file_load(const char *path);
FILE *file_create(const char *path);
void file_save(const char *path, const void *data, size_t size);
/* Fills @data with @first, @first + 1, and so on. */
void count_from(u8 first, void *data, size_t size);

/* cluster.c: members on disks in memory, with packets that take no time. */
#define MEMBERS 4

extern struct host *members[MEMBERS];
/* If set, sees each packet that arrives. */
extern void (*cluster_tap)(const struct paxlog_packet *packet);

/* Has not started yet, and has a blank disk. */
struct host *member_create(int member);
/* Starts from the image, with no links. */
struct host *member_open(int member, const char *path);
void member_event(int member, enum event_kind kind, u8 argument, const void *data, u16 size);
/* Its links to all that are themselves linked. */
void member_link(int member, bool up);
/* Waits for the answer, which must be @expected, and returns its value. */
u64 member_ask(int member, enum paxlog_op op, const void *body, u16 size,
	       enum paxlog_result expected);
/* Prints each entry after its number and a colon, then the snapshot. */
void member_print_contents(int member);
void cluster_deliver(void);
void cluster_wait(u32 ms);

/* describe.c: every field by name, as text. */
void describe_hex(const char *name, const void *data, size_t size);
void describe_machine(const struct paxlog_machine *machine);
void describe_member(const struct paxlog_replica *replica);
void describe_message(const struct paxlog_msg *msg);

/* exchange.c. These use the files LANE.dialler and LANE.listener. Recording takes the packets. */
void exchange_record(struct list_head *packets);
void exchange_replay(void);
void exchange_refusals(void);
void exchange_limits(void);

void numbers_print(void);
void record(void);

#endif
