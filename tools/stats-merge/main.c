/* stats-merge: adds up the statistics of hipify, hipify-clang and hipify-perl. */
#include "stats.h"

#include "base/file.h"
#include "base/text.h"

#include <iconv.h>

static const char usage[] =
    "usage: stats-merge [--format FORMAT] [-o FILE] [--FORMAT FILE]... [FILE]...\n"
    "Adds up porting statistics, and lists of places, into one report.\n"
    "\n"
    "  -f, --format FORMAT  text (the default) or csv: as hipify-clang prints them\n"
    "                       table: a row for each file; places: a row for each place\n"
    "                       summary, json, or html: one self-contained page\n"
    "  -o, --output FILE    replace FILE instead of printing\n"
    "  --html FILE, --json FILE and so on  write several formats in one run\n";

static const char *const formats[] = {"text",    "csv",  "table", "places",
                                      "summary", "json", "html",  NULL};
static void (*const writers[])(FILE *, const struct report *) = {
    write_text, write_csv, write_table, write_places, write_summary, write_json, write_html};

const char *as_utf8(const char *text)
{
    static iconv_t filter;
    static char *kept;
    if (!filter)
        filter = iconv_open("UTF-8//IGNORE", "UTF-8");
    size_t left = strlen(text), room = left;
    char *from = (char *)text, *to = kept = cli_need(realloc(kept, room + 1));
    iconv(filter, &from, &left, &to, &room);
    *to = '\0';
    return kept;
}

static void write_file(const char *path, int format, const struct report *report)
{
    char *text = NULL;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    writers[format](out, report);
    if (fclose(out) != 0)
        cli_die("out of memory");
    struct gp_error err;
    cli_check(gp_file_replace(path, text, size, 0666, &err), &err);
    free(text);
}

int main(int argc, char **argv)
{
    enum { FORMATS = GP_COUNT(writers) };
    struct option options[FORMATS + 3] = {{"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'}};
    for (int i = 0; i < FORMATS; i++)
        options[2 + i] = (struct option){formats[i], required_argument, NULL, 1 + i};
    cli_start("stats-merge");
    struct gp_error err;
    const char *output = NULL, *outputs[FORMATS] = {0};
    int format = -1, named = 0;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == 'f') {
            cli_check(gp_text_choice("--format", optarg, formats, &format, &err), &err);
        } else if (option == 'o') {
            output = optarg;
        } else {
            outputs[option - 1] = optarg;
            named++;
        }
    }
    if (output || format >= 0 || !named)
        outputs[format < 0 ? 0 : format] = output ? output : "-";

    struct report report = {0};
    if (optind == argc)
        read_input(&report, "-");
    for (int i = optind; i < argc; i++)
        read_input(&report, argv[i]);
    report_finish(&report);

    for (int i = 0; i < FORMATS; i++) {
        if (outputs[i] && strcmp(outputs[i], "-") == 0)
            writers[i](stdout, &report);
        else if (outputs[i])
            write_file(outputs[i], i, &report);
    }
    report_free(&report);
    return cli_finish(CLI_DONE);
}
