// SPDX-License-Identifier: GPL-2.0
/* The verb join. */
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "value.h"

#define INPUT_MAX (1 << 16)
/* Catching up can take hours, so the default limit is on the time without a leader. */
#define LEADERLESS_MS 60000

struct join {
	struct format format; /* first, for the callbacks */
	bool has_token;
	struct token token;
};

/* At a terminal, stops as soon as the token is whole or an empty line is entered. */
static enum token_error read_token(struct token *token)
{
	static char input[INPUT_MAX];
	bool typed = isatty(STDIN_FILENO), done = false;
	enum token_error error = TOKEN_EMPTY;
	size_t size = 0;

	if (!typed)
		return token_parse(
			input, read_fully(STDIN_FILENO, input, sizeof(input), "the token"), token);
	note("paste the token that 'paxlog peer add' printed, and press Enter");
	while (!done && size < sizeof(input)) {
		ssize_t got = read(STDIN_FILENO, input + size, sizeof(input) - size);

		if (got < 0)
			die("cannot read the token: %m");
		size += got;
		error = token_parse(input, size, token);
		done = !got || error == TOKEN_OK || (got == 1 && error != TOKEN_EMPTY);
	}
	return error;
}

[[noreturn]] static void die_token(enum token_error error)
{
	static const char *const problems[] = {
		[TOKEN_EMPTY] = "there is no token on standard input; pass what 'peer add' printed",
		[TOKEN_FOREIGN] = "the input is not a token; pass only what 'peer add' printed",
		[TOKEN_VERSION] = "the token is from a later release; upgrade paxlog here",
		[TOKEN_MANGLED] = "the token is mangled or cut short; copy all of it again",
	};

	die("cannot join: %s", problems[error]);
}

static bool same_cluster(const struct token *token, const struct label *label)
{
	return !memcmp(label->cluster_id, token->cluster_id, sizeof(label->cluster_id));
}

static const char *differs(const struct format *format, const struct label *label)
{
	const struct join *join = (const struct join *)format;

	/* A repeated "peer add | join" gives no token, once the member has joined. */
	if (!join->has_token && !label->has_peers)
		die_token(TOKEN_EMPTY);
	if (!join->has_token)
		return nullptr;
	if (!same_cluster(&join->token, label))
		return text("it belongs to another cluster (%s)",
			    format_cluster_id(label->cluster_id));
	if (label->serial != join->token.serial)
		return text("it joined as %s with another token", label->name);
	return nullptr;
}

static bool supersedes(const struct format *format, const struct label *label)
{
	const struct join *join = (const struct join *)format;
	const struct token *token = &join->token;

	if (!join->has_token || !same_cluster(token, label))
		return false;
	return label->retired ||
	       (label->serial < token->serial && !strcmp(label->name, token->name));
}

static const char *describe(const struct format *format, struct request *request)
{
	const struct join *join = (const struct join *)format;
	const struct token *token = &join->token;
	struct nlmsghdr *message = request->message;

	if (!join->has_token)
		die_token(TOKEN_EMPTY);
	mnl_attr_put_u32(message, PAXLOG_A_MODE, PAXLOG_NL_MODE_JOIN);
	mnl_attr_put(message, PAXLOG_A_CLUSTER_ID, sizeof(token->cluster_id), token->cluster_id);
	mnl_attr_put(message, PAXLOG_A_KEY, sizeof(token->key), token->key);
	mnl_attr_put_u32(message, PAXLOG_A_ELECTION, token->election);
	mnl_attr_put_u32(message, PAXLOG_A_SERIAL, token->serial);
	mnl_attr_put_strz(message, PAXLOG_A_NAME, token->name);
	request_put_address(request, PAXLOG_A_ADDRESS, &token->address);
	for (size_t i = 0; i < token->seed_count; i++)
		request_put_seed(request, &token->seeds[i]);
	return text("join as %s at %s", token->name, format_address(&token->address));
}

static bool has_role(const struct state *state, bool fresh)
{
	if (state->self.standing <= PAXLOG_NL_STANDING_JOINING)
		return false;
	return !fresh || (!state->changing && state->quorum && *state->leader);
}

static void await_role(struct format *format)
{
	const struct args *args = format->args;
	uint64_t deadline = now_ms() + timeout_or(args, LEADERLESS_MS);
	struct state *state = &format->state;

	while (!has_role(state, format->formatted)) {
		if (!args->timeout_ms && *state->leader)
			deadline = now_ms() + LEADERLESS_MS;
		if (now_ms() > deadline)
			die_with(EXIT_UNKNOWN,
				 "%s is up but has not caught up yet; see '%s status', %s",
				 state->self.name, command_for(args->log),
				 "or repeat the command to wait on");
		progress_show("Catching up", state->catch_up_done, state->catch_up_total);
		pause_briefly();
		attach_poll(state, args->log);
		format->changed = true;
	}
	progress_erase();
}

void verb_join(const struct args *args)
{
	struct join join = {
		.format = { args, .differs = differs, .supersedes = supersedes,
			    .describe = describe },
	};
	enum token_error error = read_token(&join.token);

	if (error != TOKEN_OK && error != TOKEN_EMPTY)
		die_token(error);
	join.has_token = error == TOKEN_OK;
	if (join.has_token && join.token.duty == PAXLOG_NL_DUTY_WITNESS)
		join.format.file_size = PAXLOG_DEVICE_MIN;
	format_converge(&join.format);
	await_role(&join.format);
	format_report(&join.format);
}
