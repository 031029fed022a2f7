/* How much each kind of place matters, and the facts that head a report. */
#include "stats.h"

#include "cli/place.h"

const struct harm_name harm_names[HARMS] = {
    {"wrong", "What may be wrong", "may be wrong", ""},
    {"build", "What stops the build", "stops the build",
     "error link dependency conflict arguments unsupported header version removed experimental ptx "
     "launch "
     "build foreign file"},
    {"slow", "What is slow", "is slow", "speed slow compat"},
    {"advice", "Ported, with a remark", "ported, with a remark", "deprecated pytorch"},
};

const struct fact_name fact_names[FACTS] = {
    {"switch", "AMD back end already there"},
    {"report", NULL},
    {"project", NULL},
    {"target", "ported for ROCm"},
    {"rocm", "compiled with HIP"},
    {"gpu", "GPU"},
    {"changes", "changed"},
    {"build", "build"},
    {"test", "test"},
};

bool is_failure(const struct place *place)
{
    return cli_name_matches(place->kind, "error link dependency conflict");
}

/* A kind that is not known, such as one of the user's, may be the worst. */
enum harm harm_of(const struct place *place)
{
    /* A name that an #if tests stops nothing: it picks another branch. */
    char word[5] = "";
    sscanf(place->source, " # %4[a-z]", word);
    if (cli_name_matches(word, "if ifde ifnd elif") &&
        cli_name_matches(place->kind, "unsupported version"))
        return WRONG;
    for (int harm = 0; harm < HARMS; harm++)
        if (cli_name_matches(place->kind, harm_names[harm].kinds))
            return (enum harm)harm;
    return WRONG;
}

/* Of two values, the same one is kept in either order. */
void report_add_fact(struct report *report, const char *name, const char *value)
{
    for (int i = 0; i < FACTS; i++) {
        if (strcmp(name, fact_names[i].key) == 0 &&
            (!report->facts[i] || strcmp(value, report->facts[i]) > 0)) {
            free(report->facts[i]);
            report->facts[i] = cli_format("%s", value);
        }
    }
}
