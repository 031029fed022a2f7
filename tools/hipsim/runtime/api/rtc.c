/* hipRTC, by hipsim's hipcc on PATH. */
#include "api.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INVALID_INPUT = 3, INVALID_PROGRAM, COMPILATION_FAILED = 6, BAD_NAME = 10 };

struct texts {
    char **items;
    size_t count;
};

/* The first file is the source, and the others are its headers. */
struct program {
    struct texts names, files, expressions;
    char *code, *log;
    size_t code_size, log_size;
};

static void add(struct texts *texts, char *text)
{
    texts->items = need(reallocarray(texts->items, texts->count + 2, sizeof text));
    texts->items[texts->count++] = need(text);
    texts->items[texts->count] = NULL;
}

static void release(struct texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        free(texts->items[i]);
    free(texts->items);
}

API hiprtcCreateProgram(struct program **handle, const char *source, const char *name, int count,
                        const char **headers, const char **header_names)
{
    if (!handle || !source || (count > 0 && (!headers || !header_names)))
        return INVALID_INPUT;
    struct program *program = *handle = need(calloc(1, sizeof *program));
    add(&program->names, strdup(name && *name ? name : "program"));
    add(&program->files, strdup(source));
    for (int i = 0; i < count; i++) {
        add(&program->names, strdup(header_names[i]));
        add(&program->files, strdup(headers[i]));
    }
    return SUCCESS;
}

API hiprtcDestroyProgram(struct program **handle)
{
    if (!handle || !*handle)
        return INVALID_PROGRAM;
    release(&(*handle)->names);
    release(&(*handle)->files);
    release(&(*handle)->expressions);
    free((*handle)->code);
    free((*handle)->log);
    free(*handle);
    *handle = NULL;
    return SUCCESS;
}

API hiprtcAddNameExpression(struct program *program, const char *expression)
{
    if (!program || !expression)
        return INVALID_INPUT;
    add(&program->expressions, strdup(expression));
    return SUCCESS;
}

/* The source ends with a variable for each name expression, which holds that address. */
static bool write_file(const struct program *program, size_t index, const char *folder)
{
    struct gp_error err;
    const char *name = index ? program->names.items[index] : ".source";
    char *path = need(gp_text_format("%s/%s", folder, name)), *slash = strrchr(path, '/');
    *slash = '\0';
    bool has_folder = !strstr(name, "../") && gp_folder_make(path, 0700, &err) == GP_OK;
    *slash = '/';
    FILE *out = has_folder ? fopen(path, "we") : NULL;
    free(path);
    if (!out)
        return false;
    if (!strpbrk(program->names.items[index], "\"\\\n"))
        fprintf(out, "#line 1 \"%s\"\n", program->names.items[index]);
    fprintf(out, "%s\n", program->files.items[index]);
    for (size_t i = 0; index == 0 && i < program->expressions.count; i++)
        fprintf(out,
                "extern \"C\" { __device__ const void *hipsim_name%zu = (const void *)(%s); }\n", i,
                program->expressions.items[i]);
    return fclose(out) == 0;
}

static bool run_compiler(const char *folder, int count, const char **options)
{
    static const char *const fixed[] = {"hipcc", "--genco", "-xhip", "-includehip/hip_runtime.h",
                                        "-includehip/hip_fp16.h"};
    struct texts words = {0};
    for (size_t i = 0; i < COUNT(fixed); i++)
        add(&words, strdup(fixed[i]));
    add(&words, gp_text_format("-I%s", folder));
    add(&words, gp_text_format("-o%s/.code", folder));
    add(&words, gp_text_format("%s/.source", folder));
    for (int i = 0; i < count; i++)
        if (strncmp(options[i], "--gpu-architecture", strlen("--gpu-architecture")) != 0)
            add(&words, strdup(options[i]));
    char *log = need(gp_text_format("%s/.log", folder));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, fixed[0], &actions, NULL, words.items, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    release(&words);
    free(log);
    return status == 0;
}

static void read_result(const char *folder, const char *name, char **data, size_t *size)
{
    struct gp_error err;
    char *path = need(gp_text_format("%s/%s", folder, name));
    free(*data);
    if (gp_file_read(path, 1 << 30, data, size, &err) != GP_OK) {
        *data = NULL;
        *size = 0;
    }
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

API hiprtcCompileProgram(struct program *program, int count, const char **options)
{
    if (!getenv("HIPSIM_ROOT"))
        hipsim_lacks("hiprtcCompileProgram outside hipsim", NULL);
    if (!program)
        return INVALID_PROGRAM;
    char *folder =
        need(gp_text_format("%s/hipsim.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"));
    if (!mkdtemp(folder))
        fatal_finding("error", NULL, "cannot make %s", folder);
    bool is_done = true;
    for (size_t i = 0; i < program->files.count; i++)
        is_done &= write_file(program, i, folder);
    is_done = is_done && run_compiler(folder, count, options);
    read_result(folder, ".code", &program->code, &program->code_size);
    read_result(folder, ".log", &program->log, &program->log_size);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(folder);
    return is_done ? SUCCESS : COMPILATION_FAILED;
}

API hiprtcGetCodeSize(const struct program *program, size_t *size)
{
    return program && program->code && size ? (*size = program->code_size, SUCCESS) : INVALID_INPUT;
}

API hiprtcGetCode(const struct program *program, char *code)
{
    if (!program || !program->code || !code)
        return INVALID_INPUT;
    memcpy(code, program->code, program->code_size);
    return SUCCESS;
}

API hiprtcGetProgramLogSize(const struct program *program, size_t *size)
{
    return program && size ? (*size = program->log_size + (program->log_size > 0), SUCCESS)
                           : INVALID_INPUT;
}

API hiprtcGetProgramLog(const struct program *program, char *log)
{
    if (program && log && program->log_size)
        memcpy(log, program->log, program->log_size + 1);
    return program ? SUCCESS : INVALID_PROGRAM;
}

API hiprtcGetLoweredName(const struct program *program, const char *expression, const char **name)
{
    for (size_t i = 0; program && expression && name && i < program->expressions.count; i++) {
        char variable[64];
        gp_text_print(variable, sizeof variable, "hipsim_name%zu", i);
        if (strcmp(program->expressions.items[i], expression) == 0)
            return (*name = symbol_pointed_at(program->code, variable)) ? SUCCESS : BAD_NAME;
    }
    return BAD_NAME;
}

EXPORT const char *hiprtcGetErrorString(int result)
{
    return result == SUCCESS              ? "HIPRTC_SUCCESS"
           : result == COMPILATION_FAILED ? "HIPRTC_ERROR_COMPILATION"
           : result == INVALID_PROGRAM    ? "HIPRTC_ERROR_INVALID_PROGRAM"
           : result == BAD_NAME           ? "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID"
                                          : "HIPRTC_ERROR_INVALID_INPUT";
}

API hiprtcVersion(int *major, int *minor)
{
    if (!major || !minor)
        return INVALID_INPUT;
    *major = settings.hip_version / 10000000;
    *minor = settings.hip_version / 100000 % 100;
    return SUCCESS;
}
