/* cuRAND's header is C. hipRAND's names two types that only C++ has. See gpuport-compat(7). */
#if !defined(GPUPORT_RAND_IN_C_H) && !defined(__cplusplus) && !defined(__HIP_PLATFORM_NVIDIA__)
#define GPUPORT_RAND_IN_C_H

typedef struct {
    unsigned short x;
} __half;
typedef struct rocrand_generator_base_type rocrand_generator_base_type;

#endif
