/* CUB's macros that hipCUB lacks, or has only under other names in later releases. */
#ifndef GPUPORT_CUB_H
#define GPUPORT_CUB_H

#ifndef CUB_MAX
#define CUB_MAX(a, b) ((a) < (b) ? (b) : (a))
#endif

#ifndef CUB_MIN
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#endif

#ifndef CubDebugExit
#include <stdlib.h>
#define CubDebugExit(error)                                                                        \
    if (HipcubDebug(error)) {                                                                      \
        exit(1);                                                                                   \
    }
#endif

#endif
