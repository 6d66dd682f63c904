/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the connections that are older than the module, or than its sight. */
#ifndef IBCM_CONN_SURVEY_H
#define IBCM_CONN_SURVEY_H

#include <linux/types.h>

/* A device has been hooked, or the table of connections has come into use. Any context may call this. */
void ibcm_survey_start(void);
/* Wait for the survey, which takes a few seconds at most. */
void ibcm_survey_await(void);
/* True if it failed for some device. It is tried again each second. */
bool ibcm_survey_failed(void);

int ibcm_survey_init(void);
void ibcm_survey_exit(void);

#endif
