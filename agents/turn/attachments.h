/* agents/turn/attachments.h: files that come with a prompt. They wait for their run in one scratch
 * file, and are then put in the agent's home, where no search for changes looks. */
#pragma once

#include "base/json.h"
#include "policy/attachment_rules.h"

struct attachment {
    /* Unique, and safe in a path, a prompt and a list with commas. */
    char *name;
    /* As attachment_image_format gives it. */
    const char *image_format;
    uint64_t offset;
    size_t size;
};

/* Zeroed, there are none. */
struct attachments {
    struct attachment *items;
    size_t count;
    uint64_t bytes;
    /* Open once there are `items`. */
    int spool;
    /* The receiver's account of the spool's room, if it keeps one. It is released with the spool.
     */
    void *account;
    void (*release)(void *account);
};

/* Each file is begun, written in pieces, and ended. `name` is the sender's, and may be NULL. */
MUST_CHECK bool attachments_begin(struct attachments *all, const char *name,
                                  const char *scratch_folder, struct error *err);
MUST_CHECK bool attachments_write(struct attachments *all, const void *bytes, size_t size,
                                  int64_t upload_bytes, struct error *err);
MUST_CHECK bool attachments_end(struct attachments *all, struct error *err);
void attachments_free(struct attachments *all);

/* The name of one that is an image, or NULL. */
const char *attachments_any_image(const struct attachments *all);

#define ATTACHMENTS_FOLDER "attachments"

/* `home` is the folder on the host. */
MUST_CHECK bool attachments_place(const struct attachments *all, const char *home,
                                  struct error *err);

/* In these, `folder` is where the agent sees them. */

/* The prompt with a list of them after it. `images` is as a descriptor has it. */
char *attachments_add_to_prompt(const struct attachments *all, const char *folder,
                                const char *images, const char *prompt);
/* With commas between. */
char *attachments_image_paths(const struct attachments *all, const char *folder);
/* A JSON list: `image_block` filled in for each image, unless it is NULL, and then a text block
 * with the prompt. */
MUST_CHECK bool attachments_content_blocks(const struct attachments *all, const char *folder,
                                           json_t *image_block, const char *prompt, json_t **out,
                                           struct error *err);
