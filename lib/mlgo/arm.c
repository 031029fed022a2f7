/* The leaves of Arm Compute Library's three kernels, and which of them that library can use. */
#include "mlgo/mlgo.h"

const char *const gp_arm_kernel_names[] = {"native", "reshaped-only-rhs", "reshaped", NULL};

const char *const gp_arm_fields[][GP_MLGO_MOST_FIELDS + 1] = {
    [GP_TREE_NATIVE] = {"m0", "n0", "k0"},
    [GP_TREE_RESHAPED_ONLY_RHS] = {"m0", "n0", "k0", "h0", "interleave_rhs", "transpose_rhs",
                                   "export_cl_image"},
    [GP_TREE_RESHAPED] = {"m0", "n0", "k0", "v0", "h0", "interleave_lhs", "interleave_rhs",
                          "transpose_rhs", "export_cl_image"},
};

const int gp_arm_sizes[] = {
    [GP_TREE_NATIVE] = 3, [GP_TREE_RESHAPED_ONLY_RHS] = 4, [GP_TREE_RESHAPED] = 5};

enum { M0, N0, K0, V0 };

/* Bit n allows the value n. */
struct allowed {
    unsigned values;
    const char *text;
};
static const struct allowed one_to_eight = {0x1fe, "1 to 8"}, two_to_eight = {0x1fc, "2 to 8"},
                            short_vector = {0x11c, "2, 3, 4 or 8"},
                            vector = {0x1011c, "2, 3, 4, 8 or 16"},
                            pixels = {0x10110, "4, 8 or 16 with export_cl_image"};

static enum gp_status check_size(const int *fields, int field, const struct allowed *allowed,
                                 struct gp_error *err)
{
    if (fields[field] <= 16 && allowed->values >> fields[field] & 1)
        return GP_OK;
    return gp_fail(err, "Arm's library would ignore this leaf: %s is %d, and must be %s",
                   gp_arm_fields[GP_TREE_NATIVE][field], fields[field], allowed->text);
}

enum gp_status gp_arm_allows(enum gp_tree_kind kind, enum gp_dtype dtype, const int *fields,
                             struct gp_error *err)
{
    int kernel = kind == GP_TREE_TYPE ? fields[0] : (int)kind;
    for (int i = M0; kind != GP_TREE_TYPE && i <= (kind == GP_TREE_RESHAPED ? V0 : K0); i++)
        if (fields[i] == 0)
            return gp_fail(err, "Arm's library would divide by this leaf's %s, which is 0",
                           gp_arm_fields[kind][i]);
    if (kernel == (dtype == GP_QASYMM8 ? GP_TREE_RESHAPED : GP_TREE_NATIVE))
        return gp_fail(err, "Arm's library would ignore this leaf: it never picks %s for %s",
                       gp_arm_kernel_names[kernel], gp_dtype_names[dtype]);
    if (kind == GP_TREE_TYPE)
        return GP_OK;

    int last = kind == GP_TREE_RESHAPED ? 8 : 6;
    bool transposes = kind != GP_TREE_NATIVE && fields[last - 1];
    bool exports = kind != GP_TREE_NATIVE && fields[last];
    GP_TRY(check_size(fields, M0,
                      kind != GP_TREE_RESHAPED ? &one_to_eight
                      : transposes             ? &two_to_eight
                                               : &short_vector,
                      err));
    GP_TRY(check_size(fields, N0, exports && !transposes ? &pixels : &vector, err));
    GP_TRY(check_size(fields, K0, exports && transposes ? &pixels : &vector, err));
    if (exports && dtype == GP_QASYMM8)
        return gp_fail(err, "Arm's library would ignore this leaf: export_cl_image is for f32 and "
                            "f16 only");
    return GP_OK;
}
