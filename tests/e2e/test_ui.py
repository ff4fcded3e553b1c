"""sbx ui on one of each standard control, in a 64-bit and a 32-bit program."""

import re
import signal

import pytest
from driving import App, changes

from harness import wait_until

both_sizes = pytest.mark.parametrize("program", ["controls.exe", "controls32.exe"])


@pytest.fixture(params=["controls.exe", "controls32.exe"])
def app(box, request):
    with App.ours(box, request.param) as running:
        yield running


@pytest.fixture
def app64(box):
    with App.ours(box, "controls.exe") as running:
        yield running


def test_the_tree_shows_every_kind_of_control(app):
    controls = app.controls()
    assert {(c["type"], c["name"], c["id"], c["value"]) for c in controls} >= {
        ("Window", "Controls", "", None),
        ("MenuItem", "Open...", "301", None),
        ("Text", "Name:", "", None),
        ("Edit", "Name:", "101", ""),
        ("Edit", "Password", "102", None),
        ("CheckBox", "I agree & sign", "107", "off"),
        ("RadioButton", "Small", "109", "off"),
        ("ComboBox", "Colour", "111", ""),
        ("ListItem", "Синий", "", None),
        ("List", "", "113", ""),
        ("ListItem", "two.txt", "", "2 KB"),
        ("HeaderItem", "Size", "", None),
        ("TreeItem", "Root", "", None),
        ("Tab", "", "117", "General"),
        ("TabItem", "Advanced", "", None),
        ("Button", "Bold", "307", "off"),
        ("Text", "Ready", "StatusBar.Pane0", None),
        ("ProgressBar", "", "120", "25"),
        ("Slider", "Volume", "121", "0"),
        ("Button", "Forms", "SaveButton", None),
        ("Button", "Foreign", "211", None),
    }
    named = {control["name"]: control for control in controls}
    assert named["Late"]["state"] == named["Print"]["state"] == ["disabled"]
    assert named["Wrap"]["state"] == ["checked", "concealed"]
    assert named["Controls"]["bounds"] == {"x": 20, "y": 20, "width": 810, "height": 640}
    assert len({control["ref"] for control in controls}) == len(controls)
    assert "hunter2" not in str(controls)

    text = app.sbx("ui").stdout
    assert re.search(r'^  Button "Forms" #SaveButton \{invoke\} @\d+$', text, re.M)
    assert "ListItem" in text and "ListItem" not in app.sbx("ui", "--depth", 1).stdout


def test_edits(app):
    result = app.ui("set", "--name", "Name", "--value", "Ζωή 世界 😀")
    assert (result["type"], result["value"], result["action"]) == ("Edit", "Ζωή 世界 😀", "set")
    assert result["selector"] == {"id": "101"}
    assert result["changes"][0]["was"] == {"value": ""}
    assert app.ui("set", "--name", "Notes", "--value", "a\nb")["value"] == "a\nb"
    assert app.news() == ["101 EN_CHANGE", "103 EN_CHANGE"]
    assert app.ui("read", "--name", "Name")["value"] == "Ζωή 世界 😀"
    assert "  | a\n  | b\n" in app.sbx("ui", "read", "--id", 103).stdout
    assert app.ui("set", "--id", 101, "--value", "")["value"] == ""
    assert "focused" in app.ui("focus", "--id", 104)["state"]

    assert "at most 4" in app.refuses("set", "--id", 104, "--value", "12345", code="failed")
    assert "digits" in app.refuses("set", "--id", 104, "--value", "x", code="failed")
    assert "one line" in app.refuses("set", "--id", 101, "--value", "a\nb", code="failed")
    assert "read_only" in app.refuses("set", "--id", 105, "--value", "x", code="conflict")
    assert "password" in app.refuses("expect", "--id", 102, "--value", "Password", code="failed")


def test_buttons(app):
    assert app.ui("toggle", "--name", "agree")["value"] == "on"
    assert app.ui("set", "--name", "agree", "--value", "on")["changes"] == []
    assert app.ui("select", "--name", "Large")["state"] == ["focused", "checked"]
    assert app.ui("toggle", "--name", "Bold")["value"] == "on"
    app.ui("click", "--name", "Foreign")
    assert app.news() == [f"{id} BN_CLICKED" for id in (107, 110)] + [
        "307 BN_CLICKED",
        "118 NM_CLICK",
        "211 BN_CLICKED",
    ]
    assert app.ui("set", "--name", "Maybe", "--value", "mixed")["value"] == "mixed"
    assert "mixed" in app.refuses("set", "--id", 107, "--value", "mixed", code="failed")


def test_combo_boxes(app):
    result = app.ui("select", "--name", "Colour", "--value", "синий")
    assert result["value"] == "Синий" and "collapsed" in result["state"]
    notices = ["CBN_DROPDOWN", "CBN_SELENDOK", "CBN_CLOSEUP", "CBN_SELCHANGE"]
    assert app.news() == [f"111 {notice}" for notice in notices]
    assert app.ui("set", "--id", 112, "--value", "Kyiv")["value"] == "Kyiv"
    assert app.news() == ["112 CBN_EDITCHANGE"]
    app.ui("select", "--name", "Lima")
    app.ui("expect", "--id", 112, "--value", "Lima")
    assert ("added", "ListItem", "Red") in changes(app.ui("expand", "--id", 111))
    assert "collapsed" in app.ui("collapse", "--id", 111)["state"]

    assert '"Green"' in app.refuses("select", "--id", 111, "--value", "Grean", code="not_found")
    assert "collapsed" in app.ui("read", "--id", 111)["state"]
    assert "--value" in app.refuses("select", "--id", 111, code="invalid_request", status=2)


def test_lists(app):
    assert app.ui("select", "--id", 113, "--value", "Fig")["value"] == "Fig"
    assert "selected" in app.ui("click", "--name", "Quince")["state"]  # out of view until then
    app.ui("select", "--name", "Nuts")
    app.ui("toggle", "--name", "Cream")
    assert app.news() == 2 * ["113 LBN_SELCHANGE"] + 2 * ["114 LBN_SELCHANGE"]
    assert "selected" in app.ui("read", "--name", "Nuts")["state"]

    assert app.ui("select", "--id", 115, "--value", "two.txt")["value"] == "two.txt"
    assert app.news() == ["115 LVN_ITEMCHANGED"]
    assert app.ui("select", "--id", 115, "--value", "one.txt")["value"] == "one.txt"
    assert app.ui("toggle", "--name", "two.txt")["state"] == ["checked"]
    app.ui("click", "--name", "two.txt")
    app.ui("click", "--name", "Size")
    assert app.news()[-2:] == ["115 NM_CLICK", "115 LVN_COLUMNCLICK"]


def test_a_tree_that_grows_as_it_is_opened(app):
    assert ("added", "TreeItem", "Inner") in changes(app.ui("expand", "--name", "Root"))
    assert ("removed", "TreeItem", "Inner") in changes(app.ui("collapse", "--name", "Root"))
    app.ui("expand", "--name", "Root")
    assert app.news().count("116 TVN_ITEMEXPANDEDW") == 3
    app.ui("select", "--type", "Tree", "--value", r"Root/Inner\Inner")
    assert app.news()[-1] == "116 TVN_SELCHANGEDW"
    assert [c["state"] for c in app.controls() if c["name"] == "Inner"] == [
        ["expanded"],
        ["selected", "collapsed"],
    ]


def test_tabs_and_sliders(app):
    assert app.ui("select", "--type", "tab", "--value", "Trap")["value"] == "Trap"
    assert app.ui("set", "--name", "Volume", "--value", "70")["value"] == "70"
    assert app.ui("set", "--type", "Spinner", "--value", "7")["value"] == "7"
    assert app.news() == [
        "117 TCN_SELCHANGING",
        "117 TCN_SELCHANGE",
        "121 WM_HSCROLL",
        "122 UDN_DELTAPOS",
    ]
    assert "did not allow" in app.refuses("click", "--name", "General", code="failed")
    assert "0 to 100" in app.refuses("set", "--name", "Volume", "--value", "101", code="failed")


def test_menus(app):
    app.ui("select", "--value", "File/Open")
    assert app.news() == ["0 WM_INITMENUPOPUP", "301 BN_CLICKED"]
    app.ui("select", "--type", "MenuBar", "--value", "File/Recent/a/b.txt")
    assert app.news()[-1] == "302 BN_CLICKED"
    app.ui("click", "--name", "Paste")  # disabled until its menu opens
    assert app.news()[-1] == "304 BN_CLICKED"

    assert "disabled" in app.refuses("select", "--value", "File/Never", code="timeout")
    assert '"Quit"' in app.refuses("select", "--value", "File/Qiut", code="not_found")
    assert "collapsed" in app.ui("read", "--name", "File", "--type", "MenuItem")["state"]
    app.refuses("wait", "--name", "Quit", code="not_found")

    assert ("added", "MenuItem", "Quit") in changes(app.ui("expand", "--name", "File"))
    assert app.ui("toggle", "--name", "agree")["value"] == "on"  # which closes the menu
    assert ("opened", "Menu", "") in changes(app.ui("click", "--name", "Popup"))
    app.ui("select", "--type", "Menu", "--value", "More/Print")
    assert app.news()[-1] == "308 chosen"

    assert changes(app.ui("select", "--value", "Quit")) == {("closed", "Window", "Controls")}
    assert app.process()["exit_code"] == 0


def test_a_modal_dialog_does_not_block_the_click_that_opens_it(app):
    assert changes(app.ui("click", "--name", "Ask")) == {
        ("opened", "Window", "Question"),
        ("changed", "Window", "Controls"),
        ("added", "Text", "Are you sure?"),
        ("added", "Button", "Yes"),
        ("added", "Button", "No"),
    }
    assert "modal dialog" in app.refuses("click", "--name", "Slow", code="timeout")
    assert "still there" in app.refuses("wait", "--window", "Question", "--gone", code="timeout")
    assert changes(app.ui("click", "--name", "Yes")) >= {
        ("closed", "Window", "Question"),
        ("changed", "Text", "yes"),
    }
    assert app.ui("wait", "--name", "Yes", "--type", "Button", "--gone")["gone"]
    assert app.news() == ["201 BN_CLICKED"]


def test_an_action_returns_when_the_app_has_dealt_with_it(app64):
    assert changes(app64.ui("click", "--name", "Slow")) == {("changed", "Text", "done")}


def test_a_disabled_control_is_waited_for(app64):
    assert "stayed disabled" in app64.refuses("click", "--name", "Late", code="timeout")
    app64.ui("click", "--name", "Arm")
    app64.ui("click", "--name", "Late")
    assert app64.news() == ["205 BN_CLICKED", "206 BN_CLICKED"]


def test_a_loop_that_filters_its_messages(box):
    with App.ours(box, "controls.exe", "--filtered") as app:
        assert app.ui("toggle", "--name", "agree")["value"] == "on"


def test_errors_say_what_there_is(app64):
    several = app64.refuses("click", "--name", "Twin", code="conflict", timeout="60")
    assert "#209" in several and "#210" in several
    assert app64.ui("click", "--name", "Twin", "--index", 1)["selector"] == {"id": "210"}
    app64.refuses("click", "--name", "Twin", "--index", 2, code="not_found")
    assert 'nearest: Button "Replace"' in app64.refuses(
        "click", "--name", "Repalce", code="not_found"
    )
    assert 'but found "idle"' in app64.refuses(
        "expect", "--id", 106, "--value", "id", code="failed"
    )
    assert '"Controls"' in app64.refuses("tree", "--window", "Nowhere", code="not_found")
    assert app64.news() == ["210 BN_CLICKED"]


def test_refs_follow_their_controls(app):
    refs = {(control["name"], control["id"]): control["ref"] for control in app.controls()}
    result = app.ui("click", "--ref", f"@{refs['Replace', '207']}")
    assert result["selector"] == {"id": "207"}
    assert changes(result) == {
        ("added", "ListItem", "new.txt"),
        ("added", "ListItem", "Apricot"),
        ("removed", "ListItem", "two.txt"),
        ("removed", "Button", "Twin"),
    }
    assert all(c["ref"] > max(refs.values()) for c in result["changes"] if c["change"] == "added")
    assert app.ui("select", "--ref", refs["Fig", ""])["selector"] == {"name": "Fig"}
    app.ui("expect", "--id", 113, "--value", "Fig")
    app.ui("click", "--ref", refs["Wrap", "303"])
    assert app.news()[-1] == "303 BN_CLICKED"
    for dead in refs["two.txt", ""], refs["Twin", "210"], 99999999:
        assert "gone" in app.refuses("click", "--ref", dead, code="not_found", timeout="600")


@pytest.mark.parametrize("options", [[], ["--no-debugger"]])
@both_sizes
def test_a_click_that_crashes_the_app_fails(box, program, options):
    with App.ours(box, program, options=options) as app:
        assert "0xC0000005" in app.refuses("click", "--name", "Crash", code="failed", timeout="60")
        assert not app.process()["running"]
        app.refuses("click", "--name", "Ask", code="not_found")


def test_a_hung_window_stops_only_the_calls_that_need_it(box):
    with App.ours(box, "controls.exe") as hung, App.ours(box, "controls32.exe") as other:
        assert "not responding" in hung.refuses("click", "--name", "Hang", code="timeout")
        with box.spawn(
            "ui", "click", "--name", "Ask", "--pid", hung.pid, "--timeout", 600
        ) as stuck:
            box("shot")
            box("status")
            assert other.ui("toggle", "--name", "agree")["value"] == "on"
            hung.refuses("tree", code="timeout")
            hung.refuses("wait", "--name", "Controls", code="timeout")
            hung.refuses("wait", "--name", "Ask", "--gone", code="timeout")
            windows = box.json("ui")["controls"]
            assert sorted("hung" in window["state"] for window in windows) == [False, True]
            assert stuck.poll() is None
            stuck.send_signal(signal.SIGINT)


def test_a_cancelled_action_is_not_done_later(app64):
    box = app64.sbx

    def count(event):
        return sum(entry["event"] == event for entry in box.audit(box.sandbox))

    asked, done = count("ui_action"), count("done")
    with box.spawn("ui", "click", "--name", "Late", "--timeout", 600) as waiting:
        wait_until(lambda: count("ui_action") > asked, "the action has begun")
        waiting.send_signal(signal.SIGINT)
    wait_until(lambda: count("done") > done, "the action has ended")
    app64.ui("click", "--name", "Arm")
    app64.ui("focus", "--name", "Late")
    assert app64.news() == ["205 BN_CLICKED"]


@both_sizes
def test_thousands_of_items(box, program):
    with App.ours(box, program, "--many") as app:
        assert sum(control["name"].startswith("Item ") for control in app.controls()) == 15000
        for control in 113, 115, 116:
            result = app.ui("select", "--id", control, "--value", "Item 4999")
            if result["value"] != "Item 4999":  # the window was too busy to be read right after
                app.ui("expect", "--id", control, "--value", "Item 4999")


def test_thousands_of_controls(box):
    with App.ours(box, "controls.exe", "--crowd") as app:
        app.ui("click", "--name", "Item 4999")
        assert app.news() == ["5999 BN_CLICKED"]
        error = app.refuses("click", "--name", "Item", code="conflict", timeout="60")
        assert "5000 controls" in error


def test_a_list_past_the_limit_is_marked_and_proves_no_absence(box):
    with App.ours(box, "controls.exe", "--endless") as app:
        [cut] = [control for control in app.controls() if "truncated" in control["state"]]
        assert sum(child["type"] == "ListItem" for child in cut["children"]) == 10000
        words = ("ui", "wait", "--name", "Nothing", "--gone", "--pid", app.pid, "--timeout", 0)
        # After so long a reading, the window may be busy for a moment.
        wait_until(
            lambda: box.json(*words, status=None)["error"]["code"] == "unsupported",
            "it says that the list was not read whole",
        )


def test_an_app_that_draws_its_own_controls_is_pointed_to_real_input(box):
    with App.ours(box, "canvas.exe") as app:
        for advice in app.ui("tree")["notes"][0], app.refuses(
            "click", "--name", "OK", code="not_found"
        ):
            assert "sbx click" in advice and "sbx type" in advice


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("click", "which control"),
        ("click --window Hello", "which control"),
        ("set --name A", "needs a --value"),
        ("expect --id 1", "needs a --value"),
        ("click --name A --value B", "no --value"),
        ("click --name A --gone", "no --gone"),
        ("--name A", "no --name"),
        ("read --id 1 --depth 1", "no --depth"),
        ("click --ref x", "@12"),
        ("click --type Buton", "did you mean Button"),
        ("clik --id 1", "did you mean click"),
    ],
)
def test_wrong_usage_needs_no_sandbox(sbx, words, complaint):
    assert complaint in sbx.error("ui", *words.split(), status=2, code="invalid_request")
