/* Recognising a GPU by the name that its vendor's driver, or Mesa, gives it. */
#include "problem/device.h"

#include "base/number.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* The first that matches counts. Mesa names AMD's chips so; from gfx1150 on it uses AMD's names. */
static const struct {
    const char *pattern, *architecture;
} names[] = {
    {"*(*polaris*", "gfx803"},
    {"*(*vega10*", "gfx900"},
    {"*(*raven*", "gfx902"},
    {"*(*vega12*", "gfx904"},
    {"*(*vega20*", "gfx906"},
    {"*(*renoir*", "gfx90c"},
    {"*(*mi100*", "gfx908"},
    {"*(*mi200*", "gfx90a"},
    {"*(*navi10*", "gfx1010"},
    {"*(*navi12*", "gfx1011"},
    {"*(*navi14*", "gfx1012"},
    {"*(*navi21*", "gfx1030"},
    {"*(*navi22*", "gfx1031"},
    {"*(*navi23*", "gfx1032"},
    {"*(*vangogh*", "gfx1033"},
    {"*(*navi24*", "gfx1034"},
    {"*(*rembrandt*", "gfx1035"},
    {"*(*raphael*", "gfx1036"},
    {"*(*navi31*", "gfx1100"},
    {"*(*navi32*", "gfx1101"},
    {"*(*navi33*", "gfx1102"},
    {"*(*phoenix*", "gfx1103"},
    {"*Intel*Arc*[ ]A[1-7][0-9]*", "dg2"},
    {"*Intel*GPU Flex*", "dg2"},
    {"*Intel*(DG2)*", "dg2"},
    {"*Intel*GPU Max*", "pvc"},
    {"*Intel*Arc*[ ]B[5-7][0-9]*", "bmg"},
    {"*Intel*Arc*1[34]0V*", "bmg"},
    {"*Intel*(BMG*", "bmg"},
    {"*Intel*(LNL*", "bmg"},
    {"*Intel*Graphics*", "xe"},
};

/* These hold the architecture as the word that follows. */
static const struct {
    const char *before, *prefix;
} marks[] = {{"gfx", "gfx"},
             {"Mali-", ""},
             {"Immortalis-", ""},
             {"Adreno(TM) ", "adreno-"},
             {"Adreno (TM) ", "adreno-"},
             {"Adreno ", "adreno-"},
             {"Adreno", "adreno"}};

void gp_device_architecture_of_name(const char *name, char *architecture, size_t size)
{
    for (size_t i = 0; i < GP_COUNT(names); i++)
        if (fnmatch(names[i].pattern, name, FNM_CASEFOLD) == 0) {
            gp_text_print(architecture, size, "%s", names[i].architecture);
            return;
        }
    if (fnmatch("FD[0-9][0-9][0-9]*", name, 0) == 0)
        gp_text_print(architecture, size, "adreno-%.3s", name + 2);
    for (size_t i = 0; i < GP_COUNT(marks); i++) {
        /* "gfx90a:sramecc+:xnack-" is gfx90a, and "Mali-G710 r0p0" is g710. */
        const char *word = strstr(name, marks[i].before);
        if (!word)
            continue;
        word += strlen(marks[i].before);
        gp_text_print(architecture, size, "%s%.*s", marks[i].prefix, (int)strcspn(word, " :-(),"),
                      word);
        for (char *at = architecture; *at; at++)
            *at = (char)(*at | 0x20);
        /* Arm names the older GPUs by series: a Mali-T860 is t800. */
        if (architecture[0] == 't' && strlen(architecture) == 4)
            architecture[2] = architecture[3] = '0';
        return;
    }
}

/*
 * How many of the driver's compute units share a local memory. Intel's driver counts execution
 * units, and Mesa the halves of AMD's work-group processors.
 */
static int units_per_core(const struct gp_device *device)
{
    static const struct {
        const char *name, *architecture;
        int units;
    } rows[] = {{"*radeonsi*", "gfx1???", 2},
                {"Mesa*", "*", 1},
                {"*", "dg2", 16},
                {"*", "pvc", 8},
                {"*", "bmg", 8},
                {"*", "xe", 16},
                {"*", "*", 1}};
    size_t i = 0;
    while (fnmatch(rows[i].name, device->name, 0) ||
           fnmatch(rows[i].architecture, device->architecture, 0))
        i++;
    return rows[i].units;
}

void gp_device_recognise(struct gp_device *device)
{
    /* After the chip come the versions of Mesa's compiler and of Linux, which updates change. */
    char *chip = strstr(device->name, "(radeonsi, ");
    char *versions = chip ? strchr(strchr(chip, ' '), ',') : NULL;
    if (versions)
        memcpy(versions, ")", 2);
    if (!*device->architecture)
        gp_device_architecture_of_name(device->name, device->architecture,
                                       sizeof device->architecture);
    device->compute_units = gp_ceil_div(device->compute_units, units_per_core(device));
}
