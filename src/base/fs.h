/* Files and folders. A NULL path fails as out of memory. */
#pragma once

#include "base/buf.h"
#include "base/stream.h"

enum sbx_file_kind {
    SBX_FILE,
    SBX_FOLDER,
    SBX_LINK,
    SBX_SPECIAL
};

struct sbx_file_info {
    enum sbx_file_kind kind;
    uint64_t size;
    int64_t modified;   /* on the wall clock */
    bool is_executable; /* by its owner; never on Windows */
};

/* Describes a link itself, not its target. */
int sbx_file_info(const char *path, struct sbx_file_info *out, struct sbx_error *err);
bool sbx_exists(const char *path);
bool sbx_exists_in(const char *folder, const char *name);

enum sbx_open_mode {
    SBX_OPEN_READ,    /* ordinary files only, so that a pipe or a device cannot hang us */
    SBX_OPEN_NEW,     /* SBX_CONFLICT if anything has that name */
    SBX_OPEN_REPLACE, /* creates or empties */
    SBX_OPEN_APPEND,  /* creates; each write lands whole or not at all */
    SBX_OPEN_PLAIN,   /* as SBX_OPEN_READ, but not through a link that someone else has put there */
};

int sbx_file_open(const char *path, enum sbx_open_mode mode, struct sbx_stream **out,
                  struct sbx_error *err);
/* As SBX_OPEN_NEW, but open to just those who may open the file `model`. */
int sbx_file_create_like(const char *path, const char *model, struct sbx_stream **out,
                         struct sbx_error *err);

/* Adds the file's bytes to `out`. A file of more than `limit` bytes is refused. */
int sbx_read_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err);
/* Likewise, with SBX_OPEN_PLAIN. */
int sbx_read_plain_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err);
/* Likewise, through sbx_decode_text(). */
int sbx_read_text_file(const char *path, size_t limit, struct sbx_buf *out, struct sbx_error *err);
/* Atomically: the old contents stay if this fails or is killed. The file keeps its permissions.
 * Fails if the buffer has. */
int sbx_replace_file(const char *path, const struct sbx_buf *contents, struct sbx_error *err);

/* A whole file, read-only. Starts zeroed; an empty file has no data. */
struct sbx_mapping {
    const uint8_t *data;
    size_t size;
};
int sbx_file_map(const char *path, struct sbx_mapping *out, struct sbx_error *err);
void sbx_file_unmap(struct sbx_mapping *mapping);

/* A folder that only this user can enter. SBX_CONFLICT if the name is taken. */
int sbx_make_folder(const char *path, struct sbx_error *err);
/* With its parents; fine if it is there. */
int sbx_make_folders(const char *path, struct sbx_error *err);
/* The files and folders in `from`, which is trusted, into `to`; it replaces files there. */
int sbx_copy_folder(const char *from, const char *to, struct sbx_error *err);
/* Replaces a file at `to`. */
int sbx_rename(const char *from, const char *to, struct sbx_error *err);
/* Removes a file or a whole folder, never following a link; fine if nothing is there. */
int sbx_remove_tree(const char *path, struct sbx_error *err);

enum {
    SBX_LEAST_FREE_BYTES = 32 << 20,
    SBX_LEAST_FREE_FILES = 500
};
/* Whether what failed on that folder's disk may well have failed for lack of room. */
bool sbx_disk_is_nearly_full(const char *folder);

/* Has Windows treat a file, or each one in a folder, as downloaded from the internet: it then asks
 * before running it. Other systems have no such mark, and sbx makes nothing executable there. */
int sbx_mark_as_downloaded(const char *path, struct sbx_error *err);

/* Starts zeroed. */
struct sbx_names {
    char **items;
    size_t count;
};
#define SBX_AUTO_NAMES SBX_AUTO(sbx_names_free)
void sbx_names_free(struct sbx_names *names);
/* Takes `name`; NULL fails as out of memory. */
int sbx_names_add(struct sbx_names *names, char *name, struct sbx_error *err);
/* Copies of a NULL-terminated list. */
int sbx_names_add_all(struct sbx_names *names, const char *const *list, struct sbx_error *err);
void sbx_names_sort(struct sbx_names *names);
/* They must be sorted. */
bool sbx_names_have(const struct sbx_names *names, const char *name);
/* The names in a folder, sorted. */
int sbx_list_folder(const char *path, struct sbx_names *out, struct sbx_error *err);

/* A lock between processes, on a file that it creates. It ends with the process that holds it. */
struct sbx_file_lock;
enum sbx_lock_mode {
    SBX_LOCK_EXCLUSIVE,
    SBX_LOCK_SHARED
};
#define SBX_AUTO_FILE_LOCK SBX_AUTO(sbx_file_unlock)

/* SBX_CONFLICT if someone else holds it. */
int sbx_file_try_lock(const char *path, enum sbx_lock_mode mode, struct sbx_file_lock **out,
                      struct sbx_error *err);
/* SBX_TIMEOUT if someone else still holds it at the deadline. */
int sbx_file_lock(const char *path, enum sbx_lock_mode mode, int64_t deadline,
                  struct sbx_file_lock **out, struct sbx_error *err);
void sbx_file_unlock(struct sbx_file_lock **lock);
