/* Arranges malloc's heap for a process that allocates quickly and ends soon. */
#pragma once

/* Call it before anything is allocated. */
void heap_prepare(void);
