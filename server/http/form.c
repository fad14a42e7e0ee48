#include "server/http/form.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"

enum { MOST_BOUNDARY_BYTES = 200, MOST_HEAD_BYTES = 8192 };

enum stage { IN_PREAMBLE, IN_HEAD, IN_PART, IN_EPILOGUE };

struct form {
    struct form_listener listener;
    /* "\r\n--BOUNDARY" */
    char *delimiter;
    enum stage stage;
    struct writer part;
    char *file_name;
    /* Bytes that can't be told apart until more have come. */
    struct buffer held;
};

/* The value of `name` in a header like `form-data; name="a"; filename=b`, or NULL. */
static char *find_parameter(const char *header, const char *name) {
    for (const char *at = strchr(header, ';'); at; at = strchr(at, ';')) {
        at += strspn(at, "; \t");
        bool wanted = text_starts_with_any_case(at, name) && at[strlen(name)] == '=';
        at += strcspn(at, "=;");
        if (*at != '=')
            continue;
        bool quoted = *++at == '"';
        at += quoted;
        size_t length = strcspn(at, quoted ? "\"" : "; \t");
        if (wanted)
            return text_copy_part(at, length);
        at += length;
    }
    return NULL;
}

bool form_is_multipart(const char *content_type) {
    return text_starts_with_any_case(content_type, "multipart/form-data");
}

bool form_open(const char *content_type, struct form_listener listener, struct form **out,
               struct error *err) {
    AUTO_FREE char *boundary = find_parameter(content_type, "boundary");
    if (text_is_empty(boundary) || strlen(boundary) > MOST_BOUNDARY_BYTES)
        return error_set(err, ERROR_BAD_REQUEST,
                         "the Content-Type has no usable boundary; let your HTTP library set it");
    struct form *form = memory_alloc(sizeof *form);
    form->listener = listener;
    form->delimiter = text_format("\r\n--%s", boundary);
    /* So that the first boundary looks like the others. */
    buffer_add_text(&form->held, "\r\n");
    *out = form;
    return true;
}

static void skip(struct span *input, size_t size) {
    input->data += size;
    input->size -= size;
}

/* Passes on bytes up to the next boundary, or all that can't be the start of one. */
static bool read_bytes(struct form *form, struct span *input, struct error *err) {
    size_t length = strlen(form->delimiter);
    const char *found = text_find_bytes(input->data, input->size, form->delimiter, length);
    size_t size =
        found ? (size_t)(found - input->data) : input->size - SMALLER(input->size, length - 1);
    bool in_part = form->stage == IN_PART;
    if (in_part && !writer_write(&form->part, input->data, size, err))
        return false;
    skip(input, found ? size + length : size);
    if (!found)
        return true;
    form->stage = IN_HEAD;
    return !in_part || form->listener.end(form->listener.context, err);
}

static bool begin_part(struct form *form, const char *head, struct error *err) {
    AUTO_STRINGS struct string_list lines = {0};
    string_list_split(&lines, head, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *name = text_starts_with_any_case(lines.items[i], "Content-Disposition:")
                                   ? find_parameter(lines.items[i], "name")
                                   : NULL;
        if (name) {
            free(form->file_name);
            form->file_name = find_parameter(lines.items[i], "filename");
            form->stage = IN_PART;
            return form->listener.begin(form->listener.context, name, &form->part, err);
        }
    }
    return error_set(err, ERROR_BAD_REQUEST, "a part of the form has no name");
}

/* What follows a boundary: "--" at the form's end, else a part's headers. */
static bool read_head(struct form *form, struct span *input, struct error *err) {
    if (input->size >= 2 && memcmp(input->data, "--", 2) == 0) {
        form->stage = IN_EPILOGUE;
        return true;
    }
    size_t searched = SMALLER(input->size, (size_t)MOST_HEAD_BYTES);
    const char *end = text_find_bytes(input->data, searched, "\r\n\r\n", 4);
    if (!end)
        return searched < MOST_HEAD_BYTES ||
               error_set(err, ERROR_BAD_REQUEST,
                         "the headers of a part of the form do not end; lines must end in CRLF");
    size_t size = (size_t)(end - input->data);
    AUTO_FREE char *head = text_copy_part(input->data, size);
    skip(input, size + 4);
    return begin_part(form, head, err);
}

static bool write_form(void *context, const void *bytes, size_t size, struct error *err) {
    struct form *form = context;
    if (form->stage == IN_EPILOGUE)
        return true;
    buffer_add(&form->held, bytes, size);
    struct span input = {form->held.data, form->held.size};
    for (enum stage before = IN_EPILOGUE; form->stage != before && form->stage != IN_EPILOGUE;) {
        before = form->stage;
        if (before == IN_HEAD ? !read_head(form, &input, err) : !read_bytes(form, &input, err))
            return false;
    }
    buffer_drop_front(&form->held, form->held.size - input.size);
    return true;
}

struct writer form_writer(struct form *form) {
    return (struct writer){write_form, form};
}

const char *form_file_name(const struct form *form) {
    return form->file_name;
}

bool form_finish(const struct form *form, struct error *err) {
    return form->stage == IN_EPILOGUE ||
           error_set(err, ERROR_BAD_REQUEST,
                     "the multipart body ends before its closing boundary; send it again");
}

void form_free(struct form *form) {
    if (!form)
        return;
    free(form->delimiter);
    free(form->file_name);
    buffer_free(&form->held);
    free(form);
}
