/* SPDX-License-Identifier: GPL-2.0 */
/* C23 has static_assert(), with or without a message, as a keyword. */
