/* A workspace on its way into a guest, and its changes on their way back. Each record is
 *
 *   u8 kind, u16 mode, u64 number, u16 path size, path
 *
 * and that of a file or link goes on with its contents, in pieces: u32 size, bytes; the last is
 * empty. Paths are relative, with slashes. */
#pragma once

#include "base/file_tree.h"

enum sbx_cargo_kind {
    SBX_CARGO_FILE = 'f', /* the number is when it was modified */
    SBX_CARGO_FOLDER = 'd',
    SBX_CARGO_LINK = 'l',
    SBX_CARGO_PLACED = 'p',   /* to the guest: a file at an absolute path, or one from ~/ */
    SBX_CARGO_REMOVED = 'r',  /* these two from the guest */
    SBX_CARGO_STRANDED = 's', /* a device or the like, or something that cannot be read */
    SBX_CARGO_END = 'e',      /* from the guest, the number is its count of looks so far */
};

enum {
    SBX_CARGO_MOST_RECORDS = 1000000
};

struct sbx_cargo_record {
    enum sbx_cargo_kind kind;
    const char *path;
    uint64_t mode;
    uint64_t number;
};

/* Either end. Starts zeroed but for the first three. */
struct sbx_cargo_stream {
    struct sbx_stream *stream;
    uint64_t room;    /* for contents that are read */
    bool keeps_times; /* of the files that are read */
    uint64_t records;
    uint64_t bytes;
    struct sbx_buf buffer; /* what is yet to be sent, or the path that was read */
};

#define SBX_AUTO_CARGO_STREAM SBX_AUTO(sbx_cargo_stream_free)
void sbx_cargo_stream_free(struct sbx_cargo_stream *cargo);

/* One without contents. Nothing need have been sent before the end. */
int sbx_cargo_write(struct sbx_cargo_stream *cargo, struct sbx_cargo_record record,
                    struct sbx_error *err);
/* The file, link or folder `name`, to arrive at `path`; `is_placed` for SBX_CARGO_PLACED. Returns
 * 1, with nothing written and the reason left for sbx_fail_os(), if it cannot be opened. */
int sbx_cargo_write_entry(struct sbx_cargo_stream *cargo, const struct sbx_folder *folder,
                          const char *name, const char *path, bool is_placed,
                          struct sbx_error *err);

/* Trusts nothing: unless it is placed, the path stays below the top. It lasts until the next. */
int sbx_cargo_read(struct sbx_cargo_stream *cargo, struct sbx_cargo_record *out,
                   struct sbx_error *err);
/* Makes that record's file or link as `name`, in place of any other. With no `folder`, drops it. */
int sbx_cargo_read_contents(struct sbx_cargo_stream *cargo, const struct sbx_cargo_record *record,
                            const struct sbx_folder *folder, const char *name,
                            struct sbx_error *err);

/* The folder of one path after another, which is mostly the same one. */
struct sbx_cursor {
    const struct sbx_folder *root;
    bool makes_way; /* it makes the folders, in place of anything else */
    struct sbx_folder folder;
    char *path; /* of the folder, with its slash */
};

#define SBX_CURSOR(root, makes_way) ((struct sbx_cursor){root, makes_way, SBX_NO_FOLDER})
#define SBX_AUTO_CURSOR SBX_AUTO(sbx_cursor_close)
void sbx_cursor_close(struct sbx_cursor *cursor);
/* As sbx_folder_of(). */
int sbx_cursor_move(struct sbx_cursor *cursor, const char *path);
