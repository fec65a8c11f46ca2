/* SPDX-License-Identifier: GPL-2.0 */
/* JSON for programs, and labelled lines for people. */
#ifndef PAXLOG_CLI_OUTPUT_H
#define PAXLOG_CLI_OUTPUT_H

#include <json.h>
#include <libsmartcols.h>

#include "util.h"

/* Takes @value. */
void json_put(struct json_object *object, const char *key, struct json_object *value);
void json_put_null(struct json_object *object, const char *key);
void json_put_number(struct json_object *object, const char *key, uint64_t value);
void json_put_bool(struct json_object *object, const char *key, bool value);
/* An empty or NULL @string is null. */
void json_put_string(struct json_object *object, const char *key, const char *string);
/* As text under @key if it is UTF-8, or else in base 64 under @binary_key. */
void json_put_bytes(struct json_object *object, const char *key, const char *binary_key,
		    const void *data, size_t size);
void json_put_snapshot(struct json_object *object, bool exists, uint64_t through, uint64_t size);
/* Bytes that are not UTF-8 become '?'. */
struct json_object *json_string_of(const char *string);
void json_append(struct json_object *array, struct json_object *value);
/* Prints it as one line, and frees it. */
void json_print(struct json_object *object);

#define COLOUR_GOOD "\033[32m"
#define COLOUR_BAD "\033[31m"

const char *coloured(const char *colour, const char *string);
__printf(2, 3) void print_field(const char *label, const char *format, ...);
/* @headings ends with NULL, and a row has a cell for each. Printing a table frees it. */
struct libscols_table *table_create(const char *const *headings);
struct libscols_line *table_add_row(struct libscols_table *table, const char *const *cells);
void table_print(struct libscols_table *table);
void print_entries(uint64_t first, uint64_t last, uint64_t used, uint64_t capacity);
void print_snapshot(uint64_t through, uint64_t size);

#endif
