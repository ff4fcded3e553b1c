/* Files reached from an open folder, one name at a time and never through a link: a sandbox may be
 * rearranging them meanwhile. What returns -1 or false here leaves the reason in errno, and for
 * sbx_fail_os().
 *
 * On Windows a name counts only as it is spelled on the disk: not in another letter case, nor as a
 * short name or a stream. Junctions and other reparse points are links, which cannot be read or
 * copied. In a folder that is ours they are special files, like all that has a reserved name. */
#pragma once

#include <sys/stat.h>

#include "base/fs.h"
#include "base/json.h"

#ifndef S_IFLNK
#define S_IFLNK 0120000
#define S_ISLNK(mode) (((mode)&S_IFMT) == S_IFLNK)
#endif

enum {
    SBX_DEEPEST_FOLDER = 128,
    SBX_PERMISSIONS = 0777
};

/* Whether names are held to Windows' rules. */
extern const bool sbx_has_windows_names;

/* Enough to tell that a file has changed. All zero for one that is not there. */
struct sbx_stamp {
    uint64_t mode;
    uint64_t size;
    uint64_t inode;
    uint64_t modified; /* nanoseconds since 1970 */
    uint64_t changed;  /* zero, and not compared, in a sealed layer: linking to a file moves it */
};

/* Any two folders are the same. */
bool sbx_same_stamp(const struct sbx_stamp *a, const struct sbx_stamp *b);
uint64_t sbx_stamp_clock(void);

/* One that is not open stands for a folder that is not there, which holds nothing. */
struct sbx_folder {
    int fd;       /* on Windows a handle, which has 32 bits that count */
    bool is_ours; /* so permissions that the sandbox took away are lent back while it is open */
    mode_t mode_to_restore;
    int turn; /* on Windows, the handle behind sbx_folder_try_turn() */
    /* On Linux, the same folder in lower layers. Reading sees them all, as an overlay would show
     * them; writing goes to this one, which must not be sealed. */
    struct sbx_folder *below;
    bool is_sealed;
    bool ends_on_other; /* a layer below has no folder there: as good as an opaque mark */
};

#define SBX_NO_FOLDER ((struct sbx_folder){.fd = -1})
#define SBX_AUTO_FOLDER SBX_AUTO(sbx_folder_close)
void sbx_folder_close(struct sbx_folder *folder);

int sbx_folder_open(const char *path, bool is_ours, struct sbx_folder *out);
/* Puts a sealed layer at the bottom of `stack`, which may be no folder yet. */
int sbx_folder_underlay(struct sbx_folder *stack, const char *path);
/* Whether it has anything of this name, if only an overlay's mark of removal. */
bool sbx_folder_mentions(const struct sbx_folder *folder, const char *name);
/* These two succeed, with no folder, where there is a link, a file or nothing. */
int sbx_folder_enter(const struct sbx_folder *parent, const char *name, struct sbx_folder *out);
/* The folder that holds `path`, which is relative. */
int sbx_folder_of(const struct sbx_folder *root, const char *path, struct sbx_folder *out);

/* Like sbx_folder_enter(), but fails for what lies deeper than SBX_DEEPEST_FOLDER. */
int sbx_folder_descend(const struct sbx_folder *parent, const char *name, int depth,
                       struct sbx_folder *out);
/* Whether it can be had now, of all that ask for this folder. It lasts until that is closed. */
bool sbx_folder_try_turn(struct sbx_folder *folder);
bool sbx_folder_is_writable(const struct sbx_folder *folder);

/* Adds its names to those in `names`, which end up sorted and without repeats. */
int sbx_folder_list(const struct sbx_folder *folder, struct sbx_names *names);
/* Likewise, but of those that are surely no folders only the ones that `wants` picks. */
int sbx_folder_list_some(const struct sbx_folder *folder,
                         bool (*wants)(const json_t *, const char *name), const json_t *patterns,
                         struct sbx_names *names);
/* The name "" is the folder itself. */
int sbx_stamp_of(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out);
int sbx_stamp_at(const struct sbx_folder *root, const char *path, struct sbx_stamp *out);
/* Of whatever answers to that name, however it is spelled. */
int sbx_stamp_of_namesake(const struct sbx_folder *folder, const char *name, struct sbx_stamp *out);
/* Likewise, given its whole path too. Much quicker on Windows, where it gives no inode, takes any
 * reparse point for a link, and follows a link on the way. */
int sbx_glance_at(const struct sbx_folder *folder, const char *name, const char *path,
                  struct sbx_stamp *out);

/* These two are for ordinary files. The second makes a new one. */
int sbx_open_stream_in(const struct sbx_folder *folder, const char *name, struct sbx_stream **out);
int sbx_create_stream_in(const struct sbx_folder *folder, const char *name, uint64_t mode,
                         struct sbx_stream **out);
/* Of such a new file, once it is written. Under Wine, opening it again would cost as much anew. */
int sbx_set_stream_modified(struct sbx_stream *file, uint64_t modified);
/* Adds a file's bytes or a link's target to `out`. EFBIG past the limit. */
int sbx_read_in(const struct sbx_folder *folder, const char *name, size_t limit,
                struct sbx_buf *out);
/* Of two files or two links. False also if one cannot be read. */
bool sbx_same_contents(const struct sbx_folder *a, const struct sbx_folder *b, const char *name);

/* Makes a new file or link like the one that `stamp` describes, without any set-id bit. */
int sbx_copy_entry(const struct sbx_folder *from, const char *name, const struct sbx_stamp *stamp,
                   const struct sbx_folder *to, const char *new_name);
int sbx_make_folder_in(const struct sbx_folder *folder, const char *name, uint64_t mode);
int sbx_make_link_in(const struct sbx_folder *folder, const char *name, const char *target);
int sbx_set_modified(const struct sbx_folder *folder, const char *name, uint64_t modified);
/* Unless it `replaces`, the caller has seen that the new name is free. */
int sbx_move_entry(const struct sbx_folder *from, const char *name, const struct sbx_folder *to,
                   const char *new_name, bool replaces);
/* A folder must be empty. */
int sbx_remove_entry(const struct sbx_folder *folder, const char *name, bool is_folder);
/* As sbx_remove_tree(). */
int sbx_remove_tree_in(const struct sbx_folder *folder, const char *name, struct sbx_error *err);
/* Waits until the file is on the disk. */
void sbx_flush_entry(const struct sbx_folder *folder, const char *name);
/* How many files are better flushed singly than by sbx_flush_disk(), which Windows lacks. */
extern const size_t sbx_most_flushed_singly;
void sbx_flush_disk(const struct sbx_folder *folder);

/* For root, whose files nobody else could change: gives `name` the owner of `model`. On Windows,
 * gives a file the access list of the one that it is to replace. */
void sbx_match_owner(const struct sbx_folder *folder, const char *name,
                     const struct sbx_folder *model_folder, const char *model);

/* Of two paths; of the first, a link itself counts. */
bool sbx_have_same_owner(const char *path, const char *other);

/* Both change the path in place, and accept NULL. */
char *sbx_with_slashes(char *path);
char *sbx_with_separators(char *path);
/* "name", or "folder/name" unless `folder` is empty. */
char *sbx_relative_join(const char *folder, const char *name);
/* The part of `path` after `folder` and its slash; NULL unless it lies within. */
const char *sbx_relative_to(const char *path, const char *folder);
