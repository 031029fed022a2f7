/* `random-routines SEED COUNT DTYPE OP...` prints seeded problems, each read back first. */
#include "random_problem.h"

#include "base/text.h"
#include "cli/cli.h"

#include <string.h>

static int64_t any_size(void)
{
    static const int64_t edges[] = {0, 1, 2, 31, 32, 33, 64, 65, 129};
    return below(2) ? edges[below(GP_COUNT(edges))] : 1 + below(140);
}

static void choose_routine(struct gp_problem *p)
{
    bool is_rank = gp_op_is(p->op, GP_OP_RANK), is_hermitian = gp_op_is(p->op, GP_OP_HERMITIAN);
    choose_variant(p, p->dtype);
    p->epilogue = 0;
    p->side = below(2);
    p->uplo = below(2);
    p->diag = below(2);
    p->m = any_size();
    p->n = any_size();
    p->k = any_size();
    p->batch = below(4) ? 1 : 3;
    if (below(10) == 0)
        p->alpha[0] = p->alpha[1] = 0;
    if (is_rank && !is_hermitian && p->trans_a == GP_CONJ_TRANS)
        p->trans_a = GP_TRANS;
    p->alpha[1] *= p->op != GP_HERK;
    p->beta[1] *= !(is_rank && is_hermitian);
    gp_problem_settle(p);
    choose_layouts(p, 1);
    for (enum gp_operand i = GP_B; i <= GP_C && gp_op_is(p->op, GP_OP_VECTOR); i++)
        p->is_reversed[i] = below(2);
}

/* Far and near padding may differ, and either may be negative. */
static struct gp_conv_axis any_axis(int64_t most)
{
    struct gp_conv_axis axis = {0,        1 + below(most), 1 + below(3), 1 + below(3) / 2,
                                below(3), below(4) == 0};
    int64_t reach = (axis.out - 1) * axis.stride + (axis.taps - 1) * (axis.gap + 1) + 1;
    axis.in = gp_max(reach - axis.pad - below(4) + 1, 1);
    return axis;
}

static void choose_convolution(struct gp_problem *p)
{
    static const int64_t channels[] = {1, 1, 3, 4, 8, 16};
    struct gp_conv_shape *shape = &p->conv;
    int64_t rank = 1 + below(3);
    bool is_pointwise = below(6) == 0;
    p->epilogue = below(8);
    p->alpha[0] = below(2) ? 1 : -0.5;
    p->beta[0] = below(4) == 0;
    p->conv_layout = below(2);
    shape->groups = below(2) ? 1 : 2 << below(3);
    shape->mb = 1 + below(3);
    shape->ic = shape->groups * channels[below(GP_COUNT(channels))];
    shape->oc = shape->groups * (below(2) ? channels[below(GP_COUNT(channels))] : 1 + below(9));
    for (int i = 0; i < 3; i++) {
        int64_t length = i < 3 - rank ? 1 : 1 + below(6);
        shape->axes[i] = i < 3 - rank || is_pointwise
                             ? (struct gp_conv_axis){length, length, 1, 1, 0, 0}
                             : any_axis(rank == 1   ? 40
                                        : rank == 2 ? 9
                                                    : 4);
    }
    gp_problem_settle(p);
    gp_problem_pack(p);
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        p->layout[i].offset = below(3) ? 0 : 1 << below(4);
}

static void print(const struct gp_row *header, const struct gp_problem *problem)
{
    struct gp_row row = {0};
    struct gp_problem again;
    struct gp_error err;
    gp_problem_write(problem, &row);
    cli_check(gp_problem_read(&row, &again, &err), &err);
    if (gp_problem_hash(&again) != gp_problem_hash(problem) || again.m != problem->m ||
        again.k != problem->k || memcmp(&again.conv, &problem->conv, sizeof again.conv) != 0)
        cli_die("a problem of op %s is read back as another", gp_op_names[problem->op]);
    cli_write(header, &row);
    gp_row_free(&row);
}

int main(int argc, char **argv)
{
    struct gp_row header = {0};
    struct gp_error err;
    int dtype, op;
    cli_start("random-routines");
    if (argc < 5)
        cli_die("usage: random-routines SEED COUNT DTYPE OP...");
    state = (uint64_t)cli_integer("SEED", argv[1], 0, INT32_MAX);
    cli_check(gp_text_choice("DTYPE", argv[3], gp_dtype_names, &dtype, &err), &err);
    for (const char *const *name = gp_columns; strcmp(*name, "config") != 0; name++)
        gp_row_set(&header, *name, "");
    cli_write(&header, NULL);
    for (int64_t i = 0; i < cli_integer("COUNT", argv[2], 0, INT32_MAX); i++) {
        cli_check(gp_text_choice("OP", argv[4 + i % (argc - 4)], gp_op_names, &op, &err), &err);
        struct gp_problem problem = {op, dtype, .out_dtype = dtype};
        if (op == GP_CONV)
            choose_convolution(&problem);
        else
            choose_routine(&problem);
        print(&header, &problem);
    }
    gp_row_free(&header);
    return cli_finish(CLI_DONE);
}
