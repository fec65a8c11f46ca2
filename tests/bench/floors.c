// SPDX-License-Identifier: GPL-2.0
/* What the disk, the link and the cipher allow on their own. */
#include <err.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loadgen.h"

#define SPAN_BYTES (256 << 20)
#define BLOCK_BYTES 4096

static int disk;
static _Atomic uint64_t offset;
static unsigned char *buffers;
static struct link other_end;

/* With room for the cipher's tag. */
static void allocate_buffers(void)
{
	size_t size = load.depth * load.entry_bytes + BLOCK_BYTES;

	CHECK(-posix_memalign((void **)&buffers, BLOCK_BYTES, size));
	memset(buffers, 'x', size);
}

static off_t next_offset(void)
{
	return atomic_fetch_add(&offset, load.entry_bytes) % SPAN_BYTES;
}

static void write_block(unsigned int thread)
{
	if (pwrite(disk, buffers, load.entry_bytes, next_offset()) != (ssize_t)load.entry_bytes)
		err(1, "write");
}

static void read_block(unsigned int thread)
{
	if (pread(disk, buffers + thread * load.entry_bytes, load.entry_bytes, next_offset()) !=
	    (ssize_t)load.entry_bytes)
		err(1, "read");
}

/* O_EXCL refuses a disk that is mounted, or holds a log that is up. */
static void floor_write(char **targets)
{
	allocate_buffers();
	disk = open_or_exit(targets[0], O_WRONLY | O_DIRECT | O_DSYNC | O_EXCL);
	meter_run_blocking(write_block);
}

static void floor_read(char **targets)
{
	allocate_buffers();
	disk = open_or_exit(targets[0], O_RDONLY | O_DIRECT);
	meter_run_blocking(read_block);
}

static void floor_answer(char **targets)
{
	allocate_buffers();
	other_end = link_accept(targets[0]);
	for (;;) {
		for (size_t left = load.entry_bytes; left;)
			left -= link_receive(&other_end, buffers, left, -1);
		fputc('.', other_end.out);
	}
}

static void send_and_wait(unsigned int thread)
{
	char answer;

	fwrite(load.entry, 1, load.entry_bytes, other_end.out);
	link_receive(&other_end, &answer, 1, -1);
}

static void floor_send(char **targets)
{
	other_end = link_connect(targets[0]);
	meter_run_blocking(send_and_wait);
}

static void seal(unsigned int thread)
{
	static const unsigned char zeroes[crypto_aead_chacha20poly1305_IETF_KEYBYTES];

	crypto_aead_chacha20poly1305_ietf_encrypt(buffers, nullptr, buffers, load.entry_bytes,
						  nullptr, 0, nullptr, zeroes, zeroes);
}

static void floor_cipher(char **targets)
{
	if (strcmp(targets[0], "chacha20poly1305"))
		errx(2, "unknown cipher '%s'", targets[0]);
	if (sodium_init() < 0)
		errx(1, "libsodium does not start");
	allocate_buffers();
	meter_run_blocking(seal);
}

const struct job floor_jobs[] = {
	{ "write", floor_write, "DISK: durable writes, which ERASE it" },
	{ "read", floor_read, "DISK: reads, past the page cache" },
	{ "answer", floor_answer, "HOST:PORT: answers each entry with a byte" },
	{ "send", floor_send, "HOST:PORT: sends entries to that" },
	{ "cipher", floor_cipher, "chacha20poly1305: encrypts entries" },
	{},
};
