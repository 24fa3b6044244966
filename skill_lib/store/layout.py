"""Where things are in a workspace. Paths are relative to its root, with forward slashes."""

INDEX = "MEMORY.md"
PROFILE = "USER.md"

NOTES = "memory"
CORE = "memory/core.md"
WORKING_MEMORY = "memory/working-memory.md"
DECISIONS = "memory/decisions.md"
PREFERENCES = "memory/preferences.md"
ABOUT_THE_OWNER = "memory/profile.md"
AGENDA = "memory/agenda.md"
ENTITIES = "memory/entities.md"
OBSERVATIONS = "memory/observations.md"
HANDOFF = "memory/current-handoff.md"
OLDER_HANDOFF = "memory/handoff.md"
HANDOFFS = "memory/handoffs"
SESSION_STATE = "memory/SESSION-STATE.md"
WORKING_BUFFER = "memory/working-buffer.md"
BRAINS = "memory/projects"
ARCHIVE = "memory/archive"

LESSONS = ".learnings"
LEARNINGS = ".learnings/LEARNINGS.md"
ERRORS = ".learnings/ERRORS.md"
FEATURE_REQUESTS = ".learnings/FEATURE_REQUESTS.md"

PARA = "life"
ENHANCER_STORE = "knowledge-base/vectors/metadata.json"  # memory-enhancer's, which we only read

OURS = ".memory-system"
CONFIG = ".memory-system/config.json"
MACHINE = ".memory-system/machine.json"  # settings that hold on this machine alone
LOCK = ".memory-system/lock"
WORKER_LOCK = ".memory-system/worker.lock"  # held while a worker serves this workspace
FORGET_LOCK = ".memory-system/forget.lock"
REFLECT_LOCK = ".memory-system/reflect.lock"
IMPORT_LOCK = ".memory-system/import.lock"
IMPORTS = ".memory-system/imports"  # a marker for each
FORGETTING = ".memory-system/forgetting.json"  # there only while a `forget` is unfinished
BACKUPS = ".memory-system/backups"
QUESTIONS = ".memory-system/cache/questions"  # a prompt, while the plugin fetches it
JOURNAL = ".memory-system/journal"
STATE = ".memory-system/state"
CACHE = ".memory-system/cache"
REPORTS = ".memory-system/reports"
CONVERSATIONS = ".memory-system/conversations"
CORRECTIONS = ".memory-system/corrections.jsonl"  # of format 1; only read
FORGOTTEN = ".memory-system/forgotten.jsonl"
MOVES = ".memory-system/moves.jsonl"
# The lines of our folder's .gitignore that let those two travel.
LEDGERS_IN_GIT = tuple(f"!{path.rpartition('/')[2]}" for path in (FORGOTTEN, MOVES))

# What we write on every machine, so that git must keep the lines of both. Patterns as in .gitattributes.
JOINED = (
    *(INDEX, CORE, WORKING_MEMORY, DECISIONS, PREFERENCES, ABOUT_THE_OWNER, AGENDA, ENTITIES, OBSERVATIONS),
    *(HANDOFF, SESSION_STATE, WORKING_BUFFER, LEARNINGS, ERRORS, FEATURE_REQUESTS, CONFIG, FORGOTTEN, MOVES),
    *(f"{NOTES}/[0-9][0-9][0-9][0-9]-*.md", f"{HANDOFFS}/*.md", f"{BRAINS}/**/*.md", f"{ARCHIVE}/**/*.md"),
)
NOTE_FOLDERS = (NOTES, LESSONS, PARA, CONVERSATIONS)
# The host's and the owner's: no command writes these.
NEVER_WRITTEN = ("SOUL.md", "AGENTS.md", "TOOLS.md")
THEIRS_ALONE = (*NEVER_WRITTEN, PROFILE)  # that one is only ever created
