/* SPDX-License-Identifier: GPL-2.0 */
/* The searches of an rb-tree that kernels have had since 5.12, for those that lack them. */
#ifndef IBCM_COMPAT_RBTREE_H
#define IBCM_COMPAT_RBTREE_H

#include <linux/rbtree.h>

typedef int ibcm_rb_order(const void *key, const struct rb_node *node);

static __always_inline struct rb_node *ibcm_rb_next_match(const void *key, struct rb_node *node,
							  ibcm_rb_order *order)
{
	struct rb_node *next = rb_next(node);

	return next && !order(key, next) ? next : NULL;
}

static __always_inline struct rb_node *ibcm_rb_find_first(const void *key, const struct rb_root *root,
							  ibcm_rb_order *order)
{
	struct rb_node *at, *not_below = NULL;

	for (at = root->rb_node; at; at = not_below == at ? at->rb_left : at->rb_right)
		if (order(key, at) <= 0)
			not_below = at;
	return not_below && !order(key, not_below) ? not_below : NULL;
}

static __always_inline void ibcm_rb_add(struct rb_node *new, struct rb_root *root,
					bool (*before)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **place, *above = NULL;

	for (place = &root->rb_node; *place;) {
		above = *place;
		place = before(new, above) ? &above->rb_left : &above->rb_right;
	}
	rb_link_node(new, above, place);
	rb_insert_color(new, root);
}

#define rb_find ibcm_rb_find_first
#define rb_find_first ibcm_rb_find_first
#define rb_next_match ibcm_rb_next_match
#define rb_add ibcm_rb_add

#endif
