/* CUPTI ignores a range with a wide name, but not the pop that ends it, which so closes the range around it. */
#pragma once

/* Has NVTX pass such ranges on with narrow names. It comes after CUPTI has filled NVTX's table. */
void narrow_wide_ranges(void *get_export_table);
