/* Whole commands of nvcc in a Makefile, where hipcc would read the same words another way. */
#include "build.h"

#define OBJECTS "%%.o %%.obj %%.a %%.so"

struct invocation {
    struct file *file;
    const struct scope *scope;
    struct span arguments, output;
    unsigned first_input, all_inputs; /* the facts of $< and $^ */
    unsigned facts;
};

static unsigned argument_facts(const struct invocation *call, struct span word)
{
    if (span_is(word, "$<"))
        return call->first_input;
    if (span_among(word, "$^ $+ $?"))
        return call->all_inputs;
    return word_facts(call->scope->variables, word);
}

static bool takes_file(struct span flag)
{
    return span_among(flag, "-o --output-file -include --pre-include -MF -MT -MQ -Xlinker");
}

static void read_arguments(struct invocation *call)
{
    for (struct span word = {0}, flag = {0}; next_word(call->arguments, &word); flag = word) {
        if (span_among(flag, "-o --output-file"))
            call->output = word;
        else if (!takes_file(flag))
            call->facts |= argument_facts(call, word);
        call->arguments.end = next_word(call->arguments, &(struct span){word.start, word.end})
                                  ? call->arguments.end
                                  : word.end;
    }
}

/* hipcc takes every input after a source for a source too. */
static void mark_languages(const struct invocation *call)
{
    enum { BEFORE_SOURCES, IN_SOURCES, IN_OBJECTS } state = BEFORE_SOURCES;
    if (span_holds(call->arguments, "-x none"))
        return;
    for (struct span word = {0}, flag = {0}; next_word(call->arguments, &word); flag = word) {
        unsigned facts = takes_file(flag) ? 0 : argument_facts(call, word);
        struct span before = {word.start, word.start};
        int length = span_length(word);
        if (facts & HAS_SOURCE && state == IN_OBJECTS)
            replace(call->file, before, "-x hip ");
        if (facts & HAS_SOURCE)
            state = IN_SOURCES;
        if (!(facts & HAS_OBJECT) || state != IN_SOURCES)
            continue;
        if (facts & HAS_SOURCE)
            replace(call->file, word,
                    "$(filter-out " OBJECTS ",%.*s) -x none $(filter " OBJECTS ",%.*s)", length,
                    word.start, length, word.start);
        else
            replace(call->file, before, "-x none ");
        state = IN_OBJECTS;
    }
}

static void append(const struct invocation *call, const char *text)
{
    if (!span_holds(call->arguments, text))
        replace(call->file, (struct span){call->arguments.end, call->arguments.end}, " %s", text);
}

static void port_invocation(struct invocation *call)
{
    read_arguments(call);
    unsigned facts = call->facts;
    if (facts & HAS_SOURCE && facts & HAS_OBJECT)
        mark_languages(call);
    if (call->file->project->macro && facts & (HAS_SOURCE | HAS_NO_LINK)) {
        char *flag = cli_format("-D%s", call->file->project->macro);
        append(call, flag);
        free(flag);
    }
    /* nvcc keeps C++'s standard from a C file. clang refuses it, but reads only the last. */
    if (facts & HAS_C_SOURCE && facts & HAS_CXX_STANDARD && !(facts & (HAS_SOURCE | HAS_LANGUAGE)))
        append(call, "-std=gnu17");
    /* nvcc's -O is for the host. */
    if (facts & HAS_LOW_LEVEL && !(facts & HAS_DEBUG) && facts & (HAS_SOURCE | HAS_NO_LINK))
        append(call, "-Xarch_device -O3");
    /* nvcc links device code whenever it meets any that -dlink has not linked. */
    bool links_device_code =
        facts & (HAS_RDC | HAS_DLINK) || (call->scope->facts & (HAS_RDC | HAS_DLINK)) == HAS_RDC;
    if (links_device_code && (facts & HAS_DLINK || !(facts & HAS_NO_LINK)))
        append(call, "$(RDC_LINK_FLAGS)");
    if (facts & HAS_DLINK && span_length(call->output)) {
        char *rest = cli_format("&& $(call keep_device_code,%.*s)", span_length(call->output),
                                call->output.start);
        append(call, rest);
        free(rest);
    } else if (facts & HAS_DLINK) {
        warn(call->file, call->arguments, "build", "is a device link with no -o",
             "name its output, and port again");
    }
}

void port_recipe(struct file *file, const struct scope *scope, const struct line *line)
{
    for (struct span command = {0}, compiler; next_shell_command(line->code, &command);) {
        if (!find_nvcc(scope->variables, command, &compiler))
            continue;
        struct invocation call = {file, scope, {compiler.end, command.end}, .facts = 0};
        call.facts = word_facts(scope->variables, compiler);
        struct span inputs = line->rule.start ? prerequisites(line->rule) : line->rule;
        for (struct span word = {0}; inputs.start && next_word(inputs, &word);) {
            unsigned facts =
                word_facts(scope->variables, word) & (HAS_SOURCE | HAS_C_SOURCE | HAS_OBJECT);
            call.first_input = call.first_input ? call.first_input : facts | FOR_NVCC;
            call.all_inputs |= facts;
        }
        port_invocation(&call);
    }
}
