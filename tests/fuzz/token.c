// SPDX-License-Identifier: GPL-2.0
/* The input is what someone pastes into join. A token that parses must survive being printed. */
#include <string.h>

#include "fuzz.h"
#include "userspace-tools/cli/token.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char text[TOKEN_TEXT_SIZE];
	struct token token, again;

	if (token_parse((const char *)data, size, &token) != TOKEN_OK)
		return 0;
	token_format(&token, text);
	assert(token_parse(text, strlen(text), &again) == TOKEN_OK);
	assert(!memcmp(&token, &again, sizeof(token)));
	return 0;
}
