/* The engines of cuDNN's graph interface, in the order of its heuristics. */
#include "cuda.h"

#include "base/number.h"

/* From cudnn_graph.h: kinds of descriptor, types of attribute, and attributes. */
/* clang-format off */
enum {
    CONVOLUTION = 1, ENGINE = 2, ENGINE_CONFIG = 3, HEURISTIC = 4, PLAN = 5, FORWARD = 10,
    GRAPH = 15, VARIANT_PACK = 16, TENSOR = 17,
};
enum {
    HANDLE = 0, DATA_TYPE = 1, INT64 = 3, FLOAT = 4, POINTER = 6, CONVOLUTION_MODE = 7,
    HEURISTIC_MODE = 8, NOTE = 11, DESCRIPTOR = 15,
};
enum {
    COMPUTE_TYPE = 100, MODE, DILATIONS, FILTER_STRIDES, POST_PADS, PRE_PADS, SPATIAL_AXES,
    HEURISTIC_KIND = 200, HEURISTIC_GRAPH, HEURISTIC_RESULTS,
    CONFIG_ENGINE = 300,
    PLAN_HANDLE = 400, PLAN_CONFIG, PLAN_WORKSPACE,
    ALPHA = 700, BETA, FORWARD_CONVOLUTION, FORWARD_W, FORWARD_X, FORWARD_Y,
    GRAPH_HANDLE = 800, GRAPH_OPERATIONS,
    ALIGNMENT = 900, TENSOR_TYPE, SIZES, STRIDES, TENSOR_ID = 906,
    PACK_IDS = 1000, PACK_POINTERS, PACK_WORKSPACE = 1003,
    ENGINE_NOTES = 1303,
};
/* clang-format on */
enum { NOTE_TENSOR_CORE = 0, NOTE_DOWN_CONVERTS = 1, MOST_NOTES = 16, HEURISTIC_A = 3 };
enum { MOST_CONFIGS = 64, MOST_DESCRIPTORS = 3 * MOST_CONFIGS + 16 };

static struct {
    int (*create)(int kind, void **descriptor), (*destroy)(void *), (*finalize)(void *);
    int (*set)(void *descriptor, int attribute, int type, int64_t count, const void *values);
    int (*get)(void *descriptor, int attribute, int type, int64_t most, int64_t *count,
               void *values);
    int (*execute)(void *handle, void *plan, void *pack);
    void *handle, *pack, *plans[CUDNN_ENGINES], *descriptors[MOST_DESCRIPTORS];
    address workspace;
    int descriptor_count;
} backend;

struct attribute {
    int name, type;
    int64_t count;
    const void *values;
};

enum gp_status cudnn_engines_open(const char *const *files, void *handle, address workspace,
                                  struct gp_error *err)
{
    const struct symbol symbols[] = {
        {"cudnnBackendCreateDescriptor", &backend.create},
        {"cudnnBackendDestroyDescriptor", &backend.destroy},
        {"cudnnBackendFinalize", &backend.finalize},
        {"cudnnBackendSetAttribute", &backend.set},
        {"cudnnBackendGetAttribute", &backend.get},
        {"cudnnBackendExecute", &backend.execute},
        {0},
    };
    backend.handle = handle;
    backend.workspace = workspace;
    return peer_link(files, symbols, err);
}

/* Descriptors live until the next problem is planned. */
static void *create(int kind)
{
    void **descriptor = &backend.descriptors[backend.descriptor_count];
    if (backend.create(kind, descriptor) != 0)
        return NULL;
    backend.descriptor_count++;
    return *descriptor;
}

/* Null if cuDNN refuses any of it. */
static void *make(int kind, const struct attribute *attributes)
{
    void *descriptor = create(kind);
    for (const struct attribute *at = attributes; descriptor && at->values; at++)
        if (backend.set(descriptor, at->name, at->type, at->count, at->values) != 0)
            return NULL;
    return descriptor && backend.finalize(descriptor) == 0 ? descriptor : NULL;
}
#define MAKE(kind, ...) make(kind, (const struct attribute[]){__VA_ARGS__, {0}})

static void *make_tensor(const struct gp_problem *problem, const struct cudnn_conv *conv,
                         enum gp_operand operand)
{
    const int rank = conv->axes + 2;
    const int64_t id = operand, alignment = 16;
    int64_t sizes[5], strides[5], stride = 1;
    for (int place = rank - 1; place >= 0; place--) {
        int i = problem->conv_layout == GP_NCHW || place == 0 ? place : place % (rank - 1) + 1;
        sizes[i] = conv->sizes[operand][i];
        strides[i] = stride;
        stride *= sizes[i];
    }
    return MAKE(TENSOR, {TENSOR_TYPE, DATA_TYPE, 1, &conv->type}, {SIZES, INT64, rank, sizes},
                {STRIDES, INT64, rank, strides}, {TENSOR_ID, INT64, 1, &id},
                {ALIGNMENT, INT64, 1, &alignment});
}

static void *make_graph(const struct gp_problem *problem, const struct cudnn_conv *conv)
{
    const int compute_type = CUDNN_FLOAT, mode = CUDNN_CROSS_CORRELATION;
    const float alpha = (float)problem->alpha[0], beta = (float)problem->beta[0];
    int64_t axes = conv->axes, pads[3], strides[3], dilations[3];
    for (int i = 0; i < axes; i++) {
        pads[i] = conv->pads[i];
        strides[i] = conv->strides[i];
        dilations[i] = conv->dilations[i];
    }
    void *x = make_tensor(problem, conv, GP_A), *w = make_tensor(problem, conv, GP_B),
         *y = make_tensor(problem, conv, GP_C);
    void *convolution =
        MAKE(CONVOLUTION, {COMPUTE_TYPE, DATA_TYPE, 1, &compute_type},
             {MODE, CONVOLUTION_MODE, 1, &mode}, {SPATIAL_AXES, INT64, 1, &axes},
             {PRE_PADS, INT64, axes, pads}, {POST_PADS, INT64, axes, pads},
             {DILATIONS, INT64, axes, dilations}, {FILTER_STRIDES, INT64, axes, strides});
    if (!x || !w || !y || !convolution)
        return NULL;
    void *forward =
        MAKE(FORWARD, {FORWARD_X, DESCRIPTOR, 1, &x}, {FORWARD_W, DESCRIPTOR, 1, &w},
             {FORWARD_Y, DESCRIPTOR, 1, &y}, {FORWARD_CONVOLUTION, DESCRIPTOR, 1, &convolution},
             {ALPHA, FLOAT, 1, &alpha}, {BETA, FLOAT, 1, &beta});
    return forward ? MAKE(GRAPH, {GRAPH_OPERATIONS, DESCRIPTOR, 1, &forward},
                          {GRAPH_HANDLE, HANDLE, 1, &backend.handle})
                   : NULL;
}

/* In f32, an engine on the tensor cores computes in tf32. */
static bool keeps_precision(void *config, enum gp_dtype dtype)
{
    void *engine = create(ENGINE);
    int notes[MOST_NOTES];
    int64_t count = 0;
    if (backend.get(config, CONFIG_ENGINE, DESCRIPTOR, 1, &count, &engine) ||
        backend.get(engine, ENGINE_NOTES, NOTE, MOST_NOTES, &count, notes))
        return false;
    for (int i = 0; i < count; i++)
        if (notes[i] == NOTE_DOWN_CONVERTS || (notes[i] == NOTE_TENSOR_CORE && dtype == GP_F32))
            return false;
    return true;
}

static void *make_plan(void *config)
{
    int64_t bytes = 0, count;
    void *plan = MAKE(PLAN, {PLAN_HANDLE, HANDLE, 1, &backend.handle},
                      {PLAN_CONFIG, DESCRIPTOR, 1, &config});
    return plan && backend.get(plan, PLAN_WORKSPACE, INT64, 1, &count, &bytes) == 0 &&
                   (size_t)bytes <= CUDNN_WORKSPACE_BYTES
               ? plan
               : NULL;
}

int cudnn_engines_plan(const struct gp_problem *problem, const struct cudnn_conv *conv)
{
    const int kind = HEURISTIC_A;
    const int64_t ids[] = {GP_A, GP_B, GP_C};
    const address operands[] = {cuda_operand(problem, GP_A), cuda_operand(problem, GP_B),
                                cuda_operand(problem, GP_C)};
    void *configs[MOST_CONFIGS];
    int64_t found = 0;
    int count = 0;
    while (backend.descriptor_count > 0)
        backend.destroy(backend.descriptors[--backend.descriptor_count]);
    backend.pack =
        MAKE(VARIANT_PACK, {PACK_IDS, INT64, 3, ids}, {PACK_POINTERS, POINTER, 3, operands},
             {PACK_WORKSPACE, POINTER, 1, &backend.workspace});
    void *graph = make_graph(problem, conv);
    void *heuristic = graph ? MAKE(HEURISTIC, {HEURISTIC_GRAPH, DESCRIPTOR, 1, &graph},
                                   {HEURISTIC_KIND, HEURISTIC_MODE, 1, &kind})
                            : NULL;
    for (int i = 0; i < MOST_CONFIGS; i++)
        configs[i] = create(ENGINE_CONFIG);
    if (backend.pack && heuristic)
        backend.get(heuristic, HEURISTIC_RESULTS, DESCRIPTOR, MOST_CONFIGS, &found, configs);
    for (int i = 0; i < gp_min(found, MOST_CONFIGS) && count < CUDNN_ENGINES; i++)
        if (keeps_precision(configs[i], problem->dtype))
            count += (backend.plans[count] = make_plan(configs[i])) != NULL;
    if (count == 0)
        gp_log(GP_LOG_WARNING, "cuDNN's graph interface has no engine for this convolution");
    return count;
}

enum gp_status cudnn_engines_call(int engine, struct gp_error *err)
{
    return cuda_check(backend.execute(backend.handle, backend.plans[engine], backend.pack),
                      "cudnnBackendExecute", err);
}
