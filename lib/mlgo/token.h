/* The tokens of a DotMLGO file, cut as Arm's reader cuts them. */
#ifndef GP_MLGO_TOKEN_H
#define GP_MLGO_TOKEN_H

#include "base/error.h"

enum token_kind { TOKEN_END, TOKEN_INT, TOKEN_FLOAT, TOKEN_TEXT };

/* A bracket is a TOKEN_TEXT of one byte, which no other text can be. */
struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
    uint32_t integer, line;
};

/* `token` is the first one that has not been taken. */
struct tokens {
    struct token token;
    const char *rest, *end;
    uint32_t line;
};

void mlgo_tokens_start(struct tokens *tokens, const char *text, size_t size);
void mlgo_tokens_advance(struct tokens *tokens);

/* The binary32 value nearest to a TOKEN_FLOAT, saturating. */
enum gp_status mlgo_token_real(const struct token *token, float *value, struct gp_error *err);

/* "expected WHAT, found ...", with a hint where the mistake is a common one. */
void mlgo_token_refuse(const struct token *token, const char *what, struct gp_error *err);

#endif
