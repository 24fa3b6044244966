"""Stands in for the `openclaw` command of a host whose gateway is up. Its cron is a file."""

import json
import os
import sys
from pathlib import Path

CRON = Path(os.environ["OPENCLAW_STATE_DIR"], "cron.json")


def declared(words):
    def after(flag):
        return words[words.index(flag) + 1]

    job = {"id": after("--name"), "declarationKey": after("--declaration-key"), "enabled": True}
    job["payload"] = {"argv": json.loads(after("--command-argv"))}
    if "--every" in words:
        job["schedule"] = {"kind": "every", "everyMs": 3_600_000}
    else:
        job["schedule"] = {"kind": "cron", "expr": after("--cron")}
    return job


def answer(words, jobs):
    match words:
        case ["agents", "list", *_]:
            return [{"id": "main", "workspace": os.environ["OPENCLAW_MEM_ROOT"]}]
        case ["cron", "add", *_]:
            job = declared(words)
            jobs[job["id"]] = job
            return {"job": job}
        case ["cron", "list", *_]:
            return {"jobs": list(jobs.values())}
        case ["cron", "rm", name, *_]:
            return jobs.pop(name)
        case ["gateway", "call", "memory-system.status", *_]:
            return {"hooks": True, "worker": True, "fault": None}
        case ["--version"]:
            return os.environ.get("SCRIPTED_VERSION", "OpenClaw 2026.9.6 (1a2b3c4)")
        case ["config" | "plugins", *_]:
            return {}
    sys.exit(f"Not in the script: {words}")


if __name__ == "__main__":
    jobs = json.loads(CRON.read_bytes()) if CRON.exists() else {}
    print(json.dumps(answer(sys.argv[1:], jobs)))
    CRON.write_text(json.dumps(jobs))
