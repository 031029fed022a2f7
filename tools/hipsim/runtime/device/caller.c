/* The line of the host's code that called into this library, by binutils' addr2line. */
#include "base/text.h"
#include "device.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAMES = 16 };

/* Reads "FILE:LINE" for each level of inlining, innermost first. */
static bool read_site(FILE *places, struct site *site)
{
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, places) > 0) {
        char *colon = strrchr(line, ':');
        if (colon && !is_library_header(line) && (site->line = strtol(colon + 1, NULL, 10)) > 0) {
            *colon = '\0';
            site->file = line;
            return true;
        }
    }
    free(line);
    return false;
}

static bool look_up(const struct link_map *object, uintptr_t address, struct site *site)
{
    char program[64], offset[32];
    int ends[2];
    gp_text_print(program, sizeof program, "/proc/%d/exe", getpid());
    gp_text_print(offset, sizeof offset, "%" PRIxPTR, address - object->l_addr);
    char *words[] = {"addr2line", "-ie", *object->l_name ? object->l_name : program, offset, NULL};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    bool has_started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *places = need(fdopen(ends[0], "r"));
    bool is_found = read_site(places, site);
    fclose(places);
    if (has_started)
        waitpid(child, NULL, 0);
    return is_found;
}

bool find_caller(struct site *site)
{
    void *frames[FRAMES];
    struct link_map *own, *object, *first = NULL;
    Dl_info info;
    int count = backtrace(frames, FRAMES), tried = 0;
    dladdr1(&settings, &info, (void **)&own, RTLD_DL_LINKMAP);
    /* A header's wrapper that was not inlined has a frame of its own. */
    for (int i = 0; i < count && tried < 3; i++) {
        if (!dladdr1(frames[i], &info, (void **)&object, RTLD_DL_LINKMAP) || object == own)
            continue;
        first = first ? first : object;
        if (object == first && look_up(object, (uintptr_t)frames[i] - 1, site))
            return true;
        tried++;
    }
    return false;
}
