/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_H
#define MODEL_H

#define CHECK(condition) \
	((condition) ? (void)0 : model_fail(__FILE__, __LINE__, #condition))

struct model_counts {
	unsigned long adds, conflicts, failed_allocations, lookups, hits, audits, by_group, yields, undecided;
};

extern struct model_counts model_counts;

void model_fail(const char *file, int line, const char *condition);

/* Make @steps changes and lookups in a table and in a linear reference. @pick(n) is below n. */
void model_run(u32 (*pick)(u32 bound), unsigned int steps);
void model_crowd(u32 (*picker)(u32 bound), unsigned int steps);
void model_batch(void);
void model_long_search(void);

#endif
