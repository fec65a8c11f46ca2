/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packets to bytes and back, for one direction of one lane.
 *
 * A frame is a 16-bit length and a Noise message. The frames' plaintexts join into a stream of
 * packets, each after its 32-bit size, so small packets share a frame and a large one spans many.
 * A size is never split between frames. An empty frame only shows that the sender is alive.
 */
#ifndef _PAXLOG_WIRE_FRAME_H
#define _PAXLOG_WIRE_FRAME_H

#include "base/packet.h"
#include "wire/noise.h"

#define PAXLOG_FRAME_EMPTY_SIZE (sizeof(__le16) + PAXLOG_NOISE_TAG_SIZE)

struct paxlog_frame_writer {
	struct paxlog_cipher cipher;
	enum paxlog_lane lane;
	struct list_head queue;
	size_t queued_bytes; /* the memory that @queue holds */
	u32 taken; /* bytes of the first packet that are already in frames */
	u8 *buffer;
	u32 start, end; /* the unsent part of the frame in @buffer */
};

struct paxlog_frame_reader {
	struct paxlog_cipher cipher;
	enum paxlog_lane lane;
	u64 peer;
	struct paxlog_packet *packet; /* incomplete, with @filled bytes so far */
	u32 filled;
	u8 *buffer;
	u32 buffered;
};

/* Returns 0 or -ENOMEM. Destroy the writer either way. */
int paxlog_frame_writer_init(struct paxlog_frame_writer *writer, enum paxlog_lane lane,
			     const struct paxlog_cipher *cipher);
void paxlog_frame_writer_destroy(struct paxlog_frame_writer *writer);
/* Takes the packet, and frees it on -EMSGSIZE (empty or too large) or -ENOBUFS (queue full). */
int paxlog_frame_queue(struct paxlog_frame_writer *writer, struct paxlog_packet *packet);
/* Makes an empty frame the next output, unless there is other output. */
void paxlog_frame_keepalive(struct paxlog_frame_writer *writer);
/* Returns how many bytes at @data to send next, or 0. Seals at most one frame. */
u32 paxlog_frame_output(struct paxlog_frame_writer *writer, u8 **data);
void paxlog_frame_sent(struct paxlog_frame_writer *writer, u32 size);

/* Returns 0 or -ENOMEM. Destroy the reader either way. */
int paxlog_frame_reader_init(struct paxlog_frame_reader *reader, enum paxlog_lane lane, u64 peer,
			     const struct paxlog_cipher *cipher);
void paxlog_frame_reader_destroy(struct paxlog_frame_reader *reader);
/* Returns how many bytes to receive next, at most, into @data. Never 0. */
u32 paxlog_frame_space(struct paxlog_frame_reader *reader, u8 **data);
/*
 * Adds each packet that @size more bytes complete to @packets, and returns how many frames they
 * completed. -EBADMSG (not authentic), -EPROTO (a bad size) and -ENOMEM end the connection; the
 * packets that came before the error are good.
 */
int paxlog_frame_received(struct paxlog_frame_reader *reader, u32 size, struct list_head *packets);

/* Opens the empty frame with which a dialler shows that it holds the session's key. */
bool paxlog_frame_confirm(struct paxlog_cipher *cipher, u8 frame[PAXLOG_FRAME_EMPTY_SIZE]);

#endif
