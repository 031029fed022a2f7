/*
 * Usage: mutants SEED COUNT JOBS.csv
 * Prints kbench jobs for up to COUNT faulty copies of each job's kernel, which must all fail.
 *
 * A mutant changes one use of one integer constant of the kernel, as a wrong index would. All
 * mutants of a job are in one file, mutants-N.cl, and alpha chooses among them, so they share a
 * build. A mutant is printed only if it changes the result on random inputs of this program's own.
 */
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "blas/program.h"
#include "cl/cl.h"
#include "cli/cli.h"
#include "verify/trial.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MUTATIONS = 400, MOST_NAMES = 1024, GUARD_BYTES = 1 << 20, HANG_SECONDS = 10 };
enum { FIRST_ALPHA = 2 }; /* a routine's later rounds have 1 or -1 */

static const char *const changes[] = {"v % p",
                                      "v >= p ? v - p : v",
                                      "v == p + q ? q : v",
                                      "v == p ? p - 1 : v",
                                      "v & ~(1 << p % 7)",
                                      "min(v, p)"};
/* Powers of two, and the periods that a cheaper test might give its inputs. */
static const int periods[] = {1,  2,  3,  4,  5,  6,   8,   15,  16,   32,    35,
                              47, 53, 59, 61, 64, 143, 256, 713, 3233, 65535, 65536};

struct mutation {
    int site, change, p, q;
};

static struct gp_error err;
static uint64_t state;

/* Shared with the processes that run mutants, which may crash. */
static struct progress {
    struct gp_device device;
    int next, differing;
    bool has_started, differs[MUTATIONS];
} * progress;

struct subject {
    struct gp_problem problem;
    struct gp_config config;
    char *source, *mutated;
};

/* ---- Mutating */

struct names {
    struct name {
        const char *start;
        size_t length;
    } all[MOST_NAMES];
    int count;
};

static bool is_constant(const struct names *names, const char *word, size_t length)
{
    for (int i = 0; i < names->count; i++)
        if (names->all[i].length == length && strncmp(names->all[i].start, word, length) == 0)
            return true;
    return false;
}

static bool follows(const char *at, const char *text)
{
    return strncmp(at - strlen(text), text, strlen(text)) == 0;
}

/* Copies a kernel's body, with a site at each use of a constant. Returns where the body ends. */
static const char *mark_sites(FILE *out, const char *at, int *sites)
{
    struct names names = {.count = 0};
    while (!follows(at, "\n}")) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
        bool is_declared = follows(at, "const int ") || follows(at, "const long ");
        bool is_set = at[length] == '[' || strncmp(at + length, " = ", 3) == 0;
        if (length && is_declared && is_set && names.count < MOST_NAMES)
            names.all[names.count++] = (struct name){at, length};
        if (length && !is_set && at[-1] != '.' && is_constant(&names, at, length))
            fprintf(out, "MUTATE(%d, %.*s)", (*sites)++, (int)length, at);
        else
            fprintf(out, "%.*s", (int)(length += !length), at);
        at += length;
    }
    return at;
}

static void mutate(struct subject *subject, struct mutation mutations[MUTATIONS])
{
    size_t size;
    FILE *out = cli_need(open_memstream(&subject->mutated, &size));
    const char *at = subject->source;
    int sites = 0;
    fprintf(out, "%.*s", (int)(strstr(at, "*/\n") + 3 - at), at);
    at = strstr(at, "*/\n") + 3;
    fprintf(out,
            "#define MUTATE(site, v) (mutation.x == site ? (__typeof__(v))changed(mutation, v) : v)"
            "\nstatic int4 find_mutation(int index);\n"
            "__attribute__((noinline)) static int changed(int4 mutation, int v)\n{\n"
            "    const int p = mutation.z, q = mutation.w;\n    return ");
    for (size_t i = 0; i < GP_COUNT(changes); i++)
        fprintf(out, "mutation.y == %zu ? (%s) : ", i, changes[i]);
    fputs("v;\n}\n", out);
    for (const char *body; (body = strstr(at, "(ARGUMENTS)\n{"));) {
        body += strlen("(ARGUMENTS)\n{");
        fprintf(out, "%.*s\n    const int4 mutation = find_mutation((alpha%s - %d) * 16);",
                (int)(body - at), at, gp_dtype_is_complex(subject->problem.dtype) ? ".x" : "",
                FIRST_ALPHA);
        at = mark_sites(out, body, &sites);
    }
    if (sites == 0)
        cli_die("the kernel has no constants to mutate");
    fprintf(out, "%s__constant int4 mutations[] = {\n", at);
    for (struct mutation *m = mutations; m < mutations + MUTATIONS; m++) {
        m->site = (int)gp_random_below(&state, sites);
        m->change = (int)gp_random_below(&state, GP_COUNT(changes));
        m->p = periods[gp_random_below(&state, GP_COUNT(periods))];
        m->q = (int)gp_random_below(&state, 4);
        fprintf(out, "    (int4)(%d, %d, %d, %d),\n", m->site, m->change, m->p, m->q);
    }
    fputs("};\nstatic int4 find_mutation(int index)\n{\n"
          "    return index < 0 ? (int4)(-1) : mutations[index];\n}\n",
          out);
    fclose(out);
}

/* ---- Telling which mutants differ */

struct bench {
    cl_context context;
    cl_command_queue queue;
    char *inputs[OPERANDS];
    size_t bytes[OPERANDS];
};

/* Integers, so that a change in the order of a sum is no difference. */
static void make_inputs(struct bench *bench, const struct gp_problem *problem)
{
    for (int operand = 0; operand < OPERANDS; operand++) {
        enum gp_dtype dtype = operand_dtype(problem, operand);
        int64_t elements = operand_elements(problem, operand);
        bench->bytes[operand] = elements * gp_dtype_bytes(dtype) + GUARD_BYTES;
        bench->inputs[operand] = cli_need(calloc(bench->bytes[operand], 1));
        for (int64_t i = 0; i < elements * words_per_element(dtype); i++)
            word_store(bench->inputs[operand], word_bytes(dtype), i,
                       word_encode(dtype, (double)gp_random_below(&state, 31) - 15));
    }
}

/* The caller frees C's contents. */
static char *run(const struct bench *bench, const struct subject *subject,
                 struct gp_program *program)
{
    struct gp_scratch scratch = {0};
    cl_mem buffers[OPERANDS];
    char *c = cli_need(malloc(bench->bytes[GP_C]));
    for (int i = 0; i < OPERANDS; i++)
        buffers[i] = cli_need(clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, bench->bytes[i],
                                             bench->inputs[i], NULL));
    struct gp_call call = {.problem = &subject->problem,
                           .config = &subject->config,
                           .a = buffers[GP_A],
                           .b = buffers[GP_B],
                           .c = buffers[GP_C],
                           .bias = buffers[BIAS],
                           .scratch = &scratch};
    cli_check(gp_program_enqueue(program, bench->queue, &call, 0, NULL, NULL, NULL, &err), &err);
    clEnqueueReadBuffer(bench->queue, call.c, CL_TRUE, 0, bench->bytes[GP_C], c, 0, NULL, NULL);
    for (int i = 0; i < OPERANDS; i++)
        clReleaseMemObject(buffers[i]);
    gp_scratch_free(&scratch);
    return c;
}

static bool differs(const struct bench *bench, struct subject *subject,
                    struct gp_program *const programs[2], double alpha)
{
    subject->problem.alpha[0] = alpha;
    char *right = run(bench, subject, programs[0]), *got = run(bench, subject, programs[1]);
    bool is_different = memcmp(right, got, bench->bytes[GP_C] - GUARD_BYTES) != 0;
    free(right);
    free(got);
    return is_different;
}

static void try_mutants(struct subject *subject, int count)
{
    struct gp_program *programs[2];
    cl_device_id id;
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    struct bench bench = {.context = cli_need(clCreateContext(NULL, 1, &id, NULL, NULL, NULL))};
    bench.queue = cli_need(clCreateCommandQueue(bench.context, id, 0, NULL));
    cli_check(gp_program_build(bench.context, id, subject->source, &programs[0], &err), &err);
    cli_check(gp_program_build(bench.context, id, subject->mutated, &programs[1], &err), &err);
    make_inputs(&bench, &subject->problem);
    if (differs(&bench, subject, programs, 1.5))
        cli_die("the kernel differs before any mutation");
    progress->has_started = true;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    while (progress->next < MUTATIONS && progress->differing < count) {
        int index = progress->next++;
        alarm(HANG_SECONDS);
        progress->differs[index] = differs(&bench, subject, programs, FIRST_ALPHA + index / 16.0);
        progress->differing += progress->differs[index];
    }
}

static void describe_device(struct subject *subject, int count)
{
    cl_device_id id;
    (void)subject, (void)count;
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cli_check(gp_cl_describe(id, &progress->device, &err), &err);
    progress->has_started = true;
}

/* This process never starts OpenCL, whose threads would not survive a fork. */
static void in_child(void (*work)(struct subject *, int), struct subject *subject, int count)
{
    progress->has_started = false;
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        work(subject, count);
        _exit(CLI_DONE);
    }
    if (pid < 0 || waitpid(pid, NULL, 0) < 0 || !progress->has_started)
        cli_die("the device cannot run the kernel");
}

static void print_mutants(struct gp_row *row, const struct gp_row *header, int count)
{
    struct subject subject;
    struct mutation mutations[MUTATIONS];
    gp_row_set(row, "alpha", "1.5");
    cli_check(gp_problem_read(row, &subject.problem, &err), &err);
    cli_check(gp_config_parse(gp_row_get(row, "config"), &subject.config, &err), &err);
    cli_check(gp_kernel_generate(&subject.problem, &subject.config, &progress->device, NULL,
                                 &subject.source, &err),
              &err);
    mutate(&subject, mutations);
    gp_row_print(row, "kernel", "mutants-%" PRId64 ".cl", row->line);
    cli_check(gp_file_replace(gp_row_get(row, "kernel"), subject.mutated, strlen(subject.mutated),
                              0666, &err),
              &err);
    *progress = (struct progress){.device = progress->device};
    while (progress->next < MUTATIONS && progress->differing < count)
        in_child(try_mutants, &subject, count);
    for (int i = 0; i < MUTATIONS; i++) {
        gp_row_print(row, "alpha", "%.4f", FIRST_ALPHA + i / 16.0);
        gp_row_print(row, "mutation", "site %d: %s with p = %d and q = %d", mutations[i].site,
                     changes[mutations[i].change], mutations[i].p, mutations[i].q);
        if (progress->differs[i])
            cli_write(header, row);
    }
    free(subject.source);
    free(subject.mutated);
}

int main(int argc, char **argv)
{
    struct cli_input input;
    struct gp_row row = {0}, header = {0};
    cli_start("mutants");
    if (argc != 4)
        cli_die("usage: mutants SEED COUNT JOBS.csv");
    state = (uint64_t)cli_integer("SEED", argv[1], 0, INT64_MAX);
    int count = (int)cli_integer("COUNT", argv[2], 1, MUTATIONS);
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        cli_die("cannot share memory: %m");
    in_child(describe_device, NULL, 0);
    cli_input_open(&input, 1, argv + 3, gp_columns);
    gp_row_merge(&header, &input.header);
    gp_row_set(&header, "alpha", "");
    gp_row_set(&header, "kernel", "");
    gp_row_set(&header, "mutation", "");
    cli_write(&header, NULL);
    while (cli_input_next(&input, &row))
        print_mutants(&row, &header, count);
    cli_input_close(&input);
    gp_row_free(&row);
    gp_row_free(&header);
    return cli_finish(CLI_DONE);
}
