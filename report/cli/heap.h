#pragma once

/*
 * Asks for huge pages under the next few tens of megabytes that are allocated. Stack reports fill
 * that much with tables and DWARF, and would spend a fifth of their time faulting it in.
 */
void heap_prefer_huge_pages(void);
