/*
 * Some of ROCm's calls give a size as size_t where CUDA's give an int. gpuport_size_into(&n)
 * stands for the size_t, and stores it in n once the call has returned. See gpuport-libraries(7).
 */
#ifndef GPUPORT_SIZES_H
#define GPUPORT_SIZES_H

#include <limits.h>
#include <stddef.h>

#ifdef __cplusplus

class gpuport_size_into
{
    int *result;
    size_t size;

  public:
    explicit gpuport_size_into(int *given) : result(given), size(0)
    {
    }
    /* A size that no int holds becomes -1, which no allocation accepts. */
    ~gpuport_size_into()
    {
        if (result)
            *result = size > INT_MAX ? -1 : (int)size;
    }
    operator size_t *()
    {
        return result ? &size : NULL;
    }
};

#else

/* C has no such temporaries. Make the variable a size_t: the compiler names it until it is one. */
#define gpuport_size_into(result) _Generic(result, size_t * : (result))

#endif

#endif
