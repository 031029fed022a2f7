#include "base/statistics.h"

#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static double quantile(const float *sorted, int count, double share)
{
    double place = share * (count - 1);
    int below = (int)place, above = below + (below + 1 < count);
    return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

struct gp_summary gp_summarise(const float *samples, int count)
{
    float sorted[count];
    memcpy(sorted, samples, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare);
    double median = quantile(sorted, count, 0.5);
    return (struct gp_summary){
        median, (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) / median};
}
