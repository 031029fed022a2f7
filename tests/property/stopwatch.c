/*
 * Tests the stopwatch on a simulated queue, whose calls take the host 100 us and the device 2 us,
 * and whose long kernel runs for a third of the time that is asked of it.
 */
#include "verify/stopwatch.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>

#define HOST_SECONDS 1e-4
#define DEVICE_SECONDS 2e-6

/* Times on the simulated clock. The host really waits too, since the stopwatch measures that. */
static double now, delay_end, busy_until;

static enum gp_status delay(struct stopwatch *stopwatch, double seconds, struct gp_error *err)
{
    (void)stopwatch, (void)err;
    delay_end = busy_until = now + seconds / 3;
    return GP_OK;
}

static enum gp_status enqueue(void *self, cl_event *done, struct gp_error *err)
{
    (void)self, (void)done, (void)err;
    for (double start = gp_clock_now(); gp_clock_now() < start + HOST_SECONDS;)
        continue;
    now += HOST_SECONDS;
    busy_until = fmax(busy_until, now) + DEVICE_SECONDS;
    return GP_OK;
}

static enum gp_status stop(struct stopwatch *stopwatch, bool *is_late, double *seconds,
                           struct gp_error *err)
{
    (void)stopwatch, (void)err;
    *is_late = now > delay_end;
    *seconds = busy_until - delay_end;
    now = busy_until;
    return GP_OK;
}

int main(void)
{
    struct stopwatch stopwatch = {.delay = delay, .stop = stop};
    struct batch batch = {.enqueue = enqueue};
    double seconds = 0;
    enum gp_status status = stopwatch_time(&stopwatch, &batch, 20, &seconds, NULL);
    printf("%g s a call\n", seconds);
    return status != GP_OK || fabs(seconds - DEVICE_SECONDS) > 1e-12;
}
