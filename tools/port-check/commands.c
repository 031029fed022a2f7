/*
 * compile_commands.json, from the CUDA build or the ported one, made here or elsewhere. It is
 * data: only include folders, macros and the language standard are taken from it.
 */
#include "check.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <jansson.h>
#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 4, DATABASE_BYTES = 1 << 30 };

enum meaning { FOLDER, HEADER, VALUE, LANGUAGE, RESPONSE };

static const struct flag {
    const char *given, *passed;
    enum meaning meaning;
} flags[] = {
    {"--include-path", "-I", FOLDER},
    {"--system-include", "-isystem", FOLDER},
    {"--pre-include", "-include", HEADER},
    {"--define-macro", "-D", VALUE},
    {"--options-file", "", RESPONSE},
    {"--std", "-std=", VALUE},
    {"-isystem", "-isystem", FOLDER},
    {"-iquote", "-iquote", FOLDER},
    {"-idirafter", "-idirafter", FOLDER},
    {"-include", "-include", HEADER},
    {"-optf", "", RESPONSE},
    {"-std", "-std=", VALUE},
    {"-I", "-I", FOLDER},
    {"-D", "-D", VALUE},
    {"-U", "-U", VALUE},
    {"-x", "", LANGUAGE},
    {"@", "", RESPONSE},
};

struct command {
    struct source *source;
    const char *directory;
    char *root; /* what the command calls the tree's root, with a final slash */
    int depth;
};

/* Splits as a shell would, without expanding anything. */
static void split_words(const char *text, struct words *words)
{
    char *word = cli_format("%s", text);
    while (*(text += strspn(text, " \t\r\n"))) {
        char *end = word, quote = '\0';
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1]))))
                *end++ = *++text;
            else if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = quote ? '\0' : *text;
            else
                *end++ = *text;
        }
        add_word(words, "%.*s", (int)(end - word), word);
    }
    free(word);
}

/* The port's copy of a path, or the path itself: generated headers stay in the build tree. */
static char *ported_path(const struct command *command, const char *given)
{
    char *path = join_path(command->directory, given), *slashed = cli_format("%s/", path);
    size_t length = strlen(command->root);
    if (strncmp(slashed, command->root, length) == 0) {
        char *ported = join_path(".", slashed + length);
        bool is_there = access(ported, F_OK) == 0;
        free(is_there ? path : ported);
        path = is_there ? ported : path;
    }
    free(slashed);
    return path;
}

/* With NVIDIA's headers in sight, names that were not ported would compile. */
static bool is_toolkit(const char *folder)
{
    char *runtime = cli_format("%s/cuda_runtime.h", folder);
    char *cccl = cli_format("%s/../cuda_runtime.h", folder);
    bool is = *folder == '/' && (access(runtime, F_OK) == 0 || access(cccl, F_OK) == 0);
    free(runtime);
    free(cccl);
    return is;
}

static void take_words(struct command *command, const struct words *words);

static void take_response_file(struct command *command, const char *given)
{
    char *path = join_path(command->directory, given), *text;
    size_t size;
    if (command->depth++ < DEEPEST_RESPONSE_FILE &&
        gp_file_read(path, GP_TABLE_ROW_BYTES, &text, &size, NULL) == GP_OK) {
        struct words words = {0};
        split_words(text, &words);
        take_words(command, &words);
        free(words.text);
        free(text);
    } else {
        cli_remark("%s: warning: cannot be read, so its flags are missing", path);
    }
    command->depth--;
    free(path);
}

static void take_flag(struct command *command, const struct flag *flag, const char *value)
{
    struct source *source = command->source;
    if (flag->meaning == VALUE) {
        add_word(&source->flags, "%s%s", flag->passed, value);
    } else if (flag->meaning == LANGUAGE) {
        source->is_device |= strncmp(value, "cu", 2) == 0 || strcmp(value, "hip") == 0;
    } else if (flag->meaning == RESPONSE) {
        take_response_file(command, value);
    } else {
        char *path = ported_path(command, value);
        if (flag->meaning == HEADER && access(path, F_OK) != 0)
            add_word(&source->flags, "%s%s", flag->passed, value);
        else if (flag->meaning == HEADER || !is_toolkit(path))
            add_word(&source->flags, "%s%s", flag->passed, path);
        free(path);
    }
}

static void take_words(struct command *command, const struct words *words)
{
    EACH_WORD(word, words)
    {
        const struct flag *flag = flags;
        while (flag < flags + GP_COUNT(flags) &&
               strncmp(word, flag->given, strlen(flag->given)) != 0)
            flag++;
        if (flag == flags + GP_COUNT(flags) || strncmp(word, "-stdlib", strlen("-stdlib")) == 0)
            continue;
        const char *value = word + strlen(flag->given);
        if (!*value && !(value = word = next_word(words, word)))
            return;
        take_flag(command, flag, value + (*value == '='));
    }
}

/* The source that is the longest tail of `file`; what comes before it names the root. */
static struct source *match_source(const struct check *check, char *file)
{
    for (char *tail = file; tail; tail = strchr(tail, '/'), tail += tail != NULL) {
        struct source *source = find_source(check, tail);
        if (source) {
            *tail = '\0';
            return source;
        }
    }
    return NULL;
}

static bool take_entry(struct check *check, const json_t *entry)
{
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *line = json_string_value(json_object_get(entry, "command"));
    const json_t *arguments = json_object_get(entry, "arguments");
    if (!directory || !file || (!line && !json_is_array(arguments)))
        return false;
    struct command command = {.directory = directory, .root = join_path(directory, file)};
    command.source = match_source(check, command.root);
    if (command.source && !command.source->is_listed) {
        struct words words = {0};
        for (size_t i = 0; i < json_array_size(arguments); i++)
            if (json_is_string(json_array_get(arguments, i)))
                add_word(&words, "%s", json_string_value(json_array_get(arguments, i)));
        if (words.size == 0 && line)
            split_words(line, &words);
        command.source->is_listed = true;
        take_words(&command, &words);
        free(words.text);
    }
    free(command.root);
    return true;
}

void read_commands(struct check *check, const char *file)
{
    json_error_t error;
    struct gp_error err;
    char *text;
    size_t size;
    cli_check(gp_file_read_text(file, DATABASE_BYTES, &text, &size, &err), &err);
    size_t mark = gp_text_mark_bytes(text);
    json_t *entries = json_loadb(text + mark, size - mark, 0, &error);
    free(text);
    if (!entries)
        cli_die("%s:%d: %s", file, error.line > 0 ? error.line : 1, error.text);
    if (!json_is_array(entries))
        cli_die("%s: is not a list of compile commands", file);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!take_entry(check, json_array_get(entries, i)))
            cli_die("%s: entry %zu needs a directory, a file and a command", file, i + 1);
    json_decref(entries);
}
