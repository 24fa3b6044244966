import json
import os
import shlex
import sys
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from skill_lib.openclaw import schedule
from skill_lib.openclaw.schedule import crontab_lines
from skill_lib.openclaw.schedule.jobs import JOBS

WEDNESDAY = datetime(2026, 3, 4, 9, 15, tzinfo=ZoneInfo("Asia/Shanghai"))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no crontab")


@pytest.fixture
def server_in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def test_the_host_is_given_the_owners_times():
    crons = {name: job.cron(job.next_run(WEDNESDAY)) for name, job in JOBS.items() if job.at}

    assert crons == {"index": "0 1 * * *", "health": "0 8 * * *", "analyze": "30 2 * * 0"}
    assert [schedule.interval(job.hours) for job in JOBS.values() if not job.at] == ["6h", "30m"]


@posix_only
def test_a_crontab_gets_the_owners_times_on_the_servers_clock(server_in_utc):
    times = [" ".join(line.split()[:5]) for line in crontab_lines(Path("/notes"), WEDNESDAY)]

    assert times == ["0 */6 * * *", "*/30 * * * *", "0 17 * * *", "0 0 * * *", "30 18 * * 6"]


@posix_only
def test_a_folders_name_stays_text_in_a_crontab():
    folder = "/home/林 $(id) it's 100%; done"

    command = crontab_lines(Path(folder), WEDNESDAY)[0].split(" ", 5)[5]

    assert "%" not in command.replace("\\%", "")
    assert shlex.split(command.replace("\\%", "%"))[2:] == [
        "--workspace",
        folder,
        "schedule",
        "run",
        "checkpoint",
    ]


def test_with_no_gateway_install_prints_only_crontab_lines(run, memory):
    result = run("schedule", "install")

    assert [line.split()[-1] for line in result.stdout.splitlines()] == list(JOBS)
    assert "crontab -e" in result.stderr


def test_jobs_are_not_scheduled_where_memory_is_not_set_up(run):
    assert "Run `setup`" in run("schedule", "install", code=1).stderr


@pytest.mark.parametrize(
    ("channels", "owners", "expected"),
    [
        ({"telegram": {"allowFrom": ["42"]}}, [], "telegram:42"),
        ({"telegram": {"allowFrom": ["42", "43"]}}, [], ""),
        ({"telegram": {"allowFrom": ["*"]}}, ["42"], "telegram:42"),
        ({"telegram": {}, "discord": {}}, ["42"], ""),
        ({"telegram": {"enabled": False}, "feishu": {}}, ["telegram:42", "feishu:ou_7"], "feishu:ou_7"),
    ],
)
def test_reports_go_only_to_a_chat_that_is_surely_the_owners(workspace, channels, owners, expected):
    config = Path(os.environ["OPENCLAW_STATE_DIR"], "openclaw.json")
    config.write_text(json.dumps({"channels": channels}), "utf-8")
    workspace.config.set("owners", owners)

    assert schedule.recipient(workspace) == expected
