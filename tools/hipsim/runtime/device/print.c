/* printf and assert. A message comes in pieces: the format, then 64-bit words and strings. */
#include "block.h"

#include <stdio.h>
#include <stdlib.h>

struct message {
    FILE *destination, *out;
    char *text, *format, *rest;
    size_t size;
    char conversion[64]; /* the one that waits for its argument, without its length */
    bool is_long;
    int shortness;
};

/* Prints the format up to the next conversion, and takes that apart. */
static void advance(struct message *message)
{
    char *at = message->rest;
    while (*at && (*at != '%' || at[1] == '%')) {
        fputc(*at, message->out);
        at += *at == '%' ? 2 : 1;
    }
    size_t length = *at ? 1 + strspn(at + 1, "#0- +'.*123456789") : 0;
    size_t modifiers = strspn(at + length, "hlLqjzt");
    char *letter = at + length + modifiers;
    message->is_long = modifiers && at[length] != 'h';
    message->shortness = message->is_long ? 0 : modifiers;
    snprintf(message->conversion, sizeof message->conversion / 2, "%.*s", (int)length, at);
    strncat(message->conversion, letter, 1);
    message->rest = letter + (*letter != '\0');
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_integer(struct message *message, char *letter, uint64_t word)
{
    int unused = message->is_long ? 0 : message->shortness ? 40 + 8 * message->shortness : 32;
    unused = unused < 56 ? unused : 56;
    word <<= unused;
    word = *letter == 'd' || *letter == 'i' ? (uint64_t)((int64_t)word >> unused) : word >> unused;
    memmove(letter + 1, letter, 2);
    *letter = 'l';
    fprintf(message->out, message->conversion, word);
}

static void print_argument(struct message *message, uint64_t word)
{
    char *conversion = message->conversion, *star = strchr(conversion, '*');
    double real;
    memcpy(&real, &word, sizeof real);
    if (star) {
        char tail[sizeof message->conversion / 2];
        snprintf(tail, sizeof tail, "%s", star + 1);
        snprintf(star, conversion + sizeof message->conversion - 1 - star, "%d%s", (int)word, tail);
        return;
    }
    if (!*conversion)
        return;
    char *letter = conversion + strlen(conversion) - 1;
    if (strchr("diouxX", *letter))
        print_integer(message, letter, word);
    else if (strchr("aAeEfFgG", *letter))
        fprintf(message->out, conversion, real);
    else if (*letter == 'c' || *letter == 'p')
        fprintf(message->out, conversion, word);
    else if (*letter == 's')
        fprintf(message->out, conversion, word ? (char *)word : "(null)");
    advance(message);
}

/* The last piece gives printf's result; the others, the message again. */
static uint64_t proceed(struct message *message, uint32_t is_last)
{
    if (!is_last)
        return (uintptr_t)message;
    fclose(message->out);
    size_t size = fwrite(message->text, 1, message->size, message->destination);
    free(message->text);
    free(message->format);
    free(message);
    return size;
}

static struct message *begin(FILE *destination)
{
    struct message *message = need(calloc(1, sizeof *message));
    message->destination = destination;
    message->out = need(open_memstream(&message->text, &message->size));
    return message;
}

EXPORT struct message *hipsim_printf_begin(void)
{
    return begin(stdout);
}

EXPORT struct message *hipsim_fprintf_stderr_begin(void)
{
    return begin(stderr);
}

EXPORT uint64_t hipsim_printf_append_string_n(struct message *message, const char *string,
                                              uint64_t length, uint32_t is_last)
{
    (void)length;
    if (message->format) {
        print_argument(message, (uintptr_t)string);
    } else {
        message->rest = message->format = need(strdup(string ? string : ""));
        advance(message);
    }
    return proceed(message, is_last);
}

EXPORT uint64_t hipsim_printf_append_args(struct message *message, uint32_t count, uint64_t a,
                                          uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                          uint64_t f, uint64_t g, uint32_t is_last)
{
    const uint64_t words[] = {a, b, c, d, e, f, g};
    for (uint32_t i = 0; i < count && i < COUNT(words); i++)
        print_argument(message, words[i]);
    return proceed(message, is_last);
}

EXPORT void hipsim_assert_fail(const char *assertion, const char *file, uint32_t line)
{
    struct site site = {file, line};
    fatal_finding("assert", &site, "`%s' failed", assertion);
}
