/* For libFuzzer: any bytes are refused with a line, or load, answer, and write back as they read.
 */
#include "mlgo/mlgo.h"

#include <stdlib.h>
#include <string.h>

static char *written(const struct gp_mlgo *mlgo, size_t *size)
{
    char *text;
    FILE *out = open_memstream(&text, size);
    gp_mlgo_write(mlgo, out);
    fclose(out);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gp_mlgo mlgo = {0};
    struct gp_error err;
    if (gp_mlgo_parse("f", (const char *)data, size, &mlgo, &err) != GP_OK) {
        if (err.message[1] != ':' || err.message[2] < '1' || err.message[2] > '9')
            abort();
        return 0;
    }
    const struct gp_tree *found;
    float features[GP_FEATURES];
    gp_features_of_sizes((uint32_t[]){size, data[size / 2], data[size / 3], 1}, features);
    gp_mlgo_find(&mlgo, GP_TREE_TYPE, "g76", GP_F32, &found, &err);
    for (size_t i = 0; i < mlgo.count; i++)
        gp_tree_walk(&mlgo.trees[i], features);

    /* The writer never gets a name with a null byte from the trainer. */
    if (!memchr(data, 0, size)) {
        size_t first_size, second_size;
        char *first = written(&mlgo, &first_size);
        if (gp_mlgo_parse("f", first, first_size, &mlgo, &err) != GP_OK)
            abort();
        char *second = written(&mlgo, &second_size);
        if (strcmp(first, second) != 0)
            abort();
        free(first);
        free(second);
    }
    gp_mlgo_free(&mlgo);
    return 0;
}
