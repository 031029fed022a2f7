#include "model.h"

#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Over whole rows, whatever the pool's size, so that the compiler may use vectors. */
static void add_scaled(float *restrict sum, float factor, const float *restrict row)
{
    for (size_t i = 0; i < MODEL_POOL; i++)
        sum[i] += factor * row[i];
}

void model_reset(struct model *model)
{
    model_free(model);
    model->sample_count = 0;
    for (size_t i = 0; i < MODEL_POOL; i++)
        model->variance[i] = 1;
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->sample_count; i++)
        free(model->rows[i]);
}

void model_add(struct model *model, size_t slot)
{
    float *row = cli_need(calloc(MODEL_POOL, sizeof *row));
    covariance_row(model->covariance, model->pool[slot], model->pool, model->pool_count, row);
    for (size_t i = 0; i < model->sample_count; i++)
        add_scaled(row, -model->rows[i][slot], model->rows[i]);
    float pivot =
        sqrtf(fmaxf(model->variance[slot], 0) + (float)covariance_noise(model->covariance));
    for (size_t i = 0; i < MODEL_POOL; i++) {
        row[i] /= pivot;
        model->variance[i] -= row[i] * row[i];
    }
    model->samples[model->sample_count] = slot;
    model->pivots[model->sample_count] = pivot;
    model->rows[model->sample_count++] = row;
}

double model_predict(struct model *model, const double *values)
{
    double squares = 0, known = 0;
    memset(model->mean, 0, sizeof model->mean);
    for (size_t i = 0; i < model->sample_count; i++) {
        if (isnan(values[i]))
            continue;
        double surprise = (values[i] - model->mean[model->samples[i]]) / model->pivots[i];
        add_scaled(model->mean, (float)surprise, model->rows[i]);
        squares += surprise * surprise;
        known++;
    }
    /* One pseudo-observation regularises the variance while there are few samples. */
    return (squares + 0.02) / (known + 1);
}
