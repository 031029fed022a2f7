/*
 * Pairs files that lost their name with files that are new, by content. Only a line that tells
 * one file of the last port from all the others is evidence: a licence header or a list of
 * includes would make any two short files alike. So each line votes for one text at most, and the
 * work is linear in the size of the tree.
 */
#include "tree.h"

#include <ctype.h>
#include <xxhash.h>

#define LEAST_SHARE 0.5
/* Of two candidates that are this close, and no nearer by name, neither is taken. */
#define DOUBT 0.1
enum { LEAST_LINES = 3 };

/* One content of the last port, which several paths may have had. */
struct text {
    const char *hash;
    bool is_lost;
    size_t evidence, votes;
    struct offer *offers;
    UT_hash_handle hh;
};

struct line {
    uint64_t hash;
    struct text *text; /* null once a second text is seen to hold it */
    UT_hash_handle hh;
};

/* A new file that is like a text, and the lost path that has the best claim on it. */
struct offer {
    const char *path;
    double share;
    bool needs_name; /* it is the same text, but one without evidence */
    struct pair *claim;
    int affinity;
    struct offer *next;
};

struct index {
    struct text *texts;
    struct line *lines;
};

static int compare_hashes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool starts(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Comments, includes and lone brackets say little of which file this is. */
static bool is_telling(const char *at, const char *end, bool *is_in_comment)
{
    static const char *const idle[] = {"//", "!", "--", "%", ";", "#"};
    if (*is_in_comment || starts(at, end, "/*")) {
        *is_in_comment = !memmem(at, (size_t)(end - at), "*/", 2);
        return false;
    }
    for (size_t i = 0; i < GP_COUNT(idle); i++)
        if (starts(at, end, idle[i]))
            return starts(at, end, "#define");
    while (at < end && !isalnum((unsigned char)*at))
        at++;
    return at < end;
}

/* The hashes of the telling lines, each once. */
static uint64_t *lines_of(const struct content *content, size_t *count)
{
    size_t size = content_is_text(content) ? content->size : 0, found = 0;
    uint64_t *hashes = cli_need(calloc(size / 2 + 1, sizeof *hashes));
    bool is_in_comment = false;
    for (const char *at = content->data, *stop = at + size, *end; at < stop; at = end + 1) {
        end = memchr(at, '\n', (size_t)(stop - at));
        end = end ? end : stop;
        while (at < end && (isblank((unsigned char)*at) || (*at & 0x80)))
            at++;
        if (is_telling(at, end, &is_in_comment))
            hashes[found++] = XXH3_64bits(at, (size_t)(end - at) - (end[-1] == '\r'));
    }
    qsort(hashes, found, sizeof *hashes, compare_hashes);
    *count = 0;
    for (size_t i = 0; i < found; i++)
        if (i == 0 || hashes[i] != hashes[*count - 1])
            hashes[(*count)++] = hashes[i];
    return hashes;
}

static struct text *find_text(const struct index *index, const char *hash)
{
    struct text *text;
    HASH_FIND_STR(index->texts, hash, text);
    return text;
}

static struct line *find_line(const struct index *index, uint64_t hash)
{
    struct line *line;
    HASH_FIND(hh, index->lines, &hash, sizeof hash, line);
    return line;
}

static void index_text(struct index *index, const struct tree *tree, const struct entry *entry)
{
    struct text *text = cli_need(calloc(1, sizeof *text));
    text->hash = entry->hash;
    HASH_ADD_STR(index->texts, hash, text);
    struct content base;
    size_t count;
    base_load(tree, entry, &base);
    uint64_t *hashes = lines_of(&base, &count);
    for (size_t i = 0; i < count; i++) {
        struct line *line = find_line(index, hashes[i]);
        if (!line) {
            line = cli_need(calloc(1, sizeof *line));
            *line = (struct line){.hash = hashes[i], .text = text};
            HASH_ADD(hh, index->lines, hash, sizeof line->hash, line);
            text->evidence++;
        } else if (line->text) {
            line->text->evidence--;
            line->text = NULL;
        }
    }
    free(hashes);
    content_free(&base);
}

static void add_offer(struct text *text, struct offer offer)
{
    offer.next = text->offers;
    text->offers = cli_need(malloc(sizeof offer));
    *text->offers = offer;
}

static void offer_by_lines(const struct index *index, const char *path,
                           const struct content *content)
{
    size_t count, evidence = 0;
    uint64_t *hashes = lines_of(content, &count);
    struct text *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct line *line = find_line(index, hashes[i]);
        evidence += !line || line->text;
        if (line && line->text && ++line->text->votes > (best ? best->votes : 0))
            best = line->text;
    }
    if (best && best->is_lost) {
        size_t longer = best->evidence > evidence ? best->evidence : evidence;
        double share = (double)best->votes / (double)longer;
        if (share >= LEAST_SHARE && (best->votes >= LEAST_LINES || best->votes == longer))
            add_offer(best, (struct offer){.path = path, .share = share});
    }
    for (size_t i = 0; i < count; i++) {
        const struct line *line = find_line(index, hashes[i]);
        if (line && line->text)
            line->text->votes = 0;
    }
    free(hashes);
}

static void offer_file(const struct index *index, const char *path, const struct content *content)
{
    struct text *same = find_text(index, content->hash);
    if (!same)
        offer_by_lines(index, path, content);
    else if (same->is_lost)
        add_offer(same, (struct offer){.path = path,
                                       .share = 1,
                                       .needs_name = !same->evidence && content_is_text(content)});
}

/* 1 for the same name but for the suffix, and 1 more for each last part that is the same. */
static int affinity(const char *a, const char *b)
{
    int score = strncmp(basename(a), basename(b), strcspn(basename(a), ".") + 1) == 0;
    for (const char *left = a + strlen(a), *right = b + strlen(b);
         left > a && right > b && *--left == *--right;)
        score += (left == a || left[-1] == '/') && (right == b || right[-1] == '/');
    return score;
}

/* The one offer that is clearly the best for `path`, or null. */
static struct offer *choose(const struct text *text, const char *path)
{
    double top = 0;
    for (const struct offer *offer = text->offers; offer; offer = offer->next)
        top = offer->share > top ? offer->share : top;
    struct offer *chosen = NULL;
    int nearest = -1;
    for (struct offer *offer = text->offers; offer; offer = offer->next) {
        int score = affinity(path, offer->path);
        if (offer->share < top - DOUBT || score < nearest || (offer->needs_name && score == 0))
            continue;
        chosen = score > nearest ? offer : NULL;
        nearest = score;
    }
    return chosen;
}

static void claim(struct offer *offer, struct pair *pair)
{
    int score = 1 + affinity(pair->lost->path, offer->path);
    if (score < offer->affinity)
        return;
    if (offer->claim)
        offer->claim->heir = NULL;
    offer->claim = score > offer->affinity ? pair : NULL;
    offer->affinity = score;
    pair->heir = offer->claim ? offer->path : NULL;
}

static void free_index(struct index *index)
{
    struct text *text = index->texts;
    struct line *line = index->lines;
    HASH_CLEAR(hh, index->texts);
    HASH_CLEAR(hh, index->lines);
    for (struct text *next; text; text = next) {
        next = text->hh.next;
        for (struct offer *offer; (offer = text->offers); free(offer))
            text->offers = offer->next;
        free(text);
    }
    for (struct line *next; line; line = next) {
        next = line->hh.next;
        free(line);
    }
}

void find_heirs(const struct merge *merge, struct pair *pairs, size_t count,
                const struct entry *candidates, content_loader *load)
{
    if (count == 0 || !candidates)
        return;
    struct index index = {0};
    for (const struct entry *entry = merge->manifest; entry; entry = entry->hh.next)
        if (entry->kind == PLAIN && !find_text(&index, entry->hash))
            index_text(&index, merge->tree, entry);
    for (size_t i = 0; i < count; i++)
        find_text(&index, pairs[i].lost->hash)->is_lost = true;
    for (const struct entry *candidate = candidates; candidate; candidate = candidate->hh.next) {
        struct content content;
        if (load(merge, candidate, &content))
            offer_file(&index, candidate->path, &content);
        content_free(&content);
    }
    for (struct pair *pair = pairs; pair < pairs + count; pair++) {
        struct offer *offer = choose(find_text(&index, pair->lost->hash), pair->lost->path);
        if (offer)
            claim(offer, pair);
    }
    free_index(&index);
}
