#include "cli/cli.h"

#include "base/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 62, OPTION_HELP = 0x10000, OPTION_VERSION };

static const char *tool_name = "gpuport";

void cli_start(const char *tool)
{
    tool_name = tool;
    gp_log_start(tool, GP_LOG_WARNING);
    /* Past a file size limit, let the write fail so that it is cleaned up and reported. */
    signal(SIGXFSZ, SIG_IGN);
}

int cli_finish(int status)
{
    if (ferror(stdout) || fclose(stdout) != 0)
        cli_die("cannot write to standard output: %m");
    return status;
}

GP_PRINTF(1, 0) static void say(const char *format, va_list args)
{
    char text[4096];
    gp_text_vprint(text, sizeof text, format, args);
    fprintf(stderr, "%s: %s\n", tool_name, text);
}

void cli_remark(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

void cli_die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    exit(CLI_TROUBLE);
}

void *cli_need(void *pointer)
{
    if (!pointer)
        cli_die("out of memory");
    return pointer;
}

int cli_option(int argc, char **argv, const struct option *options, const char *usage)
{
    struct option all[MOST_OPTIONS + 3] = {{"help", no_argument, NULL, OPTION_HELP},
                                           {"version", no_argument, NULL, OPTION_VERSION}};
    char letters[2 * MOST_OPTIONS + 2] = ":", *end = letters + 1;
    for (int i = 0; i < MOST_OPTIONS && options[i].name; i++) {
        all[i + 2] = options[i];
        if (options[i].val < 128 && isalpha(options[i].val)) {
            *end++ = (char)options[i].val;
            if (options[i].has_arg == required_argument)
                *end++ = ':';
        }
    }
    opterr = 0;
    int option = getopt_long(argc, argv, letters, all, NULL);
    if (option == OPTION_HELP || option == OPTION_VERSION) {
        if (option == OPTION_HELP)
            fputs(usage, stdout);
        else
            printf("%s (gpuport) %s\n", tool_name, gp_version());
        exit(cli_finish(CLI_DONE));
    }
    if (option == ':')
        cli_die("option %s needs a value; see %s --help", argv[optind - 1], tool_name);
    if (option == '?' && optopt > ' ' && optopt < 128 && strncmp(argv[optind - 1], "--", 2) != 0)
        cli_die("unknown option -%c; see %s --help", optopt, tool_name);
    if (option == '?')
        cli_die("unknown option %s; see %s --help", argv[optind - 1], tool_name);
    return option;
}

int64_t cli_integer(const char *option, const char *text, int64_t least, int64_t most)
{
    struct gp_error err;
    int64_t value;
    cli_check(gp_text_integer(option, text, least, most, &value, &err), &err);
    return value;
}

double cli_real(const char *option, const char *text, double least, double most)
{
    struct gp_error err;
    double value;
    cli_check(gp_text_real(option, text, &value, &err), &err);
    if (value < least || value > most)
        cli_die("%s %s is not between %g and %g", option, text, least, most);
    return value;
}

void cli_write(const struct gp_row *header, const struct gp_row *row)
{
    struct gp_error err;
    cli_check(gp_table_write(stdout, header, row, &err), &err);
}
