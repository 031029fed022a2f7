/*
 * NVTX's ranges and marks, passed to ROCTx so that rocprof shows them. The library is loaded at
 * first use, as NVTX loads its tool: nothing is linked, and without it the calls do nothing.
 * See gpuport-compat(7).
 */
#ifndef GPUPORT_NVTX_H
#define GPUPORT_NVTX_H

#if defined(__CUDACC__) || defined(__HIP_PLATFORM_NVIDIA__)

#include <nvtx3/nvToolsExt.h>

#else

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

typedef uint64_t nvtxRangeId_t;
typedef const struct gpuport_nvtx_domain *nvtxDomainHandle_t;
typedef const struct gpuport_nvtx_string *nvtxStringHandle_t;

typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;

typedef enum {
    NVTX_MESSAGE_UNKNOWN,
    NVTX_MESSAGE_TYPE_ASCII,
    NVTX_MESSAGE_TYPE_UNICODE,
    NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;

typedef enum {
    NVTX_PAYLOAD_UNKNOWN,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
    NVTX_PAYLOAD_TYPE_INT64,
    NVTX_PAYLOAD_TYPE_DOUBLE,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
    NVTX_PAYLOAD_TYPE_INT32,
    NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

/* ROCTx takes the message alone. */
typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
        uint32_t uiValue;
        int32_t iValue;
        float fValue;
    } payload;
    int32_t messageType;
    union {
        const char *ascii;
        const wchar_t *unicode;
        nvtxStringHandle_t registered;
    } message;
} nvtxEventAttributes_t;

/* Fills in the function pointer at `function`, with null if there is no ROCTx. */
static inline void gpuport_roctx(const char *name, void *function)
{
    static void *library;
    static int is_tried;
    if (!__atomic_load_n(&is_tried, __ATOMIC_ACQUIRE)) {
        void *found = dlopen("librocprofiler-sdk-roctx.so", RTLD_LAZY);
        __atomic_store_n(&library, found ? found : dlopen("libroctx64.so", RTLD_LAZY),
                         __ATOMIC_RELAXED);
        __atomic_store_n(&is_tried, 1, __ATOMIC_RELEASE);
    }
    void *handle = __atomic_load_n(&library, __ATOMIC_RELAXED);
    void *address = handle ? dlsym(handle, name) : NULL;
    memcpy(function, &address, sizeof address);
}

static inline void nvtxMarkA(const char *message)
{
    void (*mark)(const char *);
    gpuport_roctx("roctxMarkA", &mark);
    if (mark)
        mark(message);
}

static inline int nvtxRangePushA(const char *message)
{
    int (*push)(const char *);
    gpuport_roctx("roctxRangePushA", &push);
    return push ? push(message) : NVTX_NO_PUSH_POP_TRACKING;
}

static inline int nvtxRangePop(void)
{
    int (*pop)(void);
    gpuport_roctx("roctxRangePop", &pop);
    return pop ? pop() : NVTX_NO_PUSH_POP_TRACKING;
}

static inline nvtxRangeId_t nvtxRangeStartA(const char *message)
{
    nvtxRangeId_t (*start)(const char *);
    gpuport_roctx("roctxRangeStartA", &start);
    return start ? start(message) : 0;
}

static inline void nvtxRangeEnd(nvtxRangeId_t range)
{
    void (*stop)(nvtxRangeId_t);
    gpuport_roctx("roctxRangeStop", &stop);
    if (stop)
        stop(range);
}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA

/* ---- Domains and attributes. A domain's name goes before the message. */

static inline char *gpuport_nvtx_copy(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = (char *)__builtin_malloc(size);
    return copy ? (char *)memcpy(copy, text, size) : NULL;
}

static inline nvtxDomainHandle_t nvtxDomainCreateA(const char *name)
{
    return (nvtxDomainHandle_t)gpuport_nvtx_copy(name);
}

static inline void nvtxDomainDestroy(nvtxDomainHandle_t domain)
{
    __builtin_free((void *)domain);
}

static inline nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t domain,
                                                           const char *text)
{
    (void)domain;
    return (nvtxStringHandle_t)gpuport_nvtx_copy(text);
}

typedef struct {
    char text[256];
} gpuport_nvtx_label;

static inline const char *gpuport_nvtx_spell(gpuport_nvtx_label *label, nvtxDomainHandle_t domain,
                                             const nvtxEventAttributes_t *event)
{
    const char *name = domain ? (const char *)domain : "", *mark = domain ? ": " : "";
    const char *text = event->messageType != NVTX_MESSAGE_UNKNOWN ? event->message.ascii : NULL;
    if (text && event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
        snprintf(label->text, sizeof label->text, "%s%s%ls", name, mark, event->message.unicode);
    else
        snprintf(label->text, sizeof label->text, "%s%s%s", name, mark, text ? text : "");
    return label->text;
}

static inline void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    gpuport_nvtx_label label;
    nvtxMarkA(gpuport_nvtx_spell(&label, domain, event));
}

static inline int nvtxDomainRangePushEx(nvtxDomainHandle_t domain,
                                        const nvtxEventAttributes_t *event)
{
    gpuport_nvtx_label label;
    return nvtxRangePushA(gpuport_nvtx_spell(&label, domain, event));
}

static inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain,
                                                   const nvtxEventAttributes_t *event)
{
    gpuport_nvtx_label label;
    return nvtxRangeStartA(gpuport_nvtx_spell(&label, domain, event));
}

#define nvtxDomainRangePop(domain) ((void)(domain), nvtxRangePop())
#define nvtxDomainRangeEnd(domain, range) ((void)(domain), nvtxRangeEnd(range))
#define nvtxMarkEx(event) nvtxDomainMarkEx(NULL, event)
#define nvtxRangePushEx(event) nvtxDomainRangePushEx(NULL, event)
#define nvtxRangeStartEx(event) nvtxDomainRangeStartEx(NULL, event)

#endif
#endif
