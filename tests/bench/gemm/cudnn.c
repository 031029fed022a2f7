/* cuDNN's forward convolution, with the fastest of its algorithms and engines for each problem. */
#include "cuda.h"

/* From cudnn_graph.h and cudnn_cnn.h. Its formats are our enum gp_conv_layout. */
enum { DATA_HALF = 2, DATA_BFLOAT16 = 9 };
enum { TENSOR_OP_MATH = 1, FMA_MATH = 3, ALGORITHMS = 8 };

static struct {
    int (*create)(void **), (*create_tensor)(void **), (*create_filter)(void **);
    int (*create_convolution)(void **);
    int (*set_tensor)(void *, int format, int type, int rank, const int *sizes);
    int (*set_filter)(void *, int type, int format, int rank, const int *sizes);
    int (*set_convolution)(void *, int axes, const int *pads, const int *strides,
                           const int *dilations, int mode, int type);
    int (*set_groups)(void *, int), (*set_math)(void *, int);
    int (*forward)(void *handle, const void *alpha, void *input, address x, void *filter, address w,
                   void *convolution, int algorithm, address workspace, size_t bytes,
                   const void *beta, void *output, address y);
    void *handle, *input, *filter, *output, *convolution;
    address workspace;
    int way; /* an algorithm, or ALGORITHMS plus an engine */
} cudnn;

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    static const char *const files[] = {"libcudnn.so.9", "/usr/local/cuda/lib64/libcudnn.so.9",
                                        "libcudnn.so.8", NULL};
    const struct symbol symbols[] = {
        {"cudnnCreate", &cudnn.create},
        {"cudnnCreateTensorDescriptor", &cudnn.create_tensor},
        {"cudnnCreateFilterDescriptor", &cudnn.create_filter},
        {"cudnnCreateConvolutionDescriptor", &cudnn.create_convolution},
        {"cudnnSetTensorNdDescriptorEx", &cudnn.set_tensor},
        {"cudnnSetFilterNdDescriptor", &cudnn.set_filter},
        {"cudnnSetConvolutionNdDescriptor", &cudnn.set_convolution},
        {"cudnnSetConvolutionGroupCount", &cudnn.set_groups},
        {"cudnnSetConvolutionMathType", &cudnn.set_math},
        {"cudnnConvolutionForward", &cudnn.forward},
        {0},
    };
    GP_TRY(cuda_open(harness, err));
    GP_TRY(peer_link(files, symbols, err));
    if (cudnn.create(&cudnn.handle) || cudnn.create_tensor(&cudnn.input) ||
        cudnn.create_tensor(&cudnn.output) || cudnn.create_filter(&cudnn.filter) ||
        cudnn.create_convolution(&cudnn.convolution))
        return gp_fail(err, "it cannot make its handle and descriptors");
    GP_TRY(cuda_allocate(&cudnn.workspace, CUDNN_WORKSPACE_BYTES, err));
    return cudnn_engines_open(files, cudnn.handle, cudnn.workspace, err);
}

static bool supports(const struct gp_problem *problem)
{
    return problem->op == GP_CONV && !problem->epilogue && problem->out_dtype == problem->dtype;
}

static struct cudnn_conv translate(const struct gp_problem *problem)
{
    const struct gp_conv_shape *shape = &problem->conv;
    struct cudnn_conv conv = {
        .type = problem->dtype == GP_F32   ? CUDNN_FLOAT
                : problem->dtype == GP_F16 ? DATA_HALF
                                           : DATA_BFLOAT16,
        .axes = shape->axes[0].in * shape->axes[0].out * shape->axes[0].taps > 1 ? 3 : 2,
        .sizes = {{(int)shape->mb, (int)shape->ic},
                  {(int)shape->oc, (int)(shape->ic / shape->groups)},
                  {(int)shape->mb, (int)shape->oc}},
    };
    for (int i = 0; i < conv.axes; i++) {
        const struct gp_conv_axis *axis = &shape->axes[3 - conv.axes + i];
        conv.sizes[GP_A][2 + i] = (int)axis->in;
        conv.sizes[GP_B][2 + i] = (int)axis->taps;
        conv.sizes[GP_C][2 + i] = (int)axis->out;
        conv.pads[i] = (int)axis->pad;
        conv.strides[i] = (int)axis->stride;
        conv.dilations[i] = (int)axis->gap + 1;
    }
    return conv;
}

static int describe(const struct gp_problem *problem, const struct cudnn_conv *conv)
{
    int format = problem->conv_layout, type = conv->type, rank = conv->axes + 2;
    return cudnn.set_tensor(cudnn.input, format, type, rank, conv->sizes[GP_A]) ||
           cudnn.set_tensor(cudnn.output, format, type, rank, conv->sizes[GP_C]) ||
           cudnn.set_filter(cudnn.filter, type, format, rank, conv->sizes[GP_B]) ||
           cudnn.set_convolution(cudnn.convolution, conv->axes, conv->pads, conv->strides,
                                 conv->dilations, CUDNN_CROSS_CORRELATION, CUDNN_FLOAT) ||
           cudnn.set_groups(cudnn.convolution, (int)problem->conv.groups) ||
           cudnn.set_math(cudnn.convolution, type == CUDNN_FLOAT ? FMA_MATH : TENSOR_OP_MATH);
}

static enum gp_status forward(const struct gp_problem *p, int way, struct gp_error *err)
{
    if (way >= ALGORITHMS)
        return cudnn_engines_call(way - ALGORITHMS, err);
    const float alpha = (float)p->alpha[0], beta = (float)p->beta[0];
    return cuda_check(cudnn.forward(cudnn.handle, &alpha, cudnn.input, cuda_operand(p, GP_A),
                                    cudnn.filter, cuda_operand(p, GP_B), cudnn.convolution, way,
                                    cudnn.workspace, CUDNN_WORKSPACE_BYTES, &beta, cudnn.output,
                                    cuda_operand(p, GP_C)),
                      "cudnnConvolutionForward", err);
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    (void)harness;
    return forward(&task->problem, cudnn.way, err);
}

/* The library's own search also tries its default arithmetic, which rounds f32 to tf32. */
static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    const struct cudnn_conv conv = translate(&task->problem);
    GP_TRY(cuda_load(harness, task, GP_A, err));
    if (describe(&task->problem, &conv) != 0)
        return gp_fail_as(err, GP_UNFIT, "it cannot describe this convolution");
    int ways = ALGORITHMS + cudnn_engines_plan(&task->problem, &conv);
    cudnn.way = cuda_fastest_way(&task->problem, forward, ways);
    gp_log(GP_LOG_TRACE, "cuDNN: way %d of %d is the fastest", cudnn.way, ways);
    if (cudnn.way < 0)
        return gp_fail_as(err, GP_UNFIT, "none of its algorithms takes this convolution");
    return cuda_load(harness, task, GP_C, err);
}

const struct peer peer_cudnn = {
    .name = "cudnn",
    .suits = cuda_suits,
    .open = open_library,
    .supports = supports,
    .load = load,
    .call = call,
    .wait = cuda_wait,
    .stopwatch = cuda_stopwatch,
    .collect = cuda_collect,
};
