/* A double of Windows' wevtapi.dll. A channel is a folder of C:\event-log, with "%4" for a slash in
 * its name, and its events are the UTF-8 files 1.xml, 2.xml and so on. It ignores filters. */
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>
#include <winevt.h>

enum {
    LARGEST_FILE = 1 << 17,
    LOOK_EVERY_MS = 20
};

/* A result set, or one event of it. */
struct object {
    wchar_t folder[MAX_PATH];
    int number; /* of the event, or of the set's next */
    HANDLE signal;
    HANDLE timer;
};

static BOOL fail(DWORD error)
{
    SetLastError(error);
    return FALSE;
}

static FILE *open_event(const struct object *object)
{
    wchar_t path[MAX_PATH + 20];
    swprintf(path, ARRAYSIZE(path), L"%ls\\%d.xml", object->folder, object->number);
    return _wfopen(path, L"rb");
}

static BOOL has_event(const struct object *set)
{
    FILE *file = open_event(set);
    if (!file)
        return FALSE;
    BOOL is_written = fgetc(file) != EOF; /* a copy makes its file first */
    fclose(file);
    return is_written;
}

static struct object *open_channel(const wchar_t *channel)
{
    struct object set = {L"C:\\event-log\\", 1};
    for (const wchar_t *c = channel; *c && c < channel + 100; c++)
        wcsncat(set.folder, *c == L'/' ? L"%4" : c, *c == L'/' ? 2 : 1);
    if (GetFileAttributesW(set.folder) == INVALID_FILE_ATTRIBUTES) {
        SetLastError(ERROR_EVT_CHANNEL_NOT_FOUND);
        return NULL;
    }
    return memcpy(malloc(sizeof set), &set, sizeof set);
}

EVT_HANDLE WINAPI EvtQuery(EVT_HANDLE Session, LPCWSTR Path, LPCWSTR Query, DWORD Flags)
{
    if (!Session && Query && Flags == EvtQueryChannelPath)
        return open_channel(Path);
    SetLastError(ERROR_INVALID_PARAMETER);
    return NULL;
}

/* Not by a change notification: one comes while the writer may still keep others from the file, and
 * none when it lets go. */
static void CALLBACK look(void *pointer, BOOLEAN timed_out)
{
    (void)timed_out;
    const struct object *set = pointer;
    if (has_event(set))
        SetEvent(set->signal);
}

EVT_HANDLE WINAPI EvtSubscribe(EVT_HANDLE Session, HANDLE SignalEvent, LPCWSTR ChannelPath,
                               LPCWSTR Query, EVT_HANDLE Bookmark, PVOID context,
                               EVT_SUBSCRIBE_CALLBACK Callback, DWORD Flags)
{
    if (Session || !SignalEvent || !Query || Bookmark || context || Callback ||
        Flags != EvtSubscribeToFutureEvents) {
        SetLastError(ERROR_INVALID_PARAMETER);
        return NULL;
    }
    struct object *set = open_channel(ChannelPath);
    if (!set)
        return NULL;
    while (has_event(set))
        set->number++;
    set->signal = SignalEvent;
    CreateTimerQueueTimer(&set->timer, NULL, look, set, LOOK_EVERY_MS, LOOK_EVERY_MS,
                          WT_EXECUTEINTIMERTHREAD);
    return set;
}

WINBOOL WINAPI EvtNext(EVT_HANDLE ResultSet, DWORD EventArraySize, EVT_HANDLE *EventArray,
                       DWORD Timeout, DWORD Flags, PDWORD Returned)
{
    (void)Timeout, (void)Flags;
    struct object *set = ResultSet;
    for (*Returned = 0; *Returned < EventArraySize && has_event(set); set->number++) {
        struct object *event = memcpy(malloc(sizeof *set), set, sizeof *set);
        event->signal = NULL;
        EventArray[(*Returned)++] = event;
    }
    return *Returned ? TRUE : fail(ERROR_NO_MORE_ITEMS);
}

WINBOOL WINAPI EvtRender(EVT_HANDLE Context, EVT_HANDLE Fragment, DWORD Flags, DWORD BufferSize,
                         PVOID Buffer, PDWORD BufferUsed, PDWORD PropertyCount)
{
    FILE *file = !Context && Flags == EvtRenderEventXml ? open_event(Fragment) : NULL;
    if (!file)
        return fail(ERROR_INVALID_PARAMETER);
    char *xml = calloc(LARGEST_FILE + 1, 1);
    fread(xml, 1, LARGEST_FILE, file);
    fclose(file);
    *PropertyCount = 0;
    *BufferUsed = 2 * MultiByteToWideChar(CP_UTF8, 0, xml, -1, Buffer, (int)BufferSize / 2);
    free(xml);
    return *BufferUsed ? TRUE : fail(ERROR_INSUFFICIENT_BUFFER);
}

WINBOOL WINAPI EvtClose(EVT_HANDLE Object)
{
    struct object *object = Object;
    if (object->signal)
        DeleteTimerQueueTimer(NULL, object->timer, INVALID_HANDLE_VALUE);
    free(object);
    return TRUE;
}
