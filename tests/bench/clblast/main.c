/* bench-clblast: times libgpuport-clblast beside CLBlast, through the same calls. */
#include "buffers.h"
#include "callers.h"

#include "base/number.h"
#include "base/text.h"
#include "blas/dispatch.h"
#include "cli/cli.h"
#include "problem/stream.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench-clblast [OPTION]... [FILE | KEY=VALUE]...\n"
    "Makes each call of a table through CLBlast's interface, on gpuport and on CLBlast, checks\n"
    "that the results agree, and prints their device times. A batch named \"offsets\" goes by\n"
    "offsets in reverse order, with unequal scalars. A row that is named \"alone\" or has\n"
    "a config is not given to CLBlast.\n"
    "\n"
    "  --warm          make each call once, to fill the kernel caches, and time nothing\n"
    "  --device DEVICE an index, part of a name, gpu or cpu\n"
    "  --help, --version\n";

enum { OURS, THEIRS, LIBRARIES };
static void *libraries[LIBRARIES];

struct contest {
    struct gp_request request;
    const struct caller *caller;
    struct clblast_call call;
    void (*function)(void);
    bool is_alone;
    int code; /* of the latest call */
};

static enum gp_status enqueue(void *self, cl_event *done, struct gp_error *err)
{
    struct contest *contest = self;
    cl_command_queue queue = *contest->call.queue;
    if (*contest->request.config)
        return gp_dispatch(queue, &contest->request, 0, NULL, done, err);
    contest->call.event = done;
    contest->code = contest->caller->call(contest->function, &contest->call);
    return contest->code ? gp_fail(err, "%s: status %d", contest->caller->name, contest->code)
                         : GP_OK;
}

/* One for each item. */
static void *list_scalars(const struct gp_problem *problem, const double value[2], bool varies)
{
    int words = words_per_element(problem->dtype);
    void *list = cli_need(calloc((size_t)problem->batch, (size_t)gp_dtype_bytes(problem->dtype)));
    for (int64_t i = 0; i < problem->batch * words; i++)
        word_store(list, word_bytes(problem->dtype), i,
                   word_encode(problem->dtype, value[i % words] / (varies && i % 3 ? 2 : 1)));
    return list;
}

static void describe_call(const struct gp_problem *p, const struct buffers *buffers,
                          bool has_offsets, struct clblast_call *call)
{
    const struct gp_conv_axis *h = &p->conv.axes[1], *w = &p->conv.axes[2];
    int64_t sizes[3];
    gp_problem_sizes(p, sizes);
    *call = (struct clblast_call){
        p->op,
        p->dtype,
        CLBlastLayoutRowMajor + (int)p->order,
        CLBlastSideLeft + (int)p->side,
        CLBlastTriangleLower - (int)p->uplo,
        CLBlastTransposeNo + (int)p->trans_a,
        CLBlastTransposeNo + (int)p->trans_b,
        CLBlastDiagonalNonUnit + (int)p->diag,
        CLBlastKernelModeCrossCorrelation,
        sizes[0],
        sizes[1],
        sizes[2],
        p->kl,
        p->ku,
        p->op == GP_CONV ? p->conv.mb : p->batch,
        p->conv.ic,
        h->in,
        w->in,
        h->taps,
        w->taps,
        p->conv.oc,
        h->pad,
        w->pad,
        h->stride,
        w->stride,
        h->gap + 1,
        w->gap + 1,
        list_scalars(p, p->alpha, has_offsets),
        list_scalars(p, p->beta, has_offsets),
        .queue = &buffers->harness->queue,
    };
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        const struct gp_layout *at = &p->layout[i];
        if (!gp_op_has_operand(p->op, i))
            continue;
        size_t *offsets = cli_need(calloc((size_t)p->batch, sizeof *offsets));
        for (int64_t item = 0; item < p->batch; item++)
            offsets[item] = (size_t)(at->offset + (p->batch - 1 - item) * at->stride);
        call->operands[gp_operand_letter(p->op, i) - 'a'] =
            (struct clblast_operand){buffers->operands[i], at->offset, at->ld, at->stride, offsets};
    }
}

static const struct caller *find_caller(const struct gp_problem *problem, bool has_offsets)
{
    bool has_batch = problem->batch > 1 || problem->op == GP_CONV;
    for (const struct caller *caller = callers; caller->name; caller++)
        if (caller->op == problem->op && caller->dtype == problem->dtype &&
            caller->has_batch == has_batch && caller->has_offsets == has_offsets)
            return caller;
    cli_die("CLBlast has no such %s in %s", gp_op_names[problem->op],
            gp_dtype_names[problem->dtype]);
}

/* What a routine of level 1 or 2 must read and write at least. */
static double bytes_moved(const struct gp_problem *p)
{
    double elements = 0;
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        struct gp_extent extent = gp_problem_extent(p, i);
        bool is_halved = i == GP_A && gp_op_is(p->op, GP_OP_HALVED) && extent.length == p->m;
        bool is_read = !gp_op_writes(p->op, i) || (gp_op_is(p->op, GP_OP_BETA | GP_OP_VECTOR)
                                                       ? p->beta[0] != 0
                                                       : p->op != GP_COPY && p->op != GP_IM2COL);
        elements += (double)(extent.lines * extent.length) * (is_halved ? 0.5 : 1) *
                    (is_read + gp_op_writes(p->op, i));
    }
    return elements * (double)p->batch * gp_dtype_bytes(p->dtype);
}

/* Each library's seconds, or 0 if it refuses the call. */
static void compete(struct contest *contest, struct buffers *buffers, bool is_timed,
                    double seconds[LIBRARIES], double *difference)
{
    const struct gp_problem *problem = &contest->request.problem;
    struct gp_error err;
    for (int i = OURS; i < (contest->is_alone ? THEIRS : LIBRARIES); i++) {
        void *symbol = cli_need(dlsym(libraries[i], contest->caller->name));
        memcpy(&contest->function, &symbol, sizeof symbol);
        buffers_fill(buffers, problem);
        enum gp_status status = enqueue(contest, NULL, &err);
        if (contest->code == CLBlastNotImplemented || contest->code == CLBlastNoHalfPrecision)
            return;
        cli_check(status, &err);
        if (i == OURS)
            buffers_keep(buffers, problem);
        else
            *difference = buffers_difference(buffers, problem);
        cli_check(harness_finish(buffers->harness, &err), &err);
        if (is_timed)
            seconds[i] = time_calls(buffers->harness, &(struct batch){enqueue, .self = contest});
    }
}

/* False if the results differ. */
static bool run_row(struct gp_row *row, struct buffers *buffers, double bandwidth)
{
    struct contest contest = {.request.config = ""};
    struct gp_problem *problem = &contest.request.problem;
    struct gp_error err;
    char title[GP_PROBLEM_TITLE];
    double seconds[LIBRARIES] = {0}, difference = 0;
    bool has_offsets = strcmp(gp_row_get(row, "name"), "offsets") == 0;
    cli_check(gp_problem_read(row, problem, &err), &err);
    contest.request.config = gp_row_get(row, "config");
    contest.is_alone = *contest.request.config || strcmp(gp_row_get(row, "name"), "alone") == 0;
    contest.caller = find_caller(problem, has_offsets);
    buffers_make(buffers, problem);
    memcpy(contest.request.buffers, buffers->operands, sizeof buffers->operands);
    describe_call(problem, buffers, has_offsets, &contest.call);
    compete(&contest, buffers, bandwidth > 0, seconds, &difference);
    buffers_free(buffers);
    free((void *)contest.call.alpha);
    free((void *)contest.call.beta);
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        free((void *)contest.call.operands[i].offsets);

    bool agrees = difference < (problem->dtype == GP_F16 ? 0.1 : 1e-3);
    bool is_streaming = gp_op_is(problem->op, GP_OP_STREAM | GP_OP_VECTOR);
    gp_problem_title(problem, gp_row_get(row, "name"), title);
    if (bandwidth > 0)
        printf("%9.1f %10.1f %7.2f %9.2f  %s %s%s\n", seconds[OURS] * 1e6, seconds[THEIRS] * 1e6,
               seconds[THEIRS] / seconds[OURS],
               is_streaming ? bytes_moved(problem) / seconds[OURS] / bandwidth : 0, title,
               contest.request.config, agrees ? "" : " RESULTS DIFFER");
    fflush(stdout);
    return agrees;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"warm", no_argument, NULL, 'w'}, {"device", required_argument, NULL, 'd'}, {0}};
    static const char *const files[] = {"libgpuport-clblast.so.0", "libclblast.so.1"};
    const char *choice = NULL;
    bool is_timed = true, agrees = true;
    cli_start("bench-clblast");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        is_timed &= option != 'w';
        choice = option == 'd' ? optarg : choice;
    }
    for (int i = OURS; i < LIBRARIES; i++)
        if (!(libraries[i] = dlopen(files[i], RTLD_NOW | RTLD_LOCAL)))
            cli_die("%s", dlerror());

    struct gp_error err;
    struct gp_device device;
    struct harness harness;
    cl_device_id id;
    cli_check(gp_cl_choose(choice, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    cli_check(harness_open(&harness, id, &device, &err), &err);
    struct buffers buffers = {.harness = &harness};
    double bandwidth = is_timed ? buffers_bandwidth(&buffers) : 0;
    if (is_timed)
        printf("%s copies at %.0f GB/s. 0 stands for no figure.\n%9s %10s %7s %9s  call\n",
               device.name, bandwidth / 1e9, "ours_us", "clblast_us", "ratio", "bandwidth");

    struct cli_input input;
    struct gp_row row = {0};
    cli_input_open(&input, argc - optind, argv + optind, gp_columns);
    while (cli_input_next(&input, &row))
        agrees &= run_row(&row, &buffers, bandwidth);
    cli_input_close(&input);
    gp_row_free(&row);
    return cli_finish(agrees ? CLI_DONE : CLI_NEGATIVE);
}
