/* cli/peer/review/text_editor.h: lets the user change a text in their own editor. */
#pragma once

#include "base/buffer.h"

/* The text passes through a file in `folder`. Where the editor fails, it stays as it was. */
MUST_CHECK bool text_editor_edit(const char *folder, struct buffer *text, struct error *err);
