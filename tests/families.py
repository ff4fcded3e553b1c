"""Sandboxes by id, for tests that have several on one project."""

import json

from workspaces import listed


class Member:
    def __init__(self, project, status):
        self.project = project
        self.status = status
        self.id = status["sandbox"]

    def __call__(self, command, *words, **options):
        return self.project(command, "--sandbox", self.id, *words, **options)

    def json(self, command, *words, **options):
        return self.project.json(command, "--sandbox", self.id, *words, **options)

    def error(self, command, *words, **options):
        return self.project.error(command, "--sandbox", self.id, *words, **options)

    def sh(self, script, *words, status=0):
        done = self("exec", "--json", "--", "sh", "-ec", script, "sh", *words, status=status)
        return json.loads(done.stdout)["stdout"].strip()

    def fork(self, count=1, *flags):
        forks = self.json("fork", "--count", count, *flags)["sandboxes"]
        return [Member(self.project, status) for status in forks]

    def changes(self):
        return listed(self.json("changes")["changes"])


def founder(project, *flags, mode="overlay"):
    return Member(project, project.create(*flags, mode=mode))


def layers(sbx):
    return {path.name for path in sbx.home.glob("layers/*")} - {"lock"}


def running(sbx):
    return {each["sandbox"] for each in sbx.json("list")["sandboxes"]}


def all_have_ended(sbx):
    """One that is stopping is no longer listed, but still has its log and its layers."""
    return not running(sbx) and not any(sbx.home.glob("live/*"))
