/* The caller's structs, from any release of gpuport.h. See COMPATIBILITY in gpuport(3). */
#include "base/number.h"
#include "blas/dispatch.h"

#include <string.h>

/* These have no `size`, or lie in the middle of a struct that has, so they can never change. */
_Static_assert(sizeof(struct gp_matrix) == offsetof(struct gp_matrix, offset) + 32, "frozen");
_Static_assert(sizeof(struct gp_conv_shape) == 176, "frozen");
_Static_assert(sizeof(struct gp_error) == 1028, "frozen");
_Static_assert(sizeof(struct gp_explanation) == 2 * sizeof(size_t) + 1536, "frozen");

enum gp_status gp_arguments_widen(const void **args, void *room, size_t size, size_t first_size,
                                  const char *maker, struct gp_error *err)
{
    size_t given = *args ? *(const size_t *)*args : 0;
    if (given == size)
        return GP_OK;
    if (!*args || given < first_size)
        return gp_fail(err, "the arguments must start from %s", maker);
    if (given > size)
        return gp_fail(err, "the program was built for a later libgpuport than %s", gp_version());
    memset(room, 0, size);
    *args = memcpy(room, *args, given);
    return GP_OK;
}

enum gp_status gp_request_matrix(const struct gp_matrix *matrix, enum gp_operand operand,
                                 struct gp_request *request, struct gp_error *err)
{
    struct gp_extent extent = gp_problem_extent(&request->problem, operand);
    struct gp_layout *layout = &request->problem.layout[operand];
    if (matrix->zero < 0 || matrix->zero > 255)
        return gp_fail(err, "the zero point of %c is not between 0 and 255", "ABC"[operand]);
    request->buffers[operand] = matrix->buffer;
    request->problem.zero[operand] = (int)matrix->zero;
    layout->offset = matrix->offset;
    layout->ld = matrix->ld == GP_DENSE ? gp_max(extent.length, 1) : matrix->ld;
    layout->stride = matrix->stride;
    /* Sizes that overflow here are refused later, by name. */
    if (matrix->stride == GP_DENSE || request->problem.batch == 1)
        (void)__builtin_mul_overflow(extent.lines, layout->ld, &layout->stride);
    return GP_OK;
}
