/* SPDX-License-Identifier: GPL-2.0 */
/* Circular, doubly linked lists, with the kernel's interface. */
#ifndef _PAXLOG_SHIM_LIST_H
#define _PAXLOG_SHIM_LIST_H

#include <linux/kernel.h>

#define LIST_HEAD_INIT(name) { .next = &(name), .prev = &(name) }
#define LIST_HEAD(name) struct list_head name = LIST_HEAD_INIT(name)

static inline void paxlog_shim_join(struct list_head *left, struct list_head *right)
{
	left->next = right;
	right->prev = left;
}

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	paxlog_shim_join(head, head);
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *link, struct list_head *head)
{
	paxlog_shim_join(link, head->next);
	paxlog_shim_join(head, link);
}

static inline void list_add_tail(struct list_head *link, struct list_head *head)
{
	list_add(link, head->prev);
}

/* Leaves @link unusable, so that deleting it twice faults here as it would in the kernel. */
static inline void list_del(struct list_head *link)
{
	paxlog_shim_join(link->prev, link->next);
	link->next = nullptr;
	link->prev = nullptr;
}

static inline void list_del_init(struct list_head *link)
{
	list_del(link);
	INIT_LIST_HEAD(link);
}

static inline void list_move(struct list_head *link, struct list_head *head)
{
	list_del(link);
	list_add(link, head);
}

static inline void list_move_tail(struct list_head *link, struct list_head *head)
{
	list_del(link);
	list_add_tail(link, head);
}

static inline void list_splice(const struct list_head *list, struct list_head *head)
{
	if (list_empty(list))
		return;
	paxlog_shim_join(list->prev, head->next);
	paxlog_shim_join(head, list->next);
}

static inline void list_splice_init(struct list_head *list, struct list_head *head)
{
	list_splice(list, head);
	INIT_LIST_HEAD(list);
}

static inline void list_splice_tail_init(struct list_head *list, struct list_head *head)
{
	list_splice_init(list, head->prev);
}

#define list_entry(link, type, member) container_of(link, type, member)
#define list_first_entry(head, type, member) list_entry((head)->next, type, member)
#define list_last_entry(head, type, member) list_entry((head)->prev, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? nullptr : list_first_entry(head, type, member))

/* By address alone: at the head, @at is not an object, and a sanitizer objects to its members. */
#define paxlog_shim_link(at, member) \
	((struct list_head *)((char *)(at) + offsetof(typeof(*(at)), member)))
#define paxlog_shim_step(at, member, way) \
	list_entry(paxlog_shim_link(at, member)->way, typeof(*(at)), member)
#define list_entry_is_head(at, head, member) (paxlog_shim_link(at, member) == (head))

#define list_for_each_entry(at, head, member)                      \
	for ((at) = list_first_entry(head, typeof(*(at)), member); \
	     !list_entry_is_head(at, head, member); (at) = paxlog_shim_step(at, member, next))

#define list_for_each_entry_safe(at, ahead, head, member)                                         \
	for ((at) = list_first_entry(head, typeof(*(at)), member);                                \
	     (ahead) = paxlog_shim_step(at, member, next), !list_entry_is_head(at, head, member); \
	     (at) = (ahead))

#endif
