/* libgpuport: tuned matrix products on the caller's OpenCL queue and buffers. See gpuport(3). */
#ifndef GPUPORT_H
#define GPUPORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum gp_status {
    GP_OK,
    GP_INVALID, /* a bad argument, cell, config or file */
    GP_UNFIT,   /* sound, but beyond this device */
    GP_MISS,    /* no answer to the query */
    GP_BUILD,   /* the kernel did not compile */
    GP_LAUNCH,  /* the device refused the kernel, or failed while running it */
    GP_HOST,    /* a fault of the host: disk, memory, a lost device */
};

/* Filled in by a call that fails. The library itself neither prints errors nor exits. */
struct gp_error {
    enum gp_status status;
    char message[1024];
};

/* GP_TF32 is stored as f32. GP_I32 is an output type only, for GP_QASYMM8. */
enum gp_dtype { GP_F32, GP_F64, GP_F16, GP_BF16, GP_TF32, GP_C32, GP_C64, GP_QASYMM8, GP_I32 };

enum gp_order { GP_ROW_MAJOR, GP_COL_MAJOR };

enum gp_transpose { GP_NO_TRANS, GP_TRANS, GP_CONJ_TRANS };

/* Flags, applied in this order to alpha * A * B + beta * C. The bias has one value per column. */
enum gp_epilogue { GP_BIAS = 1, GP_RELU = 2, GP_GELU = 4 };

/* The release of the library that is loaded, such as "0.1.0". */
const char *gp_version(void);

#ifdef __cplusplus
}
#endif

#endif
