/* The last error, and the names of errors. */
#include "api.h"

THREAD_LOCAL int last_error;

static const struct error {
    int code;
    const char *name, *text;
} errors[] = {
    {SUCCESS, "hipSuccess", "no error"},
    {INVALID_VALUE, "hipErrorInvalidValue", "invalid argument"},
    {OUT_OF_MEMORY, "hipErrorOutOfMemory", "out of memory"},
    {3, "hipErrorNotInitialized", "initialization error"},
    {INVALID_CONFIGURATION, "hipErrorInvalidConfiguration", "invalid configuration argument"},
    {INVALID_PITCH, "hipErrorInvalidPitchValue", "invalid pitch argument"},
    {INVALID_SYMBOL, "hipErrorInvalidSymbol", "invalid device symbol"},
    {17, "hipErrorInvalidDevicePointer", "invalid device pointer"},
    {INVALID_DIRECTION, "hipErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {INVALID_FUNCTION, "hipErrorInvalidDeviceFunction", "invalid device function"},
    {100, "hipErrorNoDevice", "no ROCm-capable device is detected"},
    {INVALID_DEVICE, "hipErrorInvalidDevice", "invalid device ordinal"},
    {INVALID_IMAGE, "hipErrorInvalidImage", "device kernel image is invalid"},
    {UNSUPPORTED_LIMIT, "hipErrorUnsupportedLimit", "limit is not supported on this architecture"},
    {FILE_NOT_FOUND, "hipErrorFileNotFound", "file not found"},
    {INVALID_HANDLE, "hipErrorInvalidHandle", "invalid resource handle"},
    {ILLEGAL_STATE, "hipErrorIllegalState",
     "the operation cannot be performed in the present state"},
    {NOT_FOUND, "hipErrorNotFound", "named symbol not found"},
    {600, "hipErrorNotReady", "device not ready"},
    {700, "hipErrorIllegalAddress", "an illegal memory access was encountered"},
    {701, "hipErrorLaunchOutOfResources", "too many resources requested for launch"},
    {710, "hipErrorAssert", "device-side assert triggered"},
    {ALREADY_REGISTERED, "hipErrorHostMemoryAlreadyRegistered", "the memory is already mapped"},
    {NOT_REGISTERED, "hipErrorHostMemoryNotRegistered", "the memory is not registered"},
    {719, "hipErrorLaunchFailure", "unspecified launch failure"},
    {COOPERATIVE_TOO_LARGE, "hipErrorCooperativeLaunchTooLarge",
     "too many blocks in cooperative launch"},
    {801, "hipErrorNotSupported", "operation not supported"},
    {CAPTURE_UNSUPPORTED, "hipErrorStreamCaptureUnsupported",
     "operation not permitted when stream is capturing"},
    {CAPTURE_UNMATCHED, "hipErrorStreamCaptureUnmatched",
     "the capture was not initiated in this stream"},
    {UPDATE_FAILURE, "hipErrorGraphExecUpdateFailure", "the graph update was not performed"},
    {999, "hipErrorUnknown", "unknown error"},
};

static const struct error *find_error(int code)
{
    const struct error *error = errors;
    while (error->code != code && error < &errors[COUNT(errors) - 1])
        error++;
    return error;
}

API hipPeekAtLastError(void)
{
    return last_error;
}

API hipGetLastError(void)
{
    int error = last_error;
    last_error = SUCCESS;
    return error;
}
ALIAS(hipExtGetLastError, hipGetLastError);

EXPORT const char *hipGetErrorName(int code)
{
    return find_error(code)->name;
}

EXPORT const char *hipGetErrorString(int code)
{
    return find_error(code)->text;
}

API hipDrvGetErrorName(int code, const char **name)
{
    return ANSWER(name, find_error(code)->name);
}

API hipDrvGetErrorString(int code, const char **text)
{
    return ANSWER(text, find_error(code)->text);
}
