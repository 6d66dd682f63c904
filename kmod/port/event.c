// SPDX-License-Identifier: GPL-2.0
/* Passes each event to whoever has asked for its kind. */
#include "port/event.h"

unsigned long ibcm_event_kinds __read_mostly;
static ibcm_event_sink *event_sink __read_mostly;

void ibcm_event_set_sink(ibcm_event_sink *sink, unsigned long kinds)
{
	WRITE_ONCE(event_sink, sink);
	WRITE_ONCE(ibcm_event_kinds, kinds);
}

void __ibcm_event_emit(const struct ibcm_report *report)
{
	ibcm_event_sink *sink = READ_ONCE(event_sink);

	/* Nothing orders the two stores above, so the very first mask may be seen early. */
	if (sink)
		sink(report);
}
