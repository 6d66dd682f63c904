// SPDX-License-Identifier: GPL-2.0
/* libFuzzer makes the model's choices. */
#include "model.h"

static const u8 *next, *end;

static u32 pick(u32 bound)
{
	/* Once the input is used up, 1 ends every loop of the model that has no bound. */
	return (next < end ? *next++ : 1) % bound;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	next = data;
	end = data + size;
	model_run(pick, size / 16);
	return 0;
}
