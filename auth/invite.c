/* An invite is "guestroom1-" and these bytes in base32, whose letters and digits no chat program
 * takes for markup:
 *
 *   size of it all (2, big-endian) | the pin's hash (32) | host:port, a space, token | sum (4)
 *
 * The sum is the start of the SHA-256 of what comes before it. The size tells where the invite
 * ends, so words around it do no harm.
 *
 * More addresses follow as "-also1-" and a second block, which release 0.1 takes for such words:
 *
 *   size of it all (2) | host:port of each, parted by spaces | sum (4) */
#include "auth/invite.h"

#include "auth/crypto.h"
#include "auth/host_url.h"
#include "auth/identity.h"
#include "base/encoding.h"
#include "base/memory.h"
#include "base/text.h"

#define NAME "guestroom"
#define MORE "also1"
#define SCHEME "https://"

enum { SIZE_BYTES = 2, SUM_BYTES = 4, MOST_BYTES = 4096 };

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";

static void base32_encode(const struct buffer *bytes, struct buffer *out) {
    unsigned bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < bytes->size; i++) {
        bits = (bits & 0xFF) << 8 | (unsigned char)bytes->data[i];
        for (count += 8; count >= 5; count -= 5)
            buffer_add_byte(out, alphabet[bits >> (count - 5) & 31]);
    }
    if (count > 0)
        buffer_add_byte(out, alphabet[bits << (5 - count) & 31]);
}

/* A digit outside the alphabet is read as some other, which the sum then finds. */
static void base32_decode(const char *text, struct buffer *out) {
    unsigned bits = 0;
    for (unsigned count = 0; *text && out->size < MOST_BYTES; text++) {
        const char *letter = strchr(alphabet, *text);
        bits = (bits & 0xFF) << 5 | (letter ? (unsigned)(letter - alphabet) : 0);
        count += 5;
        if (count >= 8) {
            count -= 8;
            buffer_add_byte(out, (char)(bits >> count));
        }
    }
}

static void add_block(const struct buffer *content, struct buffer *text) {
    AUTO_BUFFER struct buffer bytes = {0};
    size_t size = SIZE_BYTES + content->size + SUM_BYTES;
    buffer_add(&bytes, (uint8_t[]){(uint8_t)(size >> 8), (uint8_t)size}, SIZE_BYTES);
    buffer_add(&bytes, content->data, content->size);
    uint8_t sum[CRYPTO_HASH_BYTES];
    crypto_sha256(bytes.data, bytes.size, sum);
    buffer_add(&bytes, sum, SUM_BYTES);
    base32_encode(&bytes, text);
}

char *invite_encode(const struct invite *invite) {
    AUTO_BUFFER struct buffer fields = {0};
    if (!base64_decode(invite->pin + strlen(PIN_PREFIX), &fields) ||
        fields.size != CRYPTO_HASH_BYTES)
        abort();
    buffer_format(&fields, "%s %s", invite->url + strlen(SCHEME), invite->token);
    struct buffer text = {0};
    buffer_add_text(&text, NAME "1-");
    add_block(&fields, &text);

    AUTO_BUFFER struct buffer more = {0};
    for (size_t i = 0; i < invite->other_urls.count; i++)
        buffer_format(&more, "%s%s", i > 0 ? " " : "",
                      invite->other_urls.items[i] + strlen(SCHEME));
    if (more.size > 0) {
        buffer_add_text(&text, "-" MORE "-");
        add_block(&more, &text);
    }
    return buffer_take(&text);
}

static bool is_made_of(const char *text, const char *marks) {
    AUTO_FREE char *lower = text_lower(text_copy(text));
    for (const char *c = lower; *c; c++)
        if (!strchr(alphabet, *c) && !strchr("0189", *c) && !strchr(marks, *c))
            return false;
    return *text != '\0';
}

static bool is_address(const char *text) {
    return is_made_of(text, ".-_:[]");
}

static bool damaged(struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST,
                     "the invite is damaged or incomplete; copy all of it again, or ask for a new "
                     "one");
}

/* Moves *letters past the block. */
static bool read_block(const char **letters, struct buffer *content, struct error *err) {
    AUTO_BUFFER struct buffer bytes = {0};
    base32_decode(*letters, &bytes);
    const unsigned char *head = (const unsigned char *)buffer_text(&bytes);
    size_t size = bytes.size < SIZE_BYTES ? MOST_BYTES : (size_t)head[0] << 8 | head[1];
    if (size <= SIZE_BYTES + SUM_BYTES || size > MOST_BYTES)
        return damaged(err);
    if (size > bytes.size)
        return error_set(err, ERROR_BAD_REQUEST,
                         "the invite is cut short; copy all of it, in quotes if it spans lines");
    uint8_t sum[CRYPTO_HASH_BYTES];
    crypto_sha256(head, size - SUM_BYTES, sum);
    if (memcmp(sum, head + size - SUM_BYTES, SUM_BYTES) != 0)
        return damaged(err);
    buffer_add(content, head + SIZE_BYTES, size - SIZE_BYTES - SUM_BYTES);
    *letters += (size * 8 + 4) / 5;
    return true;
}

static bool read_fields(const struct buffer *fields, struct invite *out, struct error *err) {
    if (fields->size <= CRYPTO_HASH_BYTES)
        return damaged(err);
    char *address = fields->data + CRYPTO_HASH_BYTES;
    char *token = strchr(address, ' ');
    if (!token)
        return damaged(err);
    *token++ = '\0';
    if (!is_address(address) || !is_made_of(token, "-_"))
        return damaged(err);
    AUTO_FREE char *hash = base64_encode(fields->data, CRYPTO_HASH_BYTES);
    out->url = text_format(SCHEME "%s", address);
    out->pin = text_format(PIN_PREFIX "%s", hash);
    out->token = text_copy(token);
    return true;
}

static bool read_other_urls(const char *letters, struct string_list *out, struct error *err) {
    AUTO_BUFFER struct buffer more = {0};
    AUTO_STRINGS struct string_list addresses = {0};
    if (!read_block(&letters, &more, err))
        return false;
    string_list_split(&addresses, buffer_text(&more), " ");
    for (size_t i = 0; i < SMALLER(addresses.count, HOST_URLS_MOST - 1); i++) {
        if (!is_address(addresses.items[i]))
            return damaged(err);
        string_list_format(out, SCHEME "%s", addresses.items[i]);
    }
    return true;
}

static bool read_invite(const char *letters, struct invite *out, struct error *err) {
    AUTO_BUFFER struct buffer fields = {0};
    AUTO_INVITE struct invite invite = {0};
    if (!read_block(&letters, &fields, err) || !read_fields(&fields, &invite, err) ||
        (text_starts_with(letters, MORE) &&
         !read_other_urls(letters + strlen(MORE), &invite.other_urls, err)))
        return false;
    *out = invite;
    invite = (struct invite){0};
    return true;
}

/* Drops line breaks, quote marks, invisible characters and all else that wrapping adds. */
static char *letters_and_digits(const char *text) {
    char *kept = text_lower(text_copy(text));
    size_t length = 0;
    for (const char *c = kept; *c; c++)
        if ((*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9'))
            kept[length++] = *c;
    kept[length] = '\0';
    return kept;
}

bool invite_decode(const char *text, struct invite *out, struct error *err) {
    AUTO_FREE char *letters = letters_and_digits(text);
    error_format(err, ERROR_BAD_REQUEST,
                 "that is not an invite, which starts with \"" NAME
                 "1-\"; the host makes one with `guestroom invite NAME`");
    for (const char *at = letters; (at = strstr(at, NAME));) {
        at += strlen(NAME);
        if (*at == '1' && read_invite(at + 1, out, err)) {
            *err = (struct error){0};
            return true;
        }
        if (*at >= '2' && *at <= '9')
            error_format(err, ERROR_NEWER_FORMAT,
                         "the invite comes from a newer guestroom; upgrade this one");
    }
    return false;
}

void invite_free(struct invite *invite) {
    free(invite->url);
    free(invite->pin);
    memory_free(invite->token);
    string_list_free(&invite->other_urls);
    *invite = (struct invite){0};
}
