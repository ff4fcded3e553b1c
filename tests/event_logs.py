"""Windows' event log for a Wine sandbox, through tests/programs/event_log/wevtapi.c."""

import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from harness import PROGRAMS

USE_DOUBLE = r"reg add HKCU\Software\Wine\DllOverrides /v wevtapi /d native /f"


def event(provider, number, data, pid=0, time="2025-03-01T10:00:00.1234567Z"):
    """Rendered XML. `data` is {name: value}, or a list for the builds that name none."""
    if isinstance(data, dict):
        values = [f"<Data Name='{name}'>{escape(value)}</Data>" for name, value in data.items()]
    else:
        values = [f"<Data>{escape(value)}</Data>" for value in data]
    return (
        "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System>"
        f"<Provider Name='{provider}'/><EventID Qualifiers='0'>{number}</EventID>"
        f"<TimeCreated SystemTime='{time}'/><Execution ProcessID='{pid}' ThreadID='0'/></System>"
        f"<EventData>{''.join(values)}</EventData></Event>"
    )


def give_event_log(sbx):
    sbx("push", PROGRAMS / "wevtapi.dll", r"C:\windows\system32\wevtapi.dll")
    sbx("exec", "--cmd", USE_DOUBLE)


class Channel:
    def __init__(self, sbx, name):
        self.sbx = sbx
        self.folder = "C:\\event-log\\" + name.replace("/", "%4")
        self.count = 0
        self.write()

    def write(self, *events):
        batch = Path(tempfile.mkdtemp(prefix="events-", dir=self.sbx.folder))
        for xml in events:
            self.count += 1
            (batch / f"{self.count}.xml").write_text(xml)
        self.sbx("push", batch, self.folder)
