/* Erasure extension on the host, and the constants that the device needs for it too. */
#pragma once

#include "encoder/field.h"

#define TWIDDLE_BYTES(lg_record) (3 * sizeof(Field) << (lg_record))

void twiddles_compute(int lg_record, Field *storage);

/* `storage` may be a copy on the device. */
Twiddles twiddles_in(const Field *storage, int lg_record);

/* The odd chunks of the extended record. False if a source chunk is outside the field. */
bool extension_parity(Twiddles twiddles, const Chunk *source, Field *parity);

#define RECOVERY_SCRATCH_BYTES(lg_record) (5 * sizeof(Field) << (lg_record))

/* Fills in all 2N values of an extended record from the N that are present. */
void extension_recover(Twiddles twiddles, const bool *present, Field *values, Field *scratch);
