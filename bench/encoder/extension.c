#include "encoder/extension.h"

enum { GENERATOR = 7 };

static Field multiply(Field a, Field b) {
    return field_multiply(a, b);
}

/* value * 2^bits; 256 bits give its Montgomery form. */
static Field shifted(uint32_t value, int bits) {
    Field result = {{value}};
    for (int i = 0; i < bits; i++)
        result = field_add(result, result);
    return result;
}

/* GENERATOR^((modulus - 1) / 2^lg_order). Subtracting 1 changes only bit 0, which the division drops. */
static Field root_of_unity(int lg_order) {
    Field base = shifted(GENERATOR, 256), root = shifted(1, 256), exponent = field_modulus();
    for (int bit = 255; bit >= lg_order; bit--) {
        root = multiply(root, root);
        if (exponent.limbs[bit / 32] >> bit % 32 & 1)
            root = multiply(root, base);
    }
    return root;
}

static size_t reverse_bits(size_t value, int bits) {
    size_t reversed = 0;
    for (int i = 0; i < bits; i++)
        reversed = reversed << 1 | (value >> i & 1);
    return reversed;
}

void twiddles_compute(int lg_record, Field *storage) {
    size_t count = (size_t)1 << lg_record;
    Field *powers = storage, *scales = storage + 2 * count;
    Field root = root_of_unity(lg_record + 1), inverse_count = shifted(1, 256 - lg_record);
    powers[0] = shifted(1, 256);
    for (size_t i = 1; i < 2 * count; i++)
        powers[i] = multiply(powers[i - 1], root);
    for (size_t i = 0; i < count; i++)
        scales[reverse_bits(i, lg_record)] = multiply(powers[i], inverse_count);
}

Twiddles twiddles_in(const Field *storage, int lg_record) {
    return (Twiddles){.powers = storage, .scales = storage + ((size_t)2 << lg_record), .lg_record = lg_record};
}

static void run_stage(Twiddles twiddles, bool inverse, int stage, Field *values) {
    for (uint32_t at = 0; at < 1U << twiddles.lg_record; at++)
        if (!(at >> stage & 1))
            field_butterfly(twiddles, inverse, stage, at, &values[at], &values[at + (1U << stage)]);
}

bool extension_parity(Twiddles twiddles, const Chunk *source, Field *parity) {
    size_t count = (size_t)1 << twiddles.lg_record;
    for (size_t i = 0; i < count; i++) {
        parity[i] = field_from_chunk(source[i]);
        if (!field_is_reduced(parity[i]))
            return false;
    }
    for (int stage = twiddles.lg_record - 1; stage >= 0; stage--)
        run_stage(twiddles, true, stage, parity);
    for (size_t i = 0; i < count; i++)
        parity[i] = multiply(parity[i], twiddles.scales[i]);
    for (int stage = 0; stage < twiddles.lg_record; stage++)
        run_stage(twiddles, false, stage, parity);
    return true;
}
