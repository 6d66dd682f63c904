/* SPDX-License-Identifier: GPL-2.0 */
/* What the guest's test tools share. They are run as: TOOL COMMAND KEY=VALUE... */
#ifndef TOOL_H
#define TOOL_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct command {
	const char *name;
	int (*run)(void);
};

extern char **options;

static inline const char *text(const char *key, const char *fallback)
{
	size_t len = strlen(key);

	for (char **option = options; *option; option++)
		if (!strncmp(*option, key, len) && (*option)[len] == '=')
			return *option + len + 1;
	return fallback;
}

static inline uint64_t number(const char *key, uint64_t fallback)
{
	return text(key, NULL) ? strtoull(text(key, NULL), NULL, 0) : fallback;
}

static inline size_t unhex(uint8_t *out, const char *hex)
{
	size_t len = 0;

	while (sscanf(hex + 2 * len, "%2hhx", out + len) == 1)
		len++;
	return len;
}

/* Write and read a big-endian number of @len bytes. */
static inline void put(uint8_t *at, int len, uint64_t value)
{
	for (; len--; value >>= 8)
		at[len] = value;
}

static inline uint64_t get(const uint8_t *at, int len)
{
	return len ? get(at, len - 1) << 8 | at[len - 1] : 0;
}

static inline long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline long now_ms(void)
{
	return now_us() / 1000;
}

static inline void pause_ms(long ms)
{
	if (ms)
		usleep(ms * 1000);
}

static inline int dispatch(const struct command *command, char **argv)
{
	setlinebuf(stdout);
	for (; argv[1] && command->name; command++) {
		options = argv + 2;
		if (!strcmp(argv[1], command->name))
			return command->run();
	}
	errx(2, "unknown command");
}

#endif
