/* Which LLVM wrote a bitcode file. */
#include "hipsim.h"

#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

static unsigned six_bits(const unsigned char *bytes, size_t index)
{
    size_t bit = 6 * index;
    return (bytes[bit / 8] | bytes[bit / 8 + 1] << 8) >> bit % 8 & 63;
}

/* Bitcode begins with the name of its producer: a length and letters, each of six bits. */
void check_bitcode(const char *name, const char *data, size_t size)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    enum { START = 16, LONGEST = 31 };
    char producer[LONGEST + 1] = "";
    if (size < START + LONGEST || memcmp(data, "BC\xc0\xde", 4) != 0)
        give_up("%s is not LLVM bitcode; was it built outside hipsim?", name);
    const unsigned char *bytes = (const unsigned char *)data + START;
    for (unsigned i = 0; i < (six_bits(bytes, 0) & LONGEST); i++)
        producer[i] = letters[six_bits(bytes, i + 1)];
    if (strncmp(producer, "LLVM", 4) == 0 && strtol(producer + 4, NULL, 10) > LLVM_VERSION_MAJOR)
        give_up("%s is bitcode of LLVM %s, and hipsim is linked with LLVM %s; build gpuport with "
                "LLVM=DIR of the newer one",
                name, producer + 4, LLVM_VERSION_STRING);
}
