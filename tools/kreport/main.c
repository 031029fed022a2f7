/* kreport: compares the results of nights. */
#include "study.h"

#include <stdlib.h>

static const char usage[] =
    "usage: kreport [OPTION]... [RESULTS.csv]...\n"
    "Lists each problem's best time in the last file, against the file before it.\n"
    "Exits with 1 on a regression.\n"
    "\n"
    "  --html FILE          also write a page, with charts of all the files\n"
    "  --verdict TEXT       begin the page with this line\n"
    "  --csv                print the table as CSV\n"
    "  --by COLUMN          take each value of this column as a night of its own\n"
    "  --threshold PERCENT  the least change that counts, however low the noise (3)\n"
    "  --help, --version\n";

enum { HTML = 256, VERDICT, CSV, BY, THRESHOLD };

static const struct option options[] = {
    {"html", required_argument, NULL, HTML},
    {"verdict", required_argument, NULL, VERDICT},
    {"csv", no_argument, NULL, CSV},
    {"by", required_argument, NULL, BY},
    {"threshold", required_argument, NULL, THRESHOLD},
    {0},
};

static int compare_subjects(const struct subject *a, const struct subject *b)
{
    int order = strcmp(a->device, b->device);
    return order ? order : strverscmp(a->title, b->title);
}

/* Of paths such as gpu/2026-03-01/results.csv, keeps the parts in which they differ. */
static void shorten_names(struct study *study)
{
    const char *first = study->nights[0].name;
    size_t length = strlen(first), front = length, back = length, shortest = length;
    for (int i = 1; i < study->night_count; i++) {
        const char *name = study->nights[i].name;
        size_t size = strlen(name), same = 0;
        while (same < front && name[same] == first[same])
            same++;
        front = same;
        for (same = 0; same < back && same < size; same++)
            if (name[size - 1 - same] != first[length - 1 - same])
                break;
        back = same;
        shortest = size < shortest ? size : shortest;
    }
    while (front > 0 && first[front - 1] != '/')
        front--;
    while (back > 0 && (first[length - back] != '/' || front + back >= shortest))
        back--;
    for (int i = 0; i < study->night_count && study->night_count > 1; i++) {
        char *name = study->nights[i].name;
        name[strlen(name) - back] = '\0';
        memmove(name, name + front, strlen(name + front) + 1);
    }
}

int main(int argc, char **argv)
{
    cli_start("kreport");
    const char *page = NULL, *verdict = NULL, *column = NULL;
    bool as_csv = false;
    struct study *study = cli_need(calloc(1, sizeof *study));
    study->threshold = 0.03;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;)
        if (option == HTML)
            page = optarg;
        else if (option == VERDICT)
            verdict = optarg;
        else if (option == CSV)
            as_csv = true;
        else if (option == BY)
            column = optarg;
        else
            study->threshold = cli_real("--threshold", optarg, 0, 1000) / 100;

    if (optind == argc)
        study_read(study, "-", column);
    for (int i = optind; i < argc; i++)
        study_read(study, argv[i], column);
    if (study->night_count == 0)
        cli_die("there are no results");
    shorten_names(study);
    HASH_SORT(study->subjects, compare_subjects);

    size_t counts[VERDICTS];
    study_tally(study, counts);
    if (page)
        page_write(study, verdict, page);
    table_print(study, as_csv);
    study_free(study);
    return cli_finish(counts[SLOWER] + counts[BROKEN] ? CLI_NEGATIVE : CLI_DONE);
}
