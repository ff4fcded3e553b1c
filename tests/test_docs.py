import re
import shlex
import subprocess
from itertools import dropwhile, groupby

import pytest

from harness import ROOT, SBX

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINK = r"""(?:\]\(|<img src=")(?!https?:)([^)#"]*)#?([^)"]*)"""
SKILL = ROOT / "skills/sbx/SKILL.md"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(LINK, page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def lines_of_code(page):
    """What a page gives as code, less the output in a transcript."""
    parts = re.split(r"^ *```(\w*)\n", page.read_text(), flags=re.M)
    for prose in parts[::4]:
        yield from (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose))
    for language, block in zip(parts[1::4], parts[2::4]):
        lines = block.replace("\\\n", "").splitlines()
        if language == "console":
            yield from (line[2:] for line in lines if line[:2] in ("$ ", "> "))
        elif language in ("sh", "text", "powershell", ""):
            yield from (line.strip() for line in lines)


def commands_in(line):
    """The arguments of each call of sbx in a line for a shell."""
    is_diagram = "─" in line
    if is_diagram or not re.search(r"(^|[ /(])sbx(\.exe)? [a-z-]", line):
        return
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_joint, group in groupby(lexer, lambda word: bool(re.fullmatch(r"[();<>|&]+", word))):
        words = list(dropwhile(lambda word: re.match(r"\w+=", word), group))
        if not is_joint and words and re.fullmatch(r"(.*/)?sbx(\.exe)?", words[0]):
            # A synopsis has brackets around what is optional.
            yield [word.strip("[]…") for word in words[1:] if word.strip("[]…")]


@pytest.mark.parametrize("page", [*PAGES, SKILL], ids=lambda page: page.name)
def test_commands_parse(page):
    """With --help, sbx reads all of a command line and does nothing."""
    complaints = []
    for words in {tuple(words) for line in lines_of_code(page) for words in commands_in(line)}:
        if words[:1] == ("help",):
            words = tuple(word for word in words if not word.isupper())
        run = subprocess.run([SBX, "--help", *words], capture_output=True, text=True)
        if run.returncode:
            complaints.append((" ".join(words), run.stderr))
    assert complaints == []


def test_commands_are_found():
    found = [words for line in lines_of_code(PAGES[0]) for words in commands_in(line)]
    assert ["job", "--", "npm", "test"] in found and ["changes"] in found
