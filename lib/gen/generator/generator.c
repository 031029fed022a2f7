/* The functions of gen.h: each hands its job to the tiled product, or to family stream. */
#include "gen/vector/vector.h"

static const struct generator tiled = {
    gen_tiled_fit, gen_tiled_default, gen_tiled_list,     gen_tiled_cost,     gen_tiled_split,
    gen_tiled_key, gen_tiled_is_wide, gen_tiled_can_idle, gen_tiled_is_alike, gen_tiled_generate,
};

/* `config` may be null. */
static const struct generator *generator_of(const struct gp_problem *problem,
                                            const struct gp_config *config)
{
    bool is_stream = gp_op_is(problem->op, GP_OP_STREAM) || (config && config->family == GP_STREAM);
    return is_stream ? &gen_stream : &tiled;
}

enum gp_status gp_config_fit(const struct gp_config *config, const struct gp_problem *problem,
                             const struct gp_device *device, struct gp_error *err)
{
    return generator_of(problem, config)->fit(config, problem, device, err);
}

enum gp_status gp_config_default(const struct gp_problem *problem, const struct gp_device *device,
                                 struct gp_config *config, struct gp_error *err)
{
    return (gen_stream_suits(problem, device) ? &gen_stream : &tiled)
        ->choose(problem, device, config, err);
}

enum gp_status gp_config_list(const struct gp_problem *problem, const struct gp_device *device,
                              unsigned families, struct gp_config **configs, size_t *count,
                              struct gp_error *err)
{
    bool is_stream = families ? families == 1u << GP_STREAM || gp_op_is(problem->op, GP_OP_STREAM)
                              : gen_stream_suits(problem, device);
    return (is_stream ? &gen_stream : &tiled)->list(problem, device, families, configs, count, err);
}

double gp_config_cost(const struct gp_config *config, const struct gp_problem *problem,
                      const struct gp_device *device)
{
    return generator_of(problem, config)->cost(config, problem, device);
}

double gp_config_split(struct gp_config *config, const struct gp_problem *problem,
                       const struct gp_device *device)
{
    return generator_of(problem, config)->split(config, problem, device);
}

uint64_t gp_kernel_key(const struct gp_problem *problem, const struct gp_config *config)
{
    return generator_of(problem, config)->key(problem, config);
}

bool gp_kernel_is_wide(const struct gp_problem *problem)
{
    return generator_of(problem, NULL)->is_wide(problem);
}

bool gp_kernel_can_idle(const struct gp_config *config, const struct gp_device *device)
{
    return (config->family == GP_STREAM ? &gen_stream : &tiled)->can_idle(config, device);
}

bool gp_kernel_is_alike(const struct gp_problem *problem, const struct gp_problem *printed,
                        const struct gp_config *config)
{
    return generator_of(problem, config) == generator_of(printed, config) &&
           generator_of(problem, config)->is_alike(problem, printed, config);
}

enum gp_status gp_kernel_generate(const struct gp_problem *problem, const struct gp_config *config,
                                  const struct gp_device *device,
                                  const struct gp_kernel_options *options, char **source,
                                  struct gp_error *err)
{
    return generator_of(problem, config)->generate(problem, config, device, options, source, err);
}
