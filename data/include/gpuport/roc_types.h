/* Makes the roc libraries take HIP's complex types. It must come before their headers. */
#ifndef ROCM_MATHLIBS_API_USE_HIP_COMPLEX
#define ROCM_MATHLIBS_API_USE_HIP_COMPLEX
#endif
