/* port-headers: writes the headers that map CUDA's names to HIP's, from the tables of hipify
 * --keep-cuda. */
#include "cli/place.h"

#include "base/file.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: port-headers DIR [TABLE]...\n"
    "Writes into DIR a header for each of CUDA's that the tables of hipify --keep-cuda name, and "
    "the\n"
    "macros that map the names in use. The compatibility headers are looked for in DIR/../..\n";

#define NOTE "/* Written by gpuport, which replaces it. */\n"
#define RUNTIME "cuda_runtime.h"

static const char compat_prefix[] = "gpuport/";

struct mapping {
    char *kind, *cuda, *hip;
};

static struct mapping *mappings;
static size_t count;

static void add(const char *kind, const char *cuda, const char *hip)
{
    if ((count & (count - 1)) == 0)
        mappings = cli_need(reallocarray(mappings, 2 * count + 1, sizeof *mappings));
    mappings[count] =
        (struct mapping){cli_format("%s", kind), cli_format("%s", cuda), cli_format("%s", hip)};
    count++;
}

static bool is_plain_path(const char *path)
{
    return *path != '/' && !strstr(path, "..") && !strpbrk(path, "\n\r\"<>");
}

static void read_table(const char *path)
{
    static const char *const known[] = {"kind", "cuda", "hip", NULL};
    struct gp_table *table;
    struct gp_error err;
    struct gp_row row = {0};
    cli_check(gp_table_open(path, known, &table, &err), &err);
    while (gp_table_next(table, &row, &err)) {
        const char *kind = gp_row_get(&row, "kind"), *cuda = gp_row_get(&row, "cuda");
        if (!cli_name_matches(kind, "name header prelude device host"))
            cli_die("%s:%ld: the kind '%s' is not name, header, prelude, device or host", path,
                    (long)row.line, kind);
        if (is_plain_path(cuda))
            add(kind, cuda, gp_row_get(&row, "hip"));
        else
            cli_remark("%s: warning: would lie outside the folder, so it is not mapped", cuda);
    }
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
}

/* HIP's headers come before the compatibility headers, which build on them. */
static int compare_mappings(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    int result = strcmp(a->kind, b->kind);
    result = result ? result : strcmp(a->cuda, b->cuda);
    result = result ? result : !!strstr(a->hip, compat_prefix) - !!strstr(b->hip, compat_prefix);
    return result ? result : strcmp(a->hip, b->hip);
}

static void sort_unique(void)
{
    qsort(mappings, count, sizeof *mappings, compare_mappings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && compare_mappings(&mappings[kept - 1], &mappings[i]) == 0) {
            free(mappings[i].kind);
            free(mappings[i].cuda);
            free(mappings[i].hip);
        } else {
            mappings[kept++] = mappings[i];
        }
    }
    count = kept;
}

struct header {
    const char *name;
    FILE *out;
    char *text, *up; /* "../" for each folder of its name */
    size_t size;
};

static void open_header(struct header *header, const char *name)
{
    *header = (struct header){name, .up = cli_need(calloc(strlen(name) + 1, strlen("../")))};
    for (char *end = header->up; (name = strchr(name, '/')); name++)
        end = stpcpy(end, "../");
    header->out = cli_need(open_memstream(&header->text, &header->size));
    fputs(NOTE, header->out);
}

static void close_header(struct header *header, const char *root)
{
    struct gp_error err;
    char *path = cli_format("%s/%s", root, header->name), *folder = cli_format("%s", path);
    if (fclose(header->out) != 0)
        cli_die("out of memory");
    cli_check(gp_folder_make(dirname(folder), 0777, &err), &err);
    cli_check(gp_file_replace(path, header->text, header->size, 0666, &err), &err);
    free(path);
    free(folder);
    free(header->text);
    free(header->up);
}

static void print_includes(const struct header *header, const char *kind, const char *cuda)
{
    for (const struct mapping *it = mappings; it < mappings + count; it++) {
        if (strcmp(it->kind, kind) != 0 || strcmp(it->cuda, cuda) != 0 || !*it->hip)
            continue;
        if (strncmp(it->hip, compat_prefix, strlen(compat_prefix)) == 0)
            fprintf(header->out, "#include \"%s../../%s\"\n", header->up,
                    it->hip + strlen(compat_prefix));
        else
            fprintf(header->out, "#include%s <%s>\n", strcmp(it->hip, cuda) ? "" : "_next",
                    it->hip);
    }
}

/* HIP's own headers use names such as __popc, so the macros are off while one of them is read. */
static void write_forwarder(const char *root, const char *name)
{
    struct header header;
    open_header(&header, name);
    fputs("#pragma GCC system_header\n#ifdef GPUPORT_IN_HIP\n", header.out);
    print_includes(&header, "prelude", name);
    print_includes(&header, "header", name);
    fprintf(header.out, "#else\n#include \"%sgpuport_begin.h\"\n", header.up);
    print_includes(&header, "prelude", name);
    print_includes(&header, "header", name);
    fprintf(header.out, "#include \"%sgpuport_names.h\"\n#endif\n", header.up);
    close_header(&header, root);
}

static void write_names(const char *root)
{
    struct header begin, names;
    open_header(&begin, "gpuport_begin.h");
    open_header(&names, "gpuport_names.h");
    fputs("#define GPUPORT_IN_HIP\n#ifndef __HIP_PLATFORM_AMD__\n#define __HIP_PLATFORM_AMD__ "
          "1\n#endif\n",
          begin.out);
    fputs("#undef GPUPORT_IN_HIP\n", names.out);
    for (const struct mapping *it = mappings; it < mappings + count; it++) {
        if (strcmp(it->kind, "name") != 0 || (it > mappings && strcmp(it[-1].kind, "name") == 0 &&
                                              strcmp(it[-1].cuda, it->cuda) == 0))
            continue;
        bool is_hips_too = !cli_name_matches(it->cuda, "cu* nv* make_cu*");
        if (is_hips_too)
            fprintf(begin.out, "#undef %s\n", it->cuda);
        if (is_hips_too)
            fprintf(names.out, "#undef %s\n", it->cuda);
        fprintf(names.out, "#define %s %s\n", it->cuda, it->hip);
    }
    fputs("#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n", begin.out);
    print_includes(&begin, "device", "");
    fputs("#else\n#include <hip/hip_runtime_api.h>\n#endif\n", begin.out);
    print_includes(&begin, "host", "");
    close_header(&begin, root);
    close_header(&names, root);
}

int main(int argc, char **argv)
{
    cli_start("port-headers");
    while (cli_option(argc, argv, (const struct option[]){{0}}, usage) != -1)
        continue;
    if (optind == argc)
        cli_die("give a folder; see port-headers --help");
    const char *root = argv[optind];
    add("header", RUNTIME, "");
    for (int i = optind + 1; i < argc; i++)
        read_table(argv[i]);
    sort_unique();
    write_names(root);
    for (size_t i = 0; i < count; i++)
        if (strcmp(mappings[i].kind, "header") == 0 &&
            (i == 0 || strcmp(mappings[i - 1].kind, "header") != 0 ||
             strcmp(mappings[i - 1].cuda, mappings[i].cuda) != 0))
            write_forwarder(root, mappings[i].cuda);
    for (size_t i = 0; i < count; i++) {
        free(mappings[i].kind);
        free(mappings[i].cuda);
        free(mappings[i].hip);
    }
    free(mappings);
    return cli_finish(CLI_DONE);
}
