/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An index of many rb-trees, among which some bits of the key choose. With few keys a search
 * takes a step or two. A peer that aims all of its keys at one tree still gets only a tree.
 */
#ifndef IBCM_BASE_FOREST_H
#define IBCM_BASE_FOREST_H

#include <linux/rbtree.h>

#define IBCM_FOREST_BITS	12
#define IBCM_FOREST_TREES	(1U << IBCM_FOREST_BITS)

/* Starts zeroed. */
struct ibcm_forest {
	struct rb_root trees[IBCM_FOREST_TREES];
};

#define ibcm_tree_of(forest, key) (&(forest)->trees[(key) % IBCM_FOREST_TREES])

#endif
