/* SPDX-License-Identifier: GPL-2.0 */
/* The MADs of wiretool, which lists the options that they take. */
#ifndef COMPOSE_H
#define COMPOSE_H

#include "link.h"

#define ATTR_REQ	0x10
#define ATTR_MRA	0x11
#define ATTR_REJ	0x12
#define ATTR_REP	0x13
#define ATTR_RTU	0x14
#define ATTR_DREQ	0x15
#define ATTR_DREP	0x16
#define ATTR_SIDR_REQ	0x17
#define ATTR_LAP	0x19

struct packet compose(uint64_t i, const char *header, int attr);
struct packet compose_req(uint64_t i);
void put_alternate(uint8_t *path, uint8_t *hop_limit, const struct packet *packet);
/* Apply the option at=. */
void patch(struct packet *packet);

#endif
