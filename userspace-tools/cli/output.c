// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <resolv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"
#include "value.h"

/* The size of the character at @bytes, or 0 if it is not one that RFC 3629 allows. */
static size_t utf8_character(const uint8_t *bytes, size_t size)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t point = bytes[0] & 0xff >> length;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3f);
	}
	if (point < lowest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return 0;
	return length;
}

/* How many bytes at the start are UTF-8. */
static size_t utf8_span(const void *data, size_t size)
{
	size_t done = 0, length;

	while (done < size && (length = utf8_character((const uint8_t *)data + done, size - done)))
		done += length;
	return done;
}

static void put(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add_ex(object, key, value, JSON_C_OBJECT_ADD_KEY_IS_NEW))
		must(nullptr);
}

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	put(object, key, must(value));
}

void json_put_null(struct json_object *object, const char *key)
{
	put(object, key, nullptr);
}

void json_put_number(struct json_object *object, const char *key, uint64_t value)
{
	json_put(object, key, json_object_new_uint64(value));
}

void json_put_bool(struct json_object *object, const char *key, bool value)
{
	json_put(object, key, json_object_new_boolean(value));
}

void json_put_snapshot(struct json_object *object, bool exists, uint64_t through, uint64_t size)
{
	struct json_object *snapshot = exists ? must(json_object_new_object()) : nullptr;

	if (snapshot) {
		json_put_number(snapshot, "through", through);
		json_put_number(snapshot, "size", size);
	}
	put(object, "snapshot", snapshot);
}

struct json_object *json_string_of(const char *string)
{
	char *copy = text("%s", string);
	size_t size = strlen(copy), done = 0;

	while ((done += utf8_span(copy + done, size - done)) < size)
		copy[done] = '?';
	return json_object_new_string(copy);
}

void json_put_string(struct json_object *object, const char *key, const char *string)
{
	if (string && *string)
		json_put(object, key, json_string_of(string));
	else
		json_put_null(object, key);
}

void json_put_bytes(struct json_object *object, const char *key, const char *binary_key,
		    const void *data, size_t size)
{
	size_t room = (size + 2) / 3 * 4 + 1;
	char *encoded;

	if (utf8_span(data, size) == size) {
		json_put(object, key, json_object_new_string_len(data, size));
		return;
	}
	encoded = must(malloc(room));
	b64_ntop(data, size, encoded, room);
	json_put(object, binary_key, json_object_new_string(encoded));
	free(encoded);
}

void json_append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, must(value)))
		must(nullptr);
}

void json_print(struct json_object *object)
{
	puts(must((void *)json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE)));
	json_object_put(object);
}

static bool use_colour(void)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

const char *coloured(const char *colour, const char *string)
{
	return use_colour() ? text("%s%s\033[0m", colour, string) : string;
}

void print_field(const char *label, const char *format, ...)
{
	va_list arguments;

	printf("%-10s", label);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

void print_entries(uint64_t first, uint64_t last, uint64_t used, uint64_t capacity)
{
	print_field("entries", "%s, in %s of %s", format_range(first, last),
		    format_rough_size(used), format_rough_size(capacity));
}

void print_snapshot(uint64_t through, uint64_t size)
{
	print_field("snapshot", "through %" PRIu64 ", %s", through, format_rough_size(size));
}

struct libscols_table *table_create(const char *const *headings)
{
	struct libscols_table *table = must(scols_new_table());

	scols_table_enable_colors(table, use_colour());
	scols_table_set_column_separator(table, "  ");
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (; *headings; headings++)
		must(scols_table_new_column(table, *headings, 0, 0));
	return table;
}

struct libscols_line *table_add_row(struct libscols_table *table, const char *const *cells)
{
	struct libscols_line *line = must(scols_table_new_line(table, nullptr));

	for (size_t i = 0; i < scols_table_get_ncols(table); i++)
		if (scols_line_set_data(line, i, cells[i]))
			must(nullptr);
	return line;
}

void table_print(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}
