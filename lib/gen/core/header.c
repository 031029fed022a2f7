/* The comment at the top of a kernel file, which says how to launch it. See kgen(1). */
#include "gen/core/emit.h"

#include "base/text.h"

#include <string.h>

const char *const gp_update_names[] = {"set", "sum", "beta", "no-alpha", NULL};

int64_t gen_most_index(const struct gemm *g)
{
    return g->plan.variant.is_wide ? GP_MOST_ELEMENTS : INT32_MAX;
}

void gen_header_line(struct gemm *g, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = gp_pool_vtext(&g->out->pool, format, args);
    va_end(args);
    g->header = text(g, "%s * %s\n", g->header, line);
}

static void add_argument(struct gemm *g, struct argument argument)
{
    GP_ASSERT(&g->out->pool, g->argument_count < MOST_ARGUMENTS);
    g->arguments[g->argument_count++] = argument;
}

void gen_argument(struct gemm *g, const char *type, const char *name)
{
    add_argument(g, (struct argument){type, name, 0, 0});
}

void gen_number(struct gemm *g, const char *name, int64_t least, int64_t most)
{
    add_argument(g, (struct argument){g->out->index_type, name, least, most});
}

static void add_number(struct gemm *g, const char *name, int64_t least)
{
    gen_number(g, name, least, gen_most_index(g));
}

void gen_formula(struct gemm *g, const char *name, int64_t least, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gen_header_line(g, "let: %s = %s", name, gp_pool_vtext(&g->out->pool, format, args));
    va_end(args);
    if (least >= 0)
        add_number(g, name, least);
}

void gen_scratch(struct gemm *g, const char *name, const char *bytes)
{
    if (!g->scratch) {
        g->scratch = text(g, "%d", COUNTER_BYTES);
        gen_argument(g, "__global uchar *", "scratch");
    }
    gen_formula(g, name, -1, "%s", g->scratch);
    gen_argument(g, "long", name);
    g->scratch = text(g, "%s + ceil(%s, 256) * 256", name, bytes);
}

void gen_matrix_needs(struct gemm *g, enum gp_operand operand)
{
    static const char sizes[3][2] = {{'m', 'k'}, {'k', 'n'}, {'m', 'n'}};
    const struct variant *variant = &g->plan.variant;
    const int trans[] = {variant->trans_a, variant->trans_b, GP_NO_TRANS};
    int along = variant->along[operand], align = variant->align[operand];
    bool along_columns = along == sizes[operand][1];
    char c = "abc"[operand], other = sizes[operand][!along_columns];
    if (!g->plan.routine->is_general &&
        along_columns != ((variant->order == GP_ROW_MAJOR) == (trans[operand] == GP_NO_TRANS)))
        gen_header_line(g, "needs: %c == 1 && ld%c == 1", other, c);
    if (align > 1)
        gen_header_line(g,
                        "needs: %c %% %d + offset_%c %% %d + (%c > 1) * ld%c %% %d + (batch > 1) * "
                        "stride_%c %% %d == 0",
                        along, align, c, align, other, c, align, c, align);
}

static void declare_operands(struct gemm *g)
{
    const struct variant *variant = &g->plan.variant;
    const char *scalar = g->plan.acc.dtype == GP_I32 ? "float" : gen_acc_type(g, 1);
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++)
        gen_argument(g,
                     text(g, "__global const %s *restrict",
                          gen_raw_type(g, gp_operand_dtype(g->plan.problem, operand), 1)),
                     operand == GP_A ? "a_buffer" : "b_buffer");
    gen_argument(g, text(g, "__global %s *restrict", gen_raw_type(g, variant->out_dtype, 1)),
                 "c_buffer");
    if (variant->epilogue & GP_BIAS) {
        gen_argument(g,
                     text(g, "__global const %s *restrict",
                          gen_raw_type(g, gp_problem_bias_dtype(g->plan.problem), 1)),
                     "bias");
        gen_argument(g, "long", "offset_bias");
    }
    if (g->options.debug & GP_DEBUG_OWNER)
        gen_argument(g, "__global long *", "owner");
    add_number(g, "m", 1);
    add_number(g, "n", 1);
    add_number(g, "k", 0);
    gen_argument(g, scalar, "alpha");
    gen_argument(g, scalar, "beta");
    for (const char *c = "abc"; *c; c++) {
        gen_argument(g, "long", text(g, "offset_%c", *c));
        bool is_increment = *c != 'a' && g->plan.routine->has_increments;
        add_number(g, text(g, "ld%c", *c), is_increment ? -gen_most_index(g) : 1);
        gen_argument(g, "long", text(g, "stride_%c", *c));
        if (variant->dtype == GP_QASYMM8)
            gen_argument(g, "int", text(g, "zero_%c", *c));
    }
}

void gen_header_begin(struct gemm *g)
{
    const struct routine *routine = g->plan.routine;
    g->header = "";
    if (g->plan.config.registers)
        gen_header_line(g, "options: %s=%d", g->plan.target->register_option,
                        g->plan.config.registers);
    if (g->plan.target->large_registers && g->plan.instruction &&
        g->plan.registers > g->plan.target->occupancy->register_granule)
        gen_header_line(g, "options: %s", g->plan.target->large_registers);
    const struct gp_problem *product = g->plan.problem;
    if (routine->is_lowered)
        gen_header_line(g,
                        "the product has m = %" PRId64 ", n = %" PRId64 ", k = %" PRId64
                        "; see gpuport-routines(7)",
                        product->m, product->n, product->k);
    if (!routine->is_general && !routine->after)
        gen_header_line(g, "needs: %s",
                        !g->reads_c   ? "beta_is_0"
                        : g->has_beta ? "beta_is_0 == 0"
                                      : "beta_is_1");
    if (!g->has_alpha)
        gen_header_line(g, "needs: alpha_is_1");
    if (!g->plan.variant.is_wide)
        gen_header_line(g, "needs: is_small");
    if (g->plan.variant.has_round_k)
        gen_header_line(g, "needs: k %% %d == 0", ROUND_K);
    if (g->plan.variant.has_one_strip)
        gen_header_line(g, "needs: (batch > 1) + (%s > %d) == 0", g->plan.sides[RIGHT].extent,
                        g->plan.sides[RIGHT].tile);
    for (enum gp_operand operand = GP_A; operand <= GP_C && routine->state_needs; operand++)
        routine->state_needs(g, operand);
    declare_operands(g);
    if (routine->declare)
        routine->declare(g);
}

void gen_kernel(struct gemm *g, const char *name, const char *groups, int group_size)
{
    gen_header_line(g, "launch: %s, %s, %d", name, groups, group_size);
    gp_blank(g->out);
    const char *attribute = gen_attribute(g->plan.target, g->plan.device);
    if (g->plan.config.registers)
        gp_open(g->out, "__kernel void %s(ARGUMENTS)", name);
    else
        gp_open(g->out,
                "__kernel __attribute__((reqd_work_group_size(%d, 1, 1)%s))\nvoid %s(ARGUMENTS)",
                group_size, attribute ? text(g, ", %s", attribute) : "", name);
    for (const struct argument *at = g->arguments; at < g->arguments + g->argument_count; at++)
        if (at->most > at->least)
            gp_declare(g->out, at->name, at->least, at->most);
    /* NVIDIA's compiler knows no range of it, and would divide it as a signed number. */
    gp_define(g->out, "thread", g->plan.has_ptx ? "get_local_id(0) & 1023" : "get_local_id(0)", 0,
              group_size - 1, false);
}

static void print_arguments(const struct gemm *g, FILE *stream)
{
    int column = 100;
    fputs("#define ARGUMENTS", stream);
    for (int i = 0; i < g->argument_count; i++) {
        const struct argument *at = &g->arguments[i];
        if (column + strlen(at->type) + strlen(at->name) > 92)
            column = fprintf(stream, " \\\n   ");
        column +=
            fprintf(stream, " %s%s%s%s", at->type, at->type[strlen(at->type) - 1] == '*' ? "" : " ",
                    at->name, i + 1 < g->argument_count ? "," : "\n");
    }
}

void gen_header_end(struct gemm *g, FILE *stream)
{
    bool has_marks = g->plan.product && g->plan.product->features & GP_FEATURE_WGMMA;
    if (g->scratch)
        gen_header_line(g, "scratch: %s", g->scratch);
    fprintf(
        stream,
        " *\n"
        " * To launch it, work out each \"let\" and check each \"needs\". Every \"launch\" names "
        "a\n"
        " * kernel, its number of work-groups and their size, in one dimension. Each kernel takes\n"
        " * the ARGUMENTS below.%s kgen(1) has the details.\n"
        " *\n%s%s */\n",
        g->plan.product ? " If alpha is 0, pass k = 0." : "",
        has_marks ? " * The PTX behind each //@@ needs the target sm_90a, which the driver does "
                    "not offer. So\n"
                    " * build the file, blank those marks in the program's binary, which is PTX "
                    "text, change\n"
                    " * its .target to sm_90a, and load that. libgpuport and kbench do so.\n *\n"
                  : "",
        g->header);
    print_arguments(g, stream);
}

/* The rest of the line that begins " * KEY: " in the header; null if there is none. */
static const char *find_line(const char *source, const char *key, int *length)
{
    const char *line = strstr(source, key), *end = strstr(source, "*/");
    if (!line || !end || line > end)
        return NULL;
    line += strlen(key);
    *length = (int)strcspn(line, "\r\n");
    return line;
}

enum gp_status gp_kernel_job(const char *source, struct gp_row *row, struct gp_error *err)
{
    char words[2048], *rest;
    int job_length, config_length;
    const char *job = find_line(source, " * job: ", &job_length);
    const char *config = find_line(source, " * config: ", &config_length);
    if (!job || !config)
        return gp_fail(err, "no header comment with a job and a config, as kgen prints it");
    if (job_length >= (int)sizeof words)
        return gp_fail(err, "the header's job is longer than the limit of %zu bytes",
                       sizeof words - 1);
    gp_text_print(words, sizeof words, "%.*s", job_length, job);
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!gp_row_set_word(row, word))
            return gp_fail(err, "'%s' in the header's job is not of the form key=value", word);
    gp_row_print(row, "config", "%.*s", config_length, config);
    return row->failed ? gp_fail_memory(err) : GP_OK;
}

static bool can_idle(const struct plan *plan)
{
    return plan->target->is_cpu && plan->schedule->can_idle;
}

const char *gen_busy(struct gemm *g)
{
    if (!can_idle(&g->plan))
        return "1";
    gp_define(g->out, "is_busy", "get_work_dim() == 1", 0, 1, false);
    return "is_busy";
}

void gen_return_if_idle(struct gemm *g)
{
    if (can_idle(&g->plan))
        gp_line(g->out, "if (get_work_dim() > 1) /* a launch that only loads the kernel */\n"
                        "    return;");
}
