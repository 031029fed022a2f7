/* Code objects: those that a program registers when it starts, and those that it loads. */
#include "api.h"
#include "base/file.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uthash.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

struct module {
    const struct image *image;
};

/* A kernel or a variable, by its address on the host or by its handle. */
struct symbol {
    const void *key;
    struct function function;
    struct variable variable;
    UT_hash_handle hh;
};

static struct symbol *symbols;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct symbol *find_symbol(const void *key)
{
    struct symbol *symbol;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(symbols, &key, symbol); /* NOLINT */
    pthread_mutex_unlock(&lock);
    return symbol;
}

static struct symbol *add_symbol(const void *key)
{
    struct symbol *symbol = find_symbol(key);
    if (symbol)
        return symbol;
    symbol = need(calloc(1, sizeof *symbol));
    symbol->key = key;
    pthread_mutex_lock(&lock);
    HASH_ADD_PTR(symbols, key, symbol); /* NOLINT */
    pthread_mutex_unlock(&lock);
    return symbol;
}

/* In a bundle, each entry is an offset, a size and a counted name; the host's entry is empty. */
static const Elf64_Ehdr *find_object(const char *data)
{
    if (strncmp(data, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0)
        return strncmp(data, ELFMAG, SELFMAG) == 0 ? (const Elf64_Ehdr *)data : NULL;
    uint64_t count, entry[3];
    const char *at = data + strlen(BUNDLE_MAGIC) + sizeof count;
    memcpy(&count, at - sizeof count, sizeof count);
    for (; count > 0; count--, at += sizeof entry + entry[2]) {
        memcpy(entry, at, sizeof entry);
        if (entry[1] > 0)
            return find_object(data + entry[0]);
    }
    return NULL;
}

/* The loader knows a library by its path, and descriptors are used again, so each path is new. */
static void *open_object(const Elf64_Ehdr *object)
{
    static _Atomic unsigned count;
    struct gp_error err;
    char path[256] = "/proc/self/fd/";
    for (unsigned rest = ++count; rest; rest /= 2)
        gp_text_append(path, sizeof path, rest % 2 ? "./" : "/");
    int fd = memfd_create("hipsim", MFD_CLOEXEC);
    gp_text_append(path, sizeof path, "%d", fd);
    size_t size = object->e_shoff + (size_t)object->e_shnum * object->e_shentsize;
    if (gp_file_write(fd, "a code object", object, size, &err) != GP_OK)
        fatal_finding("error", NULL, "%s", err.message);
    /* Its calls must find this library, also where a program opened that privately. */
    dlopen("libgpuport-hipsim.so.0", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fatal_finding("error", NULL, "cannot load device code: %s", dlerror());
    close(fd);
    return library;
}

static void adopt_settings(const struct image *image)
{
    if (image->version != IMAGE_VERSION)
        fatal_finding("error", NULL, "%s was built under another release of hipsim; build it again",
                      program_invocation_short_name);
    if (settings.is_gpu_chosen && strcmp(image->arch, settings.gpu->arch) != 0)
        fatal_finding("error", NULL,
                      "%s was built for %s, not %s; build it again, or give --arch %s",
                      program_invocation_short_name, image->arch, settings.gpu->arch, image->arch);
    settings.gpu = need((void *)gpu_find(image->arch));
    settings.is_gpu_chosen = true;
    settings.hip_version = image->hip_version;
}

/* Kernels may use all of their code object's data: constants, strings and virtual tables. */
static void mark_data(const Elf64_Ehdr *object, const struct image *image)
{
    Dl_info info;
    const Elf64_Phdr *segments = (const void *)((const char *)object + object->e_phoff);
    dladdr(image, &info);
    for (int i = 0; i < object->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            memory_mark((char *)info.dli_fbase + segments[i].p_vaddr, segments[i].p_memsz, true);
    for (size_t i = 0; i < image->variable_count; i++)
        memory_adopt(image->variables[i].address, image->variables[i].size, MEMORY_IMAGE, 0);
}

static struct module *load(const void *data)
{
    const Elf64_Ehdr *object = data ? find_object(data) : NULL;
    if (!object)
        return NULL;
    if (object->e_machine != EM_X86_64)
        fatal_finding("error", NULL, "%s has code for a real GPU; build it under hipsim",
                      program_invocation_short_name);
    const struct image *image = dlsym(open_object(object), "hipsim_image");
    if (!image)
        return NULL;
    adopt_settings(image);
    mark_data(object, image);
    struct module *module = need(malloc(sizeof *module));
    module->image = image;
    return module;
}

static const struct kernel *find_kernel(const struct module *module, const char *name)
{
    for (size_t i = 0; module && name && i < module->image->kernel_count; i++)
        if (strcmp(module->image->kernels[i].symbol, name) == 0)
            return &module->image->kernels[i];
    return NULL;
}

static const struct variable *find_variable(const struct module *module, const char *name)
{
    for (size_t i = 0; module && name && i < module->image->variable_count; i++)
        if (strcmp(module->image->variables[i].symbol, name) == 0)
            return &module->image->variables[i];
    return NULL;
}

struct fat_binary {
    uint32_t magic, version;
    const void *bundle;
};

/* With separate compilation, every file registers the one bundle that they were linked into. */
static const void *last_bundle;

EXPORT struct module *__hipRegisterFatBinary(const struct fat_binary *binary)
{
    static struct module *last;
    if (binary->bundle != last_bundle)
        last = load(binary->bundle);
    last_bundle = binary->bundle;
    return last;
}

EXPORT void __hipRegisterFunction(struct module *module, const void *host, const char *name)
{
    if (module)
        add_symbol(host)->function = (struct function){module->image, find_kernel(module, name)};
}

EXPORT void __hipRegisterVar(struct module *module, const void *host, const char *name)
{
    const struct variable *variable = find_variable(module, name);
    if (variable)
        add_symbol(host)->variable = *variable;
}

/* Both sides reach a managed variable through a pointer. */
EXPORT void __hipRegisterManagedVar(struct module *module, void **pointer, const void *value,
                                    const char *name, size_t size)
{
    const struct variable *variable = find_variable(module, name);
    if (!*pointer)
        *pointer = memcpy(need(memory_allocate(size, MEMORY_MANAGED, 0)), value, size);
    if (variable)
        memcpy(variable->address, pointer, sizeof *pointer);
    add_symbol(*pointer)->variable = (struct variable){name, *pointer, size};
}

/* Another library may be loaded at the same address. */
EXPORT void __hipUnregisterFatBinary(void)
{
    last_bundle = NULL;
}

SUCCEEDS(__hipRegisterTexture)
SUCCEEDS(__hipRegisterSurface)

const struct function *function_find(const void *key)
{
    const struct symbol *symbol = find_symbol(key);
    return symbol && symbol->function.kernel ? &symbol->function : NULL;
}

int symbol_range(char **address, const void *key, size_t offset, size_t size)
{
    const struct symbol *symbol = find_symbol(key);
    if (!symbol || !symbol->variable.address)
        return fail(INVALID_SYMBOL);
    if (offset > symbol->variable.size || size > symbol->variable.size - offset) {
        finding("out-of-bounds", NULL, "a copy of %zu bytes at offset %zu of %s, which has %zu",
                size, offset, symbol->variable.symbol, symbol->variable.size);
        return fail(INVALID_VALUE);
    }
    return ANSWER(address, (char *)symbol->variable.address + offset);
}

API hipGetSymbolAddress(char **address, const void *symbol)
{
    return symbol_range(address, symbol, 0, 0);
}

API hipGetSymbolSize(size_t *size, const void *key)
{
    const struct symbol *symbol = find_symbol(key);
    return symbol ? ANSWER(size, symbol->variable.size) : fail(INVALID_SYMBOL);
}

API hipModuleLoadData(struct module **module, const void *data)
{
    struct module *loaded = load(data);
    return loaded ? ANSWER(module, loaded) : fail(INVALID_IMAGE);
}
ALIAS(hipModuleLoadDataEx, hipModuleLoadData);
ALIAS(hipModuleLoadFatBinary, hipModuleLoadData);

API hipModuleLoad(struct module **module, const char *path)
{
    struct gp_error err;
    char *data;
    size_t size;
    if (!path || gp_file_read(path, 1 << 30, &data, &size, &err) != GP_OK)
        return fail(FILE_NOT_FOUND);
    int status = hipModuleLoadData(module, data);
    free(data);
    return status;
}

/* The code stays, since findings and graphs point into it. */
API hipModuleUnload(struct module *module)
{
    free(module);
    return module ? SUCCESS : fail(INVALID_HANDLE);
}

API hipModuleGetFunction(const void **function, const struct module *module, const char *name)
{
    const struct kernel *kernel = find_kernel(module, name);
    if (!kernel)
        return fail(NOT_FOUND);
    add_symbol(kernel)->function = (struct function){module->image, kernel};
    return ANSWER(function, kernel);
}

API hipGetFuncBySymbol(const void **function, const void *host)
{
    return function_find(host) ? ANSWER(function, host) : fail(INVALID_FUNCTION);
}

API hipModuleGetGlobal(void **address, size_t *size, const struct module *module, const char *name)
{
    const struct variable *variable = find_variable(module, name);
    if (!variable)
        return fail(NOT_FOUND);
    if (size)
        *size = variable->size;
    if (address)
        *address = variable->address;
    return SUCCESS;
}

const char *symbol_pointed_at(const void *code, const char *name)
{
    struct module *module = load(code);
    const struct variable *pointer = find_variable(module, name);
    const struct image *image = pointer ? module->image : NULL;
    free(module);
    for (size_t i = 0; image && i < image->kernel_count; i++)
        if (image->kernels[i].address == *(void **)pointer->address)
            return image->kernels[i].symbol;
    for (size_t i = 0; image && i < image->variable_count; i++)
        if (image->variables[i].address == *(void **)pointer->address)
            return image->variables[i].symbol;
    return NULL;
}
