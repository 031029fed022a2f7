/* cuBLAS, on memory from CUDA's driver interface. Nothing of CUDA is needed to build this. */
#include "cuda.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* From library_types.h and cublas_api.h. Its operations N, T and C are our enum gp_transpose. */
enum { R_32F = 0, R_64F = 1, R_16F = 2, R_8I = 3, C_32F = 4, C_64F = 5, R_32I = 10, R_16BF = 14 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32I = 72, COMPUTE_32F_FAST_TF32 = 77 };
enum { GEMM_DEFAULT = -1, STATUS_NOT_SUPPORTED = 15 };
enum { STAGE_BYTES = 16 << 20 };

static const struct {
    int data, compute;
} types[] = {
    [GP_F32] = {R_32F, COMPUTE_32F},
    [GP_F64] = {R_64F, COMPUTE_64F},
    [GP_F16] = {R_16F, COMPUTE_32F},
    [GP_BF16] = {R_16BF, COMPUTE_32F},
    [GP_TF32] = {R_32F, COMPUTE_32F_FAST_TF32},
    [GP_C32] = {C_32F, COMPUTE_32F},
    [GP_C64] = {C_64F, COMPUTE_64F},
    [GP_QASYMM8] = {R_8I, COMPUTE_32I},
    [GP_I32] = {R_32I, COMPUTE_32I},
};

static const char *const blas_files[] = {"libcublas.so.13", "/usr/local/cuda/lib64/libcublas.so.13",
                                         "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so.12",
                                         "libcublas.so.11", NULL};

static struct {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*synchronize)(void);
    int (*allocate)(address *memory, size_t bytes);
    int (*release)(address memory);
    int (*upload)(address to, const void *from, size_t bytes);
    int (*download)(void *to, address from, size_t bytes);
    int (*create)(void **handle);
    int (*gemm)(void *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha,
                address a, int a_type, int lda, address b, int b_type, int ldb, const void *beta,
                address c, int c_type, int ldc, int compute_type, int algorithm);
    int (*gemm_batch)(void *handle, int trans_a, int trans_b, int m, int n, int k,
                      const void *alpha, address a, int a_type, int lda, long long stride_a,
                      address b, int b_type, int ldb, long long stride_b, const void *beta,
                      address c, int c_type, int ldc, long long stride_c, int batch,
                      int compute_type, int algorithm);
    void *context, *handle;
    address memory[3];
    size_t bytes[3];
    unsigned char stage[STAGE_BYTES];
} cuda;

static enum gp_status check(int code, const char *call, struct gp_error *err)
{
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "%s: error %d", call, code);
}

static enum gp_status link_libraries(struct gp_error *err)
{
    const struct symbol driver[] = {
        {"cuInit", &cuda.init},
        {"cuDeviceGet", &cuda.get_device},
        {"cuDeviceGetName", &cuda.get_name},
        {"cuDevicePrimaryCtxRetain", &cuda.retain_context},
        {"cuCtxSetCurrent", &cuda.set_context},
        {"cuCtxSynchronize", &cuda.synchronize},
        {"cuMemAlloc_v2", &cuda.allocate},
        {"cuMemFree_v2", &cuda.release},
        {"cuMemcpyHtoD_v2", &cuda.upload},
        {"cuMemcpyDtoH_v2", &cuda.download},
        {0},
    };
    const struct symbol blas[] = {
        {"cublasCreate_v2", &cuda.create},
        {"cublasGemmEx", &cuda.gemm},
        {"cublasGemmStridedBatchedEx", &cuda.gemm_batch},
        {0},
    };
    GP_TRY(peer_link((const char *const[]){"libcuda.so.1", NULL}, driver, err));
    return peer_link(blas_files, blas, err);
}

static bool suits(const struct gp_device *device)
{
    return gp_device_sm(device) > 0;
}

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    char name[256] = "";
    int device = 0;
    /* It would overrule the compute types. */
    unsetenv("NVIDIA_TF32_OVERRIDE");
    GP_TRY(link_libraries(err));
    GP_TRY(check(cuda.init(0), "cuInit", err));
    for (int ordinal = 0; strncmp(name, harness->device.name, strlen(harness->device.name)) != 0;
         ordinal++)
        if (cuda.get_device(&device, ordinal) != 0 || cuda.get_name(name, sizeof name, device) != 0)
            return gp_fail(err, "CUDA has no device called %s", harness->device.name);
    GP_TRY(check(cuda.retain_context(&cuda.context, device), "cuDevicePrimaryCtxRetain", err));
    GP_TRY(check(cuda.set_context(cuda.context), "cuCtxSetCurrent", err));
    return check(cuda.create(&cuda.handle), "cublasCreate", err);
}

/* Its bytes are signed, which is the same as a zero point of 128 once their top bit is flipped. */
static bool supports(const struct gp_problem *problem)
{
    if (problem->op != GP_GEMM)
        return peer_is_plain_routine(problem);
    return !problem->epilogue && (problem->dtype != GP_QASYMM8 ||
                                  (problem->out_dtype == GP_I32 && problem->zero[GP_A] == 128 &&
                                   problem->zero[GP_B] == 128));
}

enum gp_status cuda_allocate(address *memory, size_t bytes, struct gp_error *err)
{
    return check(cuda.allocate(memory, bytes), "cuMemAlloc", err);
}

address cuda_operand(const struct gp_problem *problem, enum gp_operand operand)
{
    return cuda.memory[operand] +
           problem->layout[operand].offset * gp_dtype_bytes(operand_dtype(problem, operand));
}

static enum gp_status reserve(enum gp_operand operand, size_t bytes, struct gp_error *err)
{
    if (bytes <= cuda.bytes[operand])
        return GP_OK;
    if (cuda.bytes[operand])
        cuda.release(cuda.memory[operand]);
    cuda.bytes[operand] = 0;
    GP_TRY(cuda_allocate(&cuda.memory[operand], bytes, err));
    cuda.bytes[operand] = bytes;
    return GP_OK;
}

/* NVIDIA's OpenCL has a CUDA context of its own, so ours is made current after any use of it. */
static enum gp_status enter(struct gp_error *err)
{
    return check(cuda.set_context(cuda.context), "cuCtxSetCurrent", err);
}

static enum gp_status wait_for_device(struct harness *harness, struct gp_error *err)
{
    (void)harness;
    GP_TRY(enter(err));
    return check(cuda.synchronize(), "cuCtxSynchronize", err);
}

static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        size_t total = peer_bytes(&task->problem, operand);
        GP_TRY(enter(err));
        GP_TRY(reserve(operand, total, err));
        for (size_t done = 0; done < total; done += STAGE_BYTES) {
            size_t bytes = gp_min((int64_t)(total - done), STAGE_BYTES);
            GP_TRY(peer_read(harness, operand, done, bytes, cuda.stage, err));
            if (task->problem.dtype == GP_QASYMM8 && operand != GP_C)
                for (size_t i = 0; i < bytes; i++)
                    cuda.stage[i] ^= 0x80;
            GP_TRY(enter(err));
            GP_TRY(check(cuda.upload(cuda.memory[operand] + done, cuda.stage, bytes),
                         "cuMemcpyHtoD", err));
        }
    }
    return wait_for_device(harness, err);
}

static enum gp_status collect(struct harness *harness, const struct task *task,
                              struct gp_error *err)
{
    size_t total = peer_bytes(&task->problem, GP_C);
    for (size_t done = 0; done < total; done += STAGE_BYTES) {
        size_t bytes = gp_min((int64_t)(total - done), STAGE_BYTES);
        GP_TRY(enter(err));
        GP_TRY(
            check(cuda.download(cuda.stage, cuda.memory[GP_C] + done, bytes), "cuMemcpyDtoH", err));
        GP_TRY(peer_write_c(harness, done, bytes, cuda.stage, err));
    }
    return GP_OK;
}

union scalar {
    _Alignas(16) double twice[2];
    float single[2];
    int32_t whole;
};

static union scalar make_scalar(int compute, const double value[2])
{
    if (compute == COMPUTE_64F)
        return (union scalar){.twice = {value[0], value[1]}};
    if (compute == COMPUTE_32I)
        return (union scalar){.whole = (int32_t)value[0]};
    return (union scalar){.single = {(float)value[0], (float)value[1]}};
}

/* cuBLAS is column-major, so it gets a row-major problem with A and B exchanged. */
static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    const struct gp_problem *p = &task->problem;
    bool swaps = p->order == GP_ROW_MAJOR;
    enum gp_operand left = swaps ? GP_B : GP_A, right = swaps ? GP_A : GP_B;
    const int trans[] = {p->trans_a, p->trans_b};
    const struct gp_layout *at = p->layout;
    int m = (int)(swaps ? p->n : p->m), n = (int)(swaps ? p->m : p->n), k = (int)p->k;
    int in = types[p->dtype].data, out = types[p->out_dtype].data,
        compute = types[p->dtype].compute;
    union scalar alpha = make_scalar(compute, p->alpha), beta = make_scalar(compute, p->beta);
    const address start[] = {cuda_operand(p, GP_A), cuda_operand(p, GP_B), cuda_operand(p, GP_C)};
    (void)harness;
    if (p->op != GP_GEMM)
        return cublas_routine(blas_files, cuda.handle, p, &alpha, &beta, err);
    int code = p->batch == 1
                   ? cuda.gemm(cuda.handle, trans[left], trans[right], m, n, k, &alpha, start[left],
                               in, (int)at[left].ld, start[right], in, (int)at[right].ld, &beta,
                               start[GP_C], out, (int)at[GP_C].ld, compute, GEMM_DEFAULT)
                   : cuda.gemm_batch(cuda.handle, trans[left], trans[right], m, n, k, &alpha,
                                     start[left], in, (int)at[left].ld, at[left].stride,
                                     start[right], in, (int)at[right].ld, at[right].stride, &beta,
                                     start[GP_C], out, (int)at[GP_C].ld, at[GP_C].stride,
                                     (int)p->batch, compute, GEMM_DEFAULT);
    if (code == STATUS_NOT_SUPPORTED)
        return gp_fail_as(err, GP_UNFIT, "it does not support this call");
    return check(code, "cublasGemmEx", err);
}

const struct peer peer_cublas = {
    .name = "cublas",
    .suits = suits,
    .open = open_library,
    .supports = supports,
    .load = load,
    .call = call,
    .wait = wait_for_device,
    .collect = collect,
};
