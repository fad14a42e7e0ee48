/* transfer/workspace/moves.h: keeps the peer from losing bytes that a run moved to a place that is
 * omitted. A move is told by content, since editors replace a file and inodes are used again. */
#pragma once

#include "transfer/workspace/scan.h"

/* Returns an ignored file that such bytes went to, or else holds back the deletion or the change
 * that would drop them. True if that changed which findings are returned, which may put other bytes
 * at risk: call it again then. With `may_return` false it only holds back. */
bool moves_protect(const struct workspace *workspace, const struct dir *top, bool may_return,
                   struct scan *scan);
/* Holds back every deletion, and every change to a file's bytes. */
void moves_hold_all(const struct workspace *workspace, struct scan *scan);
