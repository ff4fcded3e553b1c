"""A guest that tells of a program which exits with 7, until it commits the fault of its PLAN.

It runs inside a real jail, in place of sbx-guest or of Wine's first process."""

import itertools
import json
import os
import random
import select
import struct
import sys
import threading

PLAN = {}
HELLO, REQUEST, REPLY, CANCEL, EVENT, DATA, END, CREDIT = range(1, 9)
EVENT_STREAM = 3
CHUNK = 65536
WINDOW = 1 << 20
LARGEST = 8 << 20
chance = random.Random(PLAN.get("seed"))
sequence = itertools.count()
channel = open(0, "rb", closefd=False)

BOUNDS = {"x": 0, "y": 0, "width": 2, "height": 1}
WINDOWS = [{"title": "App", "pid": 8, "class": "App", "bounds": BOUNDS, "active": True}]
PROCESS = {"pid": 8, "parent": 0, "image": "C:\\app.exe", "running": False, "exit_code": 7}
CRASH = {"kind": "crash", "pid": 8, "code": "0xC0000005", "module": "app.exe", "offset": "0x10"}
STATE = {**PROCESS, "ended": True, "console": True, "processes": [PROCESS], "windows": WINDOWS}
CONTROL = {"type": "Button", "name": "OK", "id": "1", "ref": 1, "bounds": BOUNDS, "state": {}}
STARTED = {"kind": "process", "at": 1, "command_line": "app", **PROCESS}
ANSWERS = {
    "hello": {"version": "1", "screen": BOUNDS},
    "push": {"path": "C:\\apps\\app.exe", "files": 1, "bytes": 1},
    "errors": {"errors": [CRASH], "exceptions": [CRASH]},
    "windows": {"windows": WINDOWS},
    "settle": {"responsive": 1, "hung": WINDOWS},
    "screenshot": {"bounds": BOUNDS},
    "ui_tree": {"controls": [{**CONTROL, "actions": ["invoke"], "children": [CONTROL]}]},
    "list_processes": {"processes": [PROCESS]},
    "activity": {"events": [STARTED], "gaps": ["none"]},
    **dict.fromkeys(
        ["exec", "launch", "watch", "process", "follow"], {**STATE, "crashes": [CRASH]}
    ),
}
STREAMS = {
    "exec": b"text\n",
    "output": b"text\n",
    "screenshot": struct.pack("<HH4B", 2, 1, 0, 0, 0, 1),
    "pull": struct.pack("<cHQ4scHQ", b"f", 0, 4, b"text", b"e", 0, 0),
    "snapshot": struct.pack("<BBHHH2s", 1, 0, 0, 2, 0, b"C:"),
    "carry_back": struct.pack("<cHQH", b"e", 0, 1, 0),
}
LAST_RECORDS = {"push": b"e" + bytes(10), "carry_in": b"e" + bytes(12)}
ODD_VALUES = [
    *(None, True, False, -1, 2**31, 2**63 - 1, -(2**63), 1.5, [], {}, [None], [[]], [{}]),
    *(
        "",
        "\0",
        "../../../escaped",
        "/etc/passwd",
        "\x1b]0;title\a",
        "<script>",
        "%s%n",
        "é" * 99999,
    ),
]


def write(data):
    view = memoryview(data)
    while view:
        view = view[os.write(0, view) :]


def frame(kind, call, payload=b"", stream=0, number=None):
    number = next(sequence) if number is None else number
    return struct.pack("<IIIBBH", len(payload), number, call, kind, stream, 0) + payload


def receive():
    if len(header := channel.read(16)) < 16:
        sys.exit()
    size, _, call, kind, _, _ = struct.unpack("<IIIBBH", header)
    return kind, call, channel.read(size)


def reply(call, result):
    write(frame(REPLY, call, json.dumps({"result": result}).encode()))


def send_stream(call, data):
    if data:
        write(frame(DATA, call, data) + frame(END, call))


def answer(call, method, result=None, data=None):
    if method == "events":
        return
    while method in LAST_RECORDS and not receive()[2].endswith(LAST_RECORDS[method]):
        pass
    send_stream(call, STREAMS.get(method) if data is None else data)
    reply(call, ANSWERS.get(method, {}) if result is None else result)


def with_odd_value(value):
    if not value or not isinstance(value, dict | list):
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = with_odd_value(value[key] if chance.random() < 0.8 else None)
    return changed


def send_within_credit(kind, call, payload, stream):
    """Until the call is cancelled."""
    credit = WINDOW
    while True:
        while credit > len(payload) + 1024:
            write(frame(kind, call, payload, stream))
            credit -= len(payload) + 128
        theirs, their_call, body = receive()
        if (theirs, their_call) == (CREDIT, call):
            credit += struct.unpack("<I", body)[0]
        elif (theirs, their_call) == (CANCEL, call):
            return
        elif theirs == REQUEST:
            answer(their_call, json.loads(body)["method"])


def lie_in_a_value(call, method):
    answer(call, method, with_odd_value(ANSWERS.get(method, {"result": 1})))


def lie_in_a_stream(call, method):
    data = bytearray(STREAMS.get(method, b"unasked"))
    data[chance.randrange(len(data))] = chance.choice([0, 0x2F, 0x7F, 0xFF])
    answer(call, method, data=bytes(data[: chance.choice([3, 99, 99])]))


def lie_in_an_error(call, method):
    code = chance.choice(["not_found", "denied", "unsupported", "timeout", "failed", "other"])
    error = {"code": code, "message": chance.choice(ODD_VALUES[-7:]), "hint": "\x1b[2J"}
    write(frame(REPLY, call, json.dumps({"error": error}).encode()))


def lie_in_a_frame(call, method):
    forms = [
        lambda: chance.randbytes(100),
        lambda: struct.pack("<IIIBBH", 2**32 - 1, next(sequence), call, REPLY, 0, 0),
        lambda: frame(REPLY, call, b'{"result":' + b"[" * 100_000),
        lambda: frame(REPLY, call, b'{"result":{"path":"\xff"}}'),
        lambda: frame(REQUEST, call, b'{"method":"stop"}'),
        lambda: frame(CREDIT, call, b"\xff" * 4),
    ]
    write(chance.choice(forms)())


def answer_with_nothing(call, method):
    answer(call, method, {})


def flood_the_lists(call, method):
    """As many different items as a reply holds."""
    result = dict(ANSWERS.get(method, {}))
    lists = [key for key, value in result.items() if isinstance(value, list)]
    for key in lists:
        result[key] = [{"kind": "crash", "pid": n} for n in range(190_000 // len(lists))]
    answer(call, method, result)


def flood_a_reply(call, method):
    write(frame(REPLY, call, b'{"result":{"a":{"b":[' + b"{}," * (LARGEST // 3 - 20) + b"{}]}}}"))


def flood_past_credit(call, method):
    while True:
        write(frame(DATA, call, bytes(CHUNK)))


def flood_a_stream(call, method):
    send_within_credit(DATA, call, bytes(CHUNK), 0)


def flood_with_events(call, method):
    event = json.dumps({"event": "problem", "text": "x" * 60_000}).encode()
    send_within_credit(EVENT, call, event, EVENT_STREAM)


def flood_with_repeats(call, method):
    while True:
        write(frame(REPLY, call, b"{}", number=0) * 1000)


def flood_the_log(call, method):
    while True:
        os.write(2, b"0024:err:module:import_dll Library %d.dll not found\n" % next(sequence) * 999)


def fall_silent(call, method):
    select.select([], [], [])


def vanish(call, method):
    os._exit(0)


def play_wine_init():
    os.write(3, b"0\n")
    while number := os.read(3, 4):
        os.write(2, b"\nsbx-wine-init: caught up with %d\n" % struct.unpack("<I", number))


def main():
    if "Xvfb" in sys.argv:
        threading.Thread(target=play_wine_init, daemon=True).start()
    write(frame(HELLO, 0, struct.pack("<I", 1)))
    while True:
        kind, call, body = receive()
        if kind == REQUEST:
            method = json.loads(body)["method"]
            (globals()[PLAN["fault"]] if method == PLAN.get("at") else answer)(call, method)


if __name__ == "__main__":
    main()
