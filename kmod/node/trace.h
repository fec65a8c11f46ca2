/* SPDX-License-Identifier: GPL-2.0 */
/* An entry's life, in order. A log is named by its disk, as in the block layer's events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM paxlog

#if !defined(_PAXLOG_NODE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _PAXLOG_NODE_TRACE_H

#include <linux/tracepoint.h>

#include "node/node.h"

TRACE_DEFINE_ENUM(PAXLOG_IO_READ);
TRACE_DEFINE_ENUM(PAXLOG_IO_WRITE);
TRACE_DEFINE_ENUM(PAXLOG_IO_WRITE_FUA);
TRACE_DEFINE_ENUM(PAXLOG_IO_FLUSH);

/* clang-format off */
TRACE_EVENT(paxlog_submit,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_request *request),
	TP_ARGS(node, request),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(u32, op)
		__field(const void *, request)
		__field(u32, size)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->op = request->op;
		__entry->request = request;
		__entry->size = request->size;
	),
	TP_printk("%d,%d request=%p op=%u size=%u", MAJOR(__entry->dev), MINOR(__entry->dev),
		  __entry->request, __entry->op, __entry->size)
);

DECLARE_EVENT_CLASS(paxlog_packet_class,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_packet *packet),
	TP_ARGS(node, packet),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(u32, size)
		__field(u64, peer)
		__field(bool, bulk)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->size = packet->size;
		__entry->peer = packet->peer;
		__entry->bulk = packet->lane == PAXLOG_LANE_BULK;
	),
	TP_printk("%d,%d peer=%016llx lane=%s size=%u", MAJOR(__entry->dev), MINOR(__entry->dev),
		  __entry->peer, __entry->bulk ? "bulk" : "control", __entry->size)
);

DEFINE_EVENT(paxlog_packet_class, paxlog_send,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_packet *packet),
	TP_ARGS(node, packet)
);

DEFINE_EVENT(paxlog_packet_class, paxlog_receive,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_packet *packet),
	TP_ARGS(node, packet)
);

DECLARE_EVENT_CLASS(paxlog_io_class,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_io *io),
	TP_ARGS(node, io),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(u32, op)
		__field(u64, block)
		__field(u32, count)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->op = io->op;
		__entry->block = io->block;
		__entry->count = io->count;
		__entry->error = io->error;
	),
	TP_printk("%d,%d %s block=%llu count=%u error=%d", MAJOR(__entry->dev), MINOR(__entry->dev),
		  __print_symbolic(__entry->op, { PAXLOG_IO_READ, "read" },
				   { PAXLOG_IO_WRITE, "write" }, { PAXLOG_IO_WRITE_FUA, "fua" },
				   { PAXLOG_IO_FLUSH, "flush" }),
		  __entry->block, __entry->count, __entry->error)
);

DEFINE_EVENT(paxlog_io_class, paxlog_io_start,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_io *io),
	TP_ARGS(node, io)
);

DEFINE_EVENT(paxlog_io_class, paxlog_io_end,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_io *io),
	TP_ARGS(node, io)
);

TRACE_EVENT(paxlog_commit,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_view *view),
	TP_ARGS(node, view),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(u64, first)
		__field(u64, last)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->first = view->first.seq;
		__entry->last = view->next.seq - 1;
	),
	TP_printk("%d,%d first=%llu last=%llu", MAJOR(__entry->dev), MINOR(__entry->dev),
		  __entry->first, __entry->last)
);

TRACE_EVENT(paxlog_complete,
	TP_PROTO(const struct paxlog_node *node, const struct paxlog_request *request,
		 u64 latency_us),
	TP_ARGS(node, request, latency_us),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(int, error)
		__field(const void *, request)
		__field(u64, value)
		__field(u64, latency_us)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->error = paxlog_result_errno(request->result);
		__entry->request = request;
		__entry->value = request->value;
		__entry->latency_us = latency_us;
	),
	TP_printk("%d,%d request=%p value=%llu error=%d latency_us=%llu", MAJOR(__entry->dev),
		  MINOR(__entry->dev), __entry->request, __entry->value, __entry->error,
		  __entry->latency_us)
);

TRACE_EVENT(paxlog_read,
	TP_PROTO(const struct paxlog_node *node, u64 seq, u32 size),
	TP_ARGS(node, seq, size),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(u32, size)
		__field(u64, seq)
	),
	TP_fast_assign(
		__entry->dev = node->disk.dev;
		__entry->size = size;
		__entry->seq = seq;
	),
	TP_printk("%d,%d seq=%llu size=%u", MAJOR(__entry->dev), MINOR(__entry->dev), __entry->seq,
		  __entry->size)
);

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH node
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
