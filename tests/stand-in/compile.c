/*
 * From a kernel file to a shared object. The preprocessed text is copied as it is, but for each asm
 * statement, which becomes a call of ptx.c. Each kernel gains an entry that unpacks its arguments.
 */
#include "stand-in.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char prelude[] =
    "#define __read_only\n#define sampler_t int\n#define image2d_t __global const void *\n"
    "#define read_imagef standin_read_image\n"
    "float4 standin_read_image(image2d_t, int, int2);\n"
    "__global void *standin_memory(void *);\nvoid standin_ptx(int, ulong *);\n"
    "#define MOVE(to, from, like) __builtin_memcpy(&to, &from, sizeof like)\n"
    "#define IN(i, e) { __auto_type in_ = (e); ptx_[i] = 0; MOVE(ptx_[i], in_, in_); }\n"
    "#define OUT(i, e) { __auto_type out_ = (e); MOVE(out_, ptx_[i], out_); (e) = out_; }\n";

/* The comma, colon or closing bracket that ends the expression at `at`. */
static const char *expression_end(const char *at)
{
    for (int depth = 0; *at; at++) {
        if (depth == 0 && strchr(",:)", *at))
            break;
        depth += (*at == '(') - (*at == ')');
    }
    return at;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\n");
}

/* Joins adjacent string literals. */
static const char *read_strings(const char *at, char *text, size_t size)
{
    size_t used = 0;
    while (*(at = skip_blanks(at)) == '"')
        for (at++; *at && *at++ != '"' && used + 1 < size;) {
            bool is_escape = at[-1] == '\\';
            text[used++] = is_escape ? ' ' : at[-1];
            at += is_escape;
        }
    text[used] = '\0';
    return at;
}

/* `at` is past the word asm. Gives the end of the statement, or null. */
static const char *replace_asm(const char *at, FILE *out, FILE *log)
{
    char text[8192], outputs[8192] = "", constraint[16];
    at = read_strings(strchr(at, '(') + 1, text, sizeof text);
    int number = device_is("sm_") ? ptx_parse(text, log) : -1, count = 0;
    if (number < 0) {
        fprintf(log, "this device cannot assemble: %s\n", text);
        return NULL;
    }
    fprintf(out, "({ ulong ptx_[%d]; ", REGISTERS);
    while (*at == ':' || *at == ',') {
        at = read_strings(at + 1, constraint, sizeof constraint);
        if (*at != '(')
            continue;
        const char *start = ++at;
        while (*(at = expression_end(at)) == ':')
            at++;
        int length = (int)(at - start);
        if (*constraint != '=')
            fprintf(out, "IN(%d, %.*s) ", count, length, start);
        if (strchr("=+", *constraint))
            snprintf(outputs + strlen(outputs), sizeof outputs - strlen(outputs), "OUT(%d, %.*s) ",
                     count, length, start);
        count++;
        at = skip_blanks(at + 1);
    }
    fprintf(out, "standin_ptx(%d, ptx_); %s})", number, outputs);
    return at + 1;
}

static long attribute(const char *from, const char *to, const char *name, long otherwise)
{
    const char *found = memmem(from, (size_t)(to - from), name, strlen(name));
    return found ? strtol(found + strlen(name), NULL, 10) : otherwise;
}

/* `at` is past the word __kernel. */
static void add_entry(const char *at, struct entry *entry, FILE *out)
{
    const char *name = skip_blanks(strstr(at, "void") + strlen("void"));
    /* Intel's compiler is free to choose, and 32 lanes suit none of its matrix instructions. */
    entry->lanes =
        (int)attribute(at, name, "intel_reqd_sub_group_size(", device_is("gfx9") ? 64 : 32);
    entry->group_size = (size_t)attribute(at, name, "reqd_work_group_size(", 0);
    snprintf(entry->name, sizeof entry->name, "%.*s", (int)strcspn(name, " ("), name);
    fprintf(out, "void enter_%s(ulong *values) { %s(", entry->name, entry->name);
    at = strchr(name, '(');
    for (int i = 0; *at != ')'; i++) {
        const char *type = at + 1, *end = at = expression_end(type);
        while (isalnum(end[-1]) || end[-1] == '_')
            end--;
        int length = (int)(end - type);
        if (memchr(type, '*', (size_t)length) || memmem(type, (size_t)length, "image2d_t", 9))
            fprintf(out, "standin_memory((void *)values[%d])", i);
        else
            fprintf(out, "*(%.*s *)values[%d]", length, type, i);
        fputc(*at, out);
    }
    fprintf(out, "; }\n");
}

static bool is_word(const char *at, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(at, word, length) == 0;
}

static bool rewrite(const char *at, struct module *module, FILE *out, FILE *log)
{
    const char *kernels[MOST_KERNELS];
    int count = 0;
    fputs(prelude, out);
    define_builtins(out);
    while (at && *at) {
        size_t length = 1;
        while ((isalpha(*at) || *at == '_') && (isalnum(at[length]) || at[length] == '_'))
            length++;
        if (is_word(at, length, "asm") || is_word(at, length, "__asm__")) {
            at = replace_asm(at + length, out, log);
            continue;
        }
        if (is_word(at, length, "__kernel") && count < MOST_KERNELS - 1)
            kernels[count++] = at + length;
        at += fwrite(at, 1, length, out);
    }
    for (int i = 0; i < count; i++)
        add_entry(kernels[i], &module->entries[i], out);
    fprintf(out, "extern __constant char __bss_start[], _end[];\n"
                 "__kernel void has_local(void) { __local char some; some = 0; }\n"
                 "ulong local_bound(int i) { return (ulong)(i ? _end : __bss_start); }\n");
    return at;
}

/* Runs a command in the folder. What it prints goes to `out`. */
static bool run(const char *command, const char *folder, FILE *out)
{
    char line[1024];
    snprintf(line, sizeof line, "cd '%s' && %s 2>&1", folder, command);
    FILE *pipe = popen(line, "r");
    for (size_t size; pipe && (size = fread(line, 1, sizeof line, pipe)) > 0;)
        fwrite(line, 1, size, out);
    return pipe && pclose(pipe) == 0;
}

static FILE *create(const char *folder, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        abort();
    return file;
}

/* Of the build options, only definitions have an effect. */
static void define_options(const char *at, FILE *out)
{
    while (at && (at = strstr(at, "-D"))) {
        at = skip_blanks(at + 2);
        int name = (int)strcspn(at, " ="), all = (int)strcspn(at, " ");
        fprintf(out, "#define %.*s %.*s\n", name, at, name < all ? all - name - 1 : 1,
                name < all ? at + name + 1 : "1");
    }
}

static bool translate(const char *source, const char *options, const char *folder,
                      struct module *module, FILE *log)
{
    char *text;
    size_t size;
    FILE *file = create(folder, "given.cl"), *plain = open_memstream(&text, &size);
    define_options(options, file);
    fputs(source, file);
    fclose(file);
    bool is_done = run(CLANG " -cl-std=CL1.2 -cl-no-stdinc -w -E -P given.cl", folder, plain);
    fclose(plain);
    file = create(folder, "kernel.cl");
    if (!is_done)
        fputs(text, log);
    is_done = is_done && rewrite(text, module, file, log);
    fclose(file);
    free(text);
    return is_done;
}

static bool load(const char *folder, struct module *module, FILE *log)
{
    char text[1024];
    Dl_info self;
    dladdr((void *)load, &self);
    snprintf(text, sizeof text,
             CLANG " -cl-std=CL1.2 -O0 -w -fPIC -shared -nostartfiles -fuse-ld=lld %s "
                   "-Wl,-Bsymbolic,-z,defs -o kernel.so kernel.cl '%s'",
             getenv("STANDIN_BANKS") ? "-Xclang -fsanitize-coverage-type=1 "
                                       "-Xclang -fsanitize-coverage-trace-loads"
                                     : "",
             self.dli_fname);
    if (!run(text, folder, log))
        return false;
    snprintf(text, sizeof text, "%s/kernel.so", folder);
    if (!(module->library = dlopen(text, RTLD_NOW))) {
        fputs(dlerror(), log);
        return false;
    }
    for (struct entry *entry = module->entries; *entry->name; entry++) {
        snprintf(text, sizeof text, "enter_%.63s", entry->name);
        entry->call = dlsym(module->library, text);
    }
    char *(*bound)(int) = dlsym(module->library, "local_bound");
    module->local = bound(0);
    module->local_end = bound(1);
    /* The linker adds up the local memory of all kernels, and the one that packs has 20 KB. */
    long most = strtol(device_text(device_has("large-local") ? "large_local_bytes" : "local_bytes"),
                       NULL, 10);
    if (module->local_end - module->local <= most + (*module->entries[1].name ? 20480 : 64))
        return true;
    fprintf(log, "the kernel uses too much local memory\n");
    return false;
}

bool module_build(const char *source, const char *options, struct module *module, FILE *log)
{
    char folder[] = "/tmp/stand-in.XXXXXX";
    const char *refused = getenv("STANDIN_REFUSE");
    if (refused && strstr(source, refused)) {
        fprintf(log, "the compiler refuses %s\n", refused);
        return false;
    }
    if (!mkdtemp(folder))
        return false;
    bool is_built = translate(source, options, folder, module, log) && load(folder, module, log);
    run("rm -f given.cl kernel.cl kernel.so", folder, log);
    rmdir(folder);
    return is_built;
}
