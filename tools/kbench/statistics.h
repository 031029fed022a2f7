/* What is reported of a set of samples. */
#ifndef KBENCH_STATISTICS_H
#define KBENCH_STATISTICS_H

struct summary {
    double median;
    double spread; /* the interquartile range over the median */
};

/* `count` is at least 1. */
struct summary summarise(const float *samples, int count);

#endif
