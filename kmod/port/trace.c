// SPDX-License-Identifier: GPL-2.0
/* Defines the tracepoint of trace.h. */
#include "port/event.h"
#include "port/port.h"

#define CREATE_TRACE_POINTS
#include "port/trace.h"
