/* What is reported of a set of samples. */
#ifndef GP_BASE_STATISTICS_H
#define GP_BASE_STATISTICS_H

struct gp_summary {
    double median;
    double spread; /* the interquartile range over the median */
};

/* `count` is at least 1, and some thousands at most. Quartiles are interpolated. */
struct gp_summary gp_summarise(const float *samples, int count);

#endif
