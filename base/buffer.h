/* base/buffer.h: bytes that grow. A zeroed buffer is empty; a NUL always follows the data. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

#define AUTO_BUFFER AUTO(buffer_free)

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(PRINTF_DIALECT, 2, 0)));

/* Room for `size` more bytes. Fill some, then call buffer_resize. */
char *buffer_reserve(struct buffer *buffer, size_t size);
/* `size` lies within what was added or reserved. */
void buffer_resize(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);

/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
/* Hands over the data, never NULL, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
