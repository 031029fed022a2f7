/* The rules in share/gpuport/rules, resolved for one target. See gpuport-rules(5). */
#ifndef HIPIFY_RULES_H
#define HIPIFY_RULES_H

#include "options.h"

/* Nearly every name that is looked up has no rule, and a filter says so without a cache miss. */
#define HASH_BLOOM 18
#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

/* A text that the table leaves empty is null. */
struct rule {
    const char *name, *target, *type, *api;
    const char *arguments, *needs, *with, *without, *note;
    const char *deprecated, *removed, *hip_deprecated;
    /* Set where there is no target only because of --hip-version. */
    const char *since, *until;
    struct rule *otherwise; /* for the files that one with a `without` does not fit */
    UT_hash_handle hh;
    char texts[];
};

struct rules {
    struct rule *names, *headers;
    struct rule *name_prefixes, *header_prefixes;
    struct rule *traits; /* whose type lists them */
    struct rule *strings;
    char *prelude;
    struct words libraries, apis; /* in the order of the statistics */
};

/* Dies on a bad table. */
void rules_load(struct rules *rules, const struct options *options);
void rules_free(struct rules *rules);

/* The rule with exactly that key. */
const struct rule *rules_find(const struct rules *rules, const char *key, size_t length);

/* A null `trait` stands for any. */
bool name_has_trait(const struct rules *rules, const char *name, size_t length, const char *trait);

/* The longest rule like `cublas*` that covers a name, or null. */
const struct rule *rules_find_prefix(const struct rules *rules, const char *name, size_t length);

/* The rule for a header, or for the deepest folder that holds it. */
const struct rule *rules_find_header(const struct rules *rules, const char *path);

bool rule_is(const struct rule *rule, const char *type);

/* A hash of all that decides a port: the program, the rules and the compatibility headers. */
uint64_t rules_identify(const struct options *options);

#endif
