/* random-streams SEED COUNT DTYPE...: prints COUNT jobs of each streaming op, in random layouts. */
#include "random_problem.h"

#include "base/table.h"
#include "base/text.h"
#include "cli/cli.h"
#include "problem/stream.h"

#include <stdlib.h>

static int64_t choose_size(enum gp_op op)
{
    bool is_vector = !gp_op_is(op, GP_OP_HALVED | GP_OP_VECTOR) && !gp_op_takes(op, 'm');
    return below(16) == 0 ? below(2) : 1 + below(below(2) ? 40 : is_vector ? 9000 : 200);
}

static void choose_windows(struct gp_conv_shape *shape)
{
    *shape = (struct gp_conv_shape){1, 1 + below(2), 1 + below(4), 1, {{1, 1, 1, 1, 0, 0}}};
    for (struct gp_conv_axis *axis = shape->axes + 1; axis < shape->axes + 3; axis++)
        *axis =
            (struct gp_conv_axis){6 + below(9), 0, 1 + below(3), 1 + below(3), below(3), below(2)};
    struct gp_error err;
    cli_check(gp_conv_complete(shape, &err), &err);
}

static struct gp_problem choose_problem(enum gp_op op, enum gp_dtype dtype)
{
    struct gp_problem p = {op, .batch = below(4) ? 1 : 4};
    choose_variant(&p, dtype);
    p.epilogue = 0;
    p.out_dtype = dtype;
    p.uplo = below(2);
    p.diag = below(2);
    p.m = choose_size(op);
    p.n = choose_size(op);
    p.k = below(below(2) ? 4 : 90);
    p.kl = below(below(2) ? 4 : 90);
    p.ku = below(below(2) ? 4 : 90);
    if (op == GP_HER || op == GP_HPR || op == GP_ROT)
        p.alpha[1] = 0;
    if (gp_op_is(op, GP_OP_DESCRIBED))
        choose_windows(&p.conv);
    gp_problem_settle(&p);
    choose_layouts(&p, 1);
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        struct gp_layout *layout = &p.layout[i];
        p.is_reversed[i] = gp_operand_is_vector(op, i) && below(3) == 0;
        layout->ld = gp_operand_has_ld(op, i) ? layout->ld : 1;
        if (gp_op_is(op, GP_OP_DESCRIBED) || (gp_op_writes(op, i) && layout->stride == 0))
            layout->stride = gp_problem_extent(&p, i).lines * layout->ld;
    }
    return p;
}

int main(int argc, char **argv)
{
    struct gp_row header = {0};
    cli_start("random-streams");
    if (argc < 4)
        cli_die("usage: random-streams SEED COUNT DTYPE...");
    state = strtoull(argv[1], NULL, 10);
    for (const char *const *name = gp_columns; !gp_row_has(&header, "config"); name++)
        gp_row_set(&header, *name, "");
    cli_write(&header, NULL);
    for (int word = 3; word < argc; word++)
        for (enum gp_op op = GP_GEMV; op < GP_OPS; op++) {
            int dtype = gp_text_find(gp_dtype_names, argv[word]);
            if (op == GP_CONV || (gp_op_is(op, GP_OP_REAL) && gp_dtype_is_complex(dtype)))
                continue;
            for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
                struct gp_problem problem = choose_problem(op, dtype);
                struct gp_row row = {0};
                gp_problem_write(&problem, &row);
                if (!gp_op_is(op, GP_OP_STREAM))
                    gp_row_set(&row, "config", "family=stream tile_m=256 item_m=8 tile_n=32");
                cli_write(&header, &row);
                gp_row_free(&row);
            }
        }
    gp_row_free(&header);
    return cli_finish(CLI_DONE);
}
