#include "wire/cargo.h"

#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "wire/frame.h"

enum {
    HEADER_SIZE = 13,
    PIECE_HEADER_SIZE = 4,
    LARGEST_PIECE = 32 << 10,
    LONGEST_NAME = 3 * 255,
    LONGEST_TARGET = 4095
};

void sbx_cargo_stream_free(struct sbx_cargo_stream *cargo)
{
    sbx_buf_free(&cargo->buffer);
}

/* Small files share a frame. */
static int send_some(struct sbx_cargo_stream *cargo, bool is_last, struct sbx_error *err)
{
    struct sbx_buf *pending = &cargo->buffer;
    if (pending->failed)
        return sbx_fail_memory(err);
    if (!is_last && pending->size < SBX_LARGEST_CHUNK)
        return 0;
    int status = cargo->stream->write(cargo->stream, pending->data, pending->size, err);
    sbx_buf_truncate(pending, 0);
    return status;
}

int sbx_cargo_write(struct sbx_cargo_stream *cargo, struct sbx_cargo_record record,
                    struct sbx_error *err)
{
    if (strlen(record.path) > UINT16_MAX)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the path %.200s… is too long", record.path);
    sbx_buf_add_number(&cargo->buffer, record.kind, 1);
    sbx_buf_add_number(&cargo->buffer, record.mode & SBX_PERMISSIONS, 2);
    sbx_buf_add_number(&cargo->buffer, record.number, 8);
    sbx_buf_add_number(&cargo->buffer, strlen(record.path), 2);
    sbx_buf_add_text(&cargo->buffer, record.path);
    return send_some(cargo, record.kind == SBX_CARGO_END, err);
}

static int write_piece(struct sbx_cargo_stream *cargo, const void *data, size_t size,
                       struct sbx_error *err)
{
    sbx_buf_add_number(&cargo->buffer, size, PIECE_HEADER_SIZE);
    sbx_buf_add(&cargo->buffer, data, size);
    return send_some(cargo, false, err);
}

/* No more than `size` bytes, so that a file which keeps growing cannot hold us. */
static int write_file(struct sbx_cargo_stream *cargo, struct sbx_stream *file, uint64_t size,
                      struct sbx_error *err)
{
    char piece[LARGEST_PIECE];
    for (ptrdiff_t count = 1; count; size -= (uint64_t)count) {
        count = size ? file->read(file, piece, (size_t)SBX_MIN(size, sizeof piece), err) : 0;
        if (count < 0 || write_piece(cargo, piece, (size_t)count, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_cargo_write_entry(struct sbx_cargo_stream *cargo, const struct sbx_folder *folder,
                          const char *name, const char *path, bool is_placed, struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    SBX_AUTO_BUF struct sbx_buf target = {0};
    struct sbx_stamp stamp;
    if (sbx_stamp_of_namesake(folder, name, &stamp) < 0)
        return 1;
    struct sbx_cargo_record record = {SBX_CARGO_FOLDER, path, stamp.mode, stamp.modified};
    if (S_ISDIR(stamp.mode))
        return sbx_cargo_write(cargo, record, err);
    if (S_ISLNK(stamp.mode) ? sbx_read_in(folder, name, LONGEST_TARGET, &target) < 0
                            : sbx_open_stream_in(folder, name, &file) < 0)
        return 1;
    record.kind = !file ? SBX_CARGO_LINK : is_placed ? SBX_CARGO_PLACED : SBX_CARGO_FILE;
    if (sbx_cargo_write(cargo, record, err) < 0)
        return -1;
    if (file)
        return write_file(cargo, file, stamp.size, err) < 0 ? sbx_fail_within(err, "%s", path) : 0;
    return write_piece(cargo, target.data, target.size, err) < 0 ? -1
                                                                 : write_piece(cargo, "", 0, err);
}

static int fail_damaged(struct sbx_error *err)
{
    return sbx_fail(err, SBX_INTERNAL, "the workspace's data is damaged");
}

static bool stays_below(const char *path)
{
    for (int depth = 0; depth <= SBX_DEEPEST_FOLDER; depth++) {
        size_t length = strcspn(path, "/");
        if (length > LONGEST_NAME || (length <= 2 && strspn(path, ".") == length))
            return false;
        if (!path[length])
            return true;
        path += length + 1;
    }
    return false;
}

int sbx_cargo_read(struct sbx_cargo_stream *cargo, struct sbx_cargo_record *out,
                   struct sbx_error *err)
{
    uint8_t header[HEADER_SIZE];
    if (sbx_stream_read_exactly(cargo->stream, header, sizeof header, err) < 0)
        return -1;
    struct sbx_reader reader = {header, sizeof header};
    out->kind = (enum sbx_cargo_kind)sbx_read_number(&reader, 1);
    out->mode = sbx_read_number(&reader, 2) & SBX_PERMISSIONS;
    out->number = sbx_read_number(&reader, 8);
    size_t size = (size_t)sbx_read_number(&reader, 2);
    sbx_buf_truncate(&cargo->buffer, 0);
    char *path = sbx_buf_extend(&cargo->buffer, size);
    if (!path)
        return sbx_fail_memory(err);
    if (sbx_stream_read_exactly(cargo->stream, path, size, err) < 0)
        return -1;
    out->path = path;
    if (out->kind == SBX_CARGO_END)
        return 0;
    if (++cargo->records > SBX_CARGO_MOST_RECORDS)
        return sbx_fail(err, SBX_NO_CAPACITY, "there are over %d files", SBX_CARGO_MOST_RECORDS);
    bool is_sound = out->kind && strchr("fdlprs", (int)out->kind) && strlen(path) == size &&
                    (out->kind == SBX_CARGO_PLACED || stays_below(path));
    return is_sound ? 0 : fail_damaged(err);
}

/* Returns its size. */
static ptrdiff_t read_piece(struct sbx_cargo_stream *cargo, char piece[static LARGEST_PIECE],
                            struct sbx_error *err)
{
    uint8_t header[PIECE_HEADER_SIZE];
    if (sbx_stream_read_exactly(cargo->stream, header, sizeof header, err) < 0)
        return -1;
    uint64_t size = sbx_read_number(&(struct sbx_reader){header, sizeof header}, sizeof header);
    if (size > LARGEST_PIECE)
        return fail_damaged(err);
    if ((cargo->bytes += size) > cargo->room)
        return sbx_fail(err, SBX_NO_CAPACITY, "the files are over %llu MiB",
                        (unsigned long long)(cargo->room >> 20));
    return sbx_stream_read_exactly(cargo->stream, piece, (size_t)size, err) < 0 ? -1
                                                                                : (ptrdiff_t)size;
}

/* After a failure to make it: whether another file was in the way, and has gone. */
static bool has_made_room(const struct sbx_folder *folder, const char *name)
{
    return errno == EEXIST && sbx_remove_entry(folder, name, false) == 0;
}

int sbx_cargo_read_contents(struct sbx_cargo_stream *cargo, const struct sbx_cargo_record *record,
                            const struct sbx_folder *folder, const char *name,
                            struct sbx_error *err)
{
    bool is_link = record->kind == SBX_CARGO_LINK;
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    SBX_AUTO_BUF struct sbx_buf target = {0};
    char piece[LARGEST_PIECE];
    while (folder && !is_link && sbx_create_stream_in(folder, name, record->mode, &file) < 0)
        if (!has_made_room(folder, name))
            return sbx_fail_os(err, "create %s", record->path);
    for (ptrdiff_t size; (size = read_piece(cargo, piece, err));) {
        if (size < 0 || (file && file->write(file, piece, (size_t)size, err) < 0))
            return sbx_fail_within(err, "%s", record->path);
        if (is_link)
            sbx_buf_add(&target, piece, (size_t)size);
        if (target.size > LONGEST_TARGET || strlen(sbx_buf_text(&target)) != target.size)
            return fail_damaged(err);
    }
    while (folder && is_link && sbx_make_link_in(folder, name, sbx_buf_text(&target)) < 0)
        if (!has_made_room(folder, name))
            return sbx_fail_os(err, "create the link %s", record->path);
    if (folder && cargo->keeps_times &&
        (file ? sbx_set_stream_modified(file, record->number)
              : sbx_set_modified(folder, name, record->number)) < 0)
        return sbx_fail_os(err, "write %s", record->path);
    return 0;
}

void sbx_cursor_close(struct sbx_cursor *cursor)
{
    sbx_folder_close(&cursor->folder);
    free(SBX_TAKE(cursor->path));
}

static int enter(struct sbx_cursor *cursor, const char *name)
{
    SBX_AUTO_FOLDER struct sbx_folder parent = cursor->folder;
    if (sbx_folder_enter(&parent, name, &cursor->folder) < 0)
        return -1;
    if (cursor->folder.fd >= 0 || !cursor->makes_way)
        return 0;
    struct sbx_stamp other;
    if (sbx_stamp_of(&parent, name, &other) < 0 ||
        (other.mode && sbx_remove_entry(&parent, name, false) < 0) ||
        sbx_make_folder_in(&parent, name, 0755) < 0)
        return -1;
    return sbx_folder_enter(&parent, name, &cursor->folder);
}

int sbx_cursor_move(struct sbx_cursor *cursor, const char *path)
{
    size_t reached = cursor->path ? strlen(cursor->path) : 0;
    if (!cursor->path || !sbx_starts_with(path, cursor->path)) {
        sbx_cursor_close(cursor);
        reached = 0;
        if (sbx_folder_of(cursor->root, "", &cursor->folder) < 0)
            return -1;
    }
    free(SBX_TAKE(cursor->path));
    for (const char *slash; (slash = strchr(path + reached, '/'));
         reached = (size_t)(slash + 1 - path)) {
        SBX_AUTO_FREE char *name =
            sbx_format("%.*s", (int)(slash - path - reached), path + reached);
        if (!name || enter(cursor, name) < 0)
            return -1;
    }
    cursor->path = sbx_format("%.*s", (int)reached, path);
    return 0;
}
