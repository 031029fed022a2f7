/* Operations across the lanes of a wave. Each is named after AMD's intrinsic. */
#include "block.h"

#define WAVE_OPERATION(name, ...)                                                                  \
    EXPORT uint32_t hipsim_##name(uint32_t order, const struct site *site, __VA_ARGS__)

/* Generated code passes the operand's taint in the thread, and takes the result's from there. */
static const struct wave *offer(uint32_t order, uint64_t value)
{
    return wave_exchange(order, value, hipsim_self->thread.taint);
}

static bool is_active(const struct wave *wave, int source)
{
    return source >= 0 && wave->active >> source & 1;
}

/* The hardware gives 0 for a lane that takes no part. */
static uint32_t take(const struct wave *wave, int source, const struct site *site)
{
    struct operand operand =
        is_active(wave, source) ? wave->operands[source] : (struct operand){0, site};
    hipsim_self->thread.taint = operand.taint;
    return operand.value;
}

static int wrap(uint32_t lane)
{
    return lane & (settings.gpu->lanes - 1);
}

EXPORT uint64_t hipsim_ballot(uint32_t order, uint32_t value)
{
    return wave_exchange(order, value, NULL)->nonzero;
}

WAVE_OPERATION(ds_bpermute, uint32_t address, uint32_t value)
{
    return take(offer(order, value), wrap(address / 4), site);
}

WAVE_OPERATION(ds_permute, uint32_t address, uint32_t value)
{
    const struct wave *wave = offer(order, (uint64_t)wrap(address / 4) << 32 | value);
    int source = -1;
    FOR_LANES (i, wave->active)
        if (wave->operands[i].value >> 32 == hipsim_self->thread.lane)
            source = i;
    (void)site;
    return take(wave, source, NULL);
}

WAVE_OPERATION(readlane, uint32_t value, uint32_t source)
{
    return take(offer(order, value), wrap(source), site);
}

WAVE_OPERATION(readfirstlane, uint32_t value)
{
    const struct wave *wave = offer(order, value);
    return take(wave, __builtin_ctzll(wave->active), site);
}

WAVE_OPERATION(permlane64, uint32_t value)
{
    return take(offer(order, value), wrap(hipsim_self->thread.lane ^ 32), site);
}

WAVE_OPERATION(ds_swizzle, uint32_t value, uint32_t pattern)
{
    uint32_t lane = hipsim_self->thread.lane, source;
    if (pattern >= 0xc000)
        hipsim_lacks("ds_swizzle's rotate and FFT modes", site);
    if (pattern & 0x8000)
        source = (lane & ~3) | (pattern >> 2 * (lane & 3) & 3);
    else
        source = (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
    return take(offer(order, value), source, site);
}

/* The lane that a DPP control word names, or -1 if that is beyond the row or the wave. */
static int dpp_source(int lane, uint32_t control, const struct site *site)
{
    int row = lane & ~15, column = lane & 15, step = control & 15, width = settings.gpu->lanes;
    if (control < 0x100)
        return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
    switch (control >> 4 == 0x13 || control >> 4 == 0x14 ? control : control & ~15) {
    case 0x100: /* row_shl */
        return column + step < 16 ? lane + step : -1;
    case 0x110: /* row_shr */
        return column >= step ? lane - step : -1;
    case 0x120: /* row_ror */
        return row | ((column - step) & 15);
    case 0x130: /* wave_shl */
        return lane + 1 < width ? lane + 1 : -1;
    case 0x134: /* wave_rol */
        return wrap(lane + 1);
    case 0x138: /* wave_shr */
        return lane - 1;
    case 0x13c: /* wave_ror */
        return wrap(lane - 1);
    case 0x140: /* row_mirror */
        return lane ^ 15;
    case 0x141: /* row_half_mirror */
        return lane ^ 7;
    case 0x142: /* row_bcast:15 */
        return row - 1;
    case 0x143: /* row_bcast:31 */
        return lane >= 32 ? 31 : -1;
    case 0x150: /* row_share */
        return row | step;
    case 0x160: /* row_xmask */
        return lane ^ step;
    default:
        hipsim_lacks("this DPP control", site);
    }
}

/* DPP defines what a lane without a source gets, so that is no finding. */
static uint32_t take_or(const struct wave *wave, int source, uint32_t otherwise)
{
    uint32_t value = take(wave, source, NULL);
    return is_active(wave, source) ? value : otherwise;
}

WAVE_OPERATION(update_dpp, uint32_t old, uint32_t value, uint32_t control, uint32_t rows,
               uint32_t banks, uint32_t zeroes)
{
    int lane = hipsim_self->thread.lane;
    const struct wave *wave = offer(order, value);
    if (!(rows >> lane / 16 & banks >> lane / 4 % 4 & 1))
        return take_or(wave, -1, old);
    return take_or(wave, dpp_source(lane, control, site), zeroes ? 0 : old);
}

WAVE_OPERATION(mov_dpp, uint32_t value, uint32_t control, uint32_t rows, uint32_t banks,
               uint32_t zeroes)
{
    return hipsim_update_dpp(order, site, value, value, control, rows, banks, zeroes);
}

WAVE_OPERATION(mov_dpp8, uint32_t value, uint32_t selectors)
{
    int lane = hipsim_self->thread.lane;
    return take(offer(order, value), (lane & ~7) | (selectors >> 3 * (lane & 7) & 7), site);
}

static int selected_lane(uint32_t low, uint32_t high)
{
    int lane = hipsim_self->thread.lane;
    return (lane & ~15) | (((uint64_t)high << 32 | low) >> 4 * (lane & 15) & 15);
}

WAVE_OPERATION(permlane16, uint32_t old, uint32_t value, uint32_t low, uint32_t high,
               uint32_t fetches_inactive, uint32_t zeroes)
{
    (void)site, (void)fetches_inactive;
    return take_or(offer(order, value), selected_lane(low, high), zeroes ? 0 : old);
}

WAVE_OPERATION(permlanex16, uint32_t old, uint32_t value, uint32_t low, uint32_t high,
               uint32_t fetches_inactive, uint32_t zeroes)
{
    (void)site, (void)fetches_inactive;
    return take_or(offer(order, value), selected_lane(low, high) ^ 16, zeroes ? 0 : old);
}
