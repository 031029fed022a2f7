/*
 * The setup.py of a PyTorch extension. Its flags are put together as it runs, so they are
 * translated then, by a helper that is loaded before PyTorch's builder is imported.
 */
#include "build.h"

static const char *find_import(const struct file *file)
{
    for (struct line line = {0}; next_line(file, &line);) {
        struct span word = {0};
        if (next_word(line.code, &word) && span_among(word, "from import") &&
            span_holds(line.code, "torch.utils") && span_holds(line.code, "cpp_extension"))
            return word.start;
    }
    return NULL;
}

static void note_libraries(struct file *file)
{
    for (struct span name = {0}; next_name((struct span){file->text, file->end}, &name);) {
        struct span bare = {name.start + (name.start[-1] == '-' && *name.start == 'l'), name.end};
        if (*name.end && strchr("\"'", *name.end) && span_starts(bare, "cu") &&
            (!span_is(bare, "cuda") || strstr(file->text, "libraries")))
            need_library(file->project, bare);
    }
}

void port_pytorch(struct file *file)
{
    const char *at = find_import(file), *indent = at;
    if (!at || !(strstr(file->text, "CUDAExtension") || strstr(file->text, "cuda_cflags")))
        return;
    file->project->uses_toolkit = file->project->uses_pytorch = true;
    note_libraries(file);
    while (indent[-1] == ' ' || indent[-1] == '\t')
        indent--;
    char *root = path_to_root(file);
    if (!strstr(file->text, PYTORCH_FILE))
        replace(file, (struct span){at, at},
                "import os.path as _path, runpy  # With PyTorch for ROCm, nvcc's flags become "
                "hipcc's.%s%.*s"
                "runpy.run_path(_path.join(_path.dirname(__file__), \"%s" PYTORCH_FILE "\"))%s%.*s",
                file->newline, (int)(at - indent), indent, root, file->newline, (int)(at - indent),
                indent);
    free(root);
    warn(file, (struct span){at, at}, "pytorch",
         "builds a PyTorch extension: PyTorch's own names, such as at::cuda and ATen/cuda/, are "
         "left for it to rename",
         "build it with PyTorch for ROCm");
}
