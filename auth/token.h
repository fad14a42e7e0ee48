/* auth/token.h: bearer tokens. */
#pragma once

/* 256 random bits behind a prefix that secret scanners can learn. */
char *token_new(void);
/* What is stored in a token's place: SHA-256, in hex. */
char *token_hash(const char *token);
