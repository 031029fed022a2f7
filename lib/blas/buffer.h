/*
 * The identity of a caller's buffer. A driver may give a new buffer the handle of a released one,
 * and retaining ours would keep the caller's memory from being freed. So what outlasts a call is
 * keyed by a serial number, which the driver's destructor callback retires.
 */
#ifndef GP_BLAS_BUFFER_H
#define GP_BLAS_BUFFER_H

#include "base/error.h"

/* A number that no other buffer has or will have; 0 if the buffer cannot be watched. */
uint64_t gp_buffer_serial(cl_mem buffer);

/* Whether the buffer that had this handle and serial number still exists. */
bool gp_buffer_exists(cl_mem buffer, uint64_t serial);

/* How many buffers with a serial number have been destroyed. */
uint64_t gp_buffers_destroyed(void);

#endif
