/* What the reports share. */
#pragma once

#include "base/json.h"

/* Text that stays text in HTML and XML, inside an element or an attribute. Line breaks and tabs are
 * kept; other control characters, which XML cannot hold at all, become visible escapes. */
void sbx_buf_add_markup_text(struct sbx_buf *out, const char *text, size_t size);
/* `before` and `after` are markup, and `text` is not. Adds nothing for an empty text. */
void sbx_buf_add_element(struct sbx_buf *out, const char *before, const char *text,
                         const char *after);
/* With a space before it. */
void sbx_buf_add_attribute(struct sbx_buf *out, const char *name, const char *value);

/* CI systems attach the file that this names in JUnit, so a guest must not be able to write it. */
#define SBX_ATTACHMENT_MARK "[[ATTACHMENT|"
/* Those from offset `start` on. */
void sbx_spoil_attachment_marks(struct sbx_buf *xml, size_t start);

/* `path` as a link from a report in `folder`: relative and percent-encoded. */
void sbx_buf_add_link_target(struct sbx_buf *out, const char *folder, const char *path);
/* The part after `folder`; all of a path that lies elsewhere. */
const char *sbx_path_below(const char *folder, const char *path);
