/* SPDX-License-Identifier: GPL-2.0 */
/* An error with a sentence for the user, which netlink then passes on. */
#ifndef IBCM_BASE_ERROR_H
#define IBCM_BASE_ERROR_H

/* Why something was refused, in words for the administrator. */
struct ibcm_error {
	const char *text;
	const char *conflict;	/* the other listen's name, valid while its table is locked */
};

static inline int ibcm_refuse(struct ibcm_error *error, int err, const char *text)
{
	error->text = text;
	return err;
}

#endif
