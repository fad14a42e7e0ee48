#include "agents/turn/attachments.h"

#include "agents/descriptor/template.h"
#include "agents/turn/inside.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>

enum { LONGEST_NAME = 100 };

/* A space or a quote would end the path where a CLI reads it from the prompt. The end of a long
 * name is what is kept, since that holds its extension. */
static char *plain_name(const char *given) {
    AUTO_BUFFER struct buffer name = {0};
    for (const char *c = given ? given : ""; *c; c++) {
        if (*c == '/' || *c == '\\')
            buffer_resize(&name, 0);
        else if ((unsigned char)*c < 0x80 && (isalnum((unsigned char)*c) || strchr(".-", *c)))
            buffer_add_byte(&name, *c);
        else if (!text_ends_with(buffer_text(&name), "_"))
            buffer_add_byte(&name, '_');
    }
    const char *start = buffer_text(&name) + name.size - SMALLER(name.size, (size_t)LONGEST_NAME);
    start += strspn(start, ".-");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == '.')
        length--;
    return length > 0 ? text_copy_part(start, length) : text_copy("attachment");
}

bool attachments_begin(struct attachments *all, const char *name, const char *scratch_folder,
                       struct error *err) {
    if (!attachments_check_size(name, all->count + 1, 0, 0, err))
        return false;
    if (!all->items && !folder_make(scratch_folder, err))
        return false;
    if (!all->items && (all->spool = os_open_scratch(scratch_folder)) < 0)
        return error_system(err, "cannot store the attachments");
    all->items = memory_resize(all->items, all->count + 1, sizeof *all->items);
    all->items[all->count++] = (struct attachment){plain_name(name), .offset = all->bytes};
    return true;
}

bool attachments_write(struct attachments *all, const void *bytes, size_t size,
                       int64_t upload_bytes, struct error *err) {
    struct attachment *last = &all->items[all->count - 1];
    last->size += size;
    all->bytes += size;
    return attachments_check_size(last->name, all->count, all->bytes, upload_bytes, err) &&
           (os_write_at(all->spool, bytes, size, all->bytes - size) ||
            error_system(err, "cannot store the attachments"));
}

static bool load(const struct attachments *all, const struct attachment *one, size_t most,
                 struct buffer *out, struct error *err) {
    size_t wanted = SMALLER(one->size, most);
    size_t got = 0;
    if (!os_read_at(all->spool, buffer_reserve(out, wanted), wanted, one->offset, &got))
        return error_system(err, "cannot read the attachment %s", one->name);
    buffer_resize(out, got);
    return true;
}

static bool is_taken(const struct attachments *all, const char *name) {
    for (size_t i = 0; i + 1 < all->count; i++)
        if (text_equal_any_case(all->items[i].name, name))
            return true;
    return false;
}

bool attachments_end(struct attachments *all, struct error *err) {
    struct attachment *last = &all->items[all->count - 1];
    AUTO_BUFFER struct buffer start = {0};
    if (!load(all, last, IMAGE_SIGNATURE_BYTES, &start, err))
        return false;
    const char *format = last->image_format = attachment_image_format(start.data, start.size);

    /* CLIs tell an image by its extension. */
    const char *dot = strrchr(last->name, '.');
    bool fits = !format || (dot && text_equal_any_case(dot + 1, format)) ||
                (text_equal(format, "jpeg") && text_equal_any_case(dot, ".jpg"));
    AUTO_FREE char *name = fits ? text_copy(last->name) : text_format("%s.%s", last->name, format);
    text_replace(&last->name, name);
    for (int number = 2; is_taken(all, last->name); number++) {
        free(last->name);
        last->name = text_format("%d-%s", number, name);
    }
    return true;
}

void attachments_free(struct attachments *all) {
    if (all->items)
        close(all->spool);
    if (all->account)
        all->release(all->account);
    for (size_t i = 0; all->items && i < all->count; i++)
        free(all->items[i].name);
    free(all->items);
    *all = (struct attachments){0};
}

const char *attachments_any_image(const struct attachments *all) {
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].image_format)
            return all->items[i].name;
    return NULL;
}

bool attachments_place(const struct attachments *all, const char *home, struct error *err) {
    for (size_t i = 0; i < all->count; i++) {
        AUTO_BUFFER struct buffer bytes = {0};
        AUTO_FREE char *path = path_join(ATTACHMENTS_FOLDER, all->items[i].name);
        if (!load(all, &all->items[i], SIZE_MAX, &bytes, err) ||
            !inside_write(home, path, buffer_text(&bytes), bytes.size, err))
            return false;
    }
    return true;
}

char *attachments_add_to_prompt(const struct attachments *all, const char *folder,
                                const char *images, const char *prompt) {
    struct buffer text = {0};
    buffer_add_text(&text, prompt);
    if (all->count > 0)
        buffer_add_text(&text, "\n\nThe user has attached these files, which are no part of the "
                               "project:\n");
    for (size_t i = 0; i < all->count; i++) {
        const char *way = all->items[i].image_format ? images : NULL;
        AUTO_FREE char *path = path_join(folder, all->items[i].name);
        if (text_equal(way, "mention"))
            buffer_format(&text, strchr(path, ' ') ? "- @\"%s\"\n" : "- @%s\n", path);
        else
            buffer_format(&text, "- %s%s\n", path,
                          text_equal(way, "tool") ? " (an image; read this file to see it)" : "");
    }
    return buffer_take(&text);
}

char *attachments_image_paths(const struct attachments *all, const char *folder) {
    AUTO_STRINGS struct string_list paths = {0};
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].image_format)
            string_list_adopt(&paths, path_join(folder, all->items[i].name));
    return string_list_join(&paths, ",");
}

bool attachments_content_blocks(const struct attachments *all, const char *folder,
                                json_t *image_block, const char *prompt, json_t **out,
                                struct error *err) {
    AUTO_JSON json_t *blocks = json_array();
    for (size_t i = 0; i < all->count; i++) {
        const struct attachment *one = &all->items[i];
        AUTO_BUFFER struct buffer bytes = {0};
        if (!one->image_format || !image_block)
            continue;
        if (!load(all, one, SIZE_MAX, &bytes, err))
            return false;
        AUTO_FREE char *data = base64_encode(bytes.data, bytes.size);
        AUTO_FREE char *type = text_format("image/%s", one->image_format);
        AUTO_FREE char *path = path_join(folder, one->name);
        const struct template_values values = {{[PLACEHOLDER_IMAGE_TYPE] = type,
                                                [PLACEHOLDER_IMAGE_DATA] = data,
                                                [PLACEHOLDER_IMAGE_PATH] = path}};
        json_array_append_new(blocks, template_fill_json(image_block, &values));
    }
    json_array_append_new(blocks, json_pack("{ss so}", "type", "text", "text", json_text(prompt)));
    *out = STEAL(blocks);
    return true;
}
