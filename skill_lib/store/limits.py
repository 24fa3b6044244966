"""The stated limits. docs/files.md lists them for users."""

# What every prompt pays for. More room means more context and a dearer turn.
INDEX_CHARS = 800
MEMORY_FILE_CHARS = 1_500
CORE_BYTES = 2_048  # the file stays under this
BRAIN_BYTES = 1_024  # the file stays under this
PROJECT_CHARS = 1_200  # a project's rules and open errors, after its Brain
BRIEF_CHARS = 4_000
RECALL_CHARS = 1_200
HOST_SHOWS_CHARS = 20_000  # the host cuts a longer MEMORY.md, and our block may be in the part that it drops

# Far above real use (notes of 207 KB, lines of 8,214 characters), and low enough to refuse quickly.
NOTE_BYTES = 16 * 1024 * 1024
ENTRY_CHARS = 20_000
QUERY_CHARS = 1_000_000
FORM_BYTES = 1024 * 1024  # from the page
TRANSCRIPT_LINE_BYTES = 8 * 1024 * 1024
CONVERSATION_CHARS = 30_000_000  # of one chat's JSON in a data export

JOURNAL_DAYS = 30
JOURNAL_RECORDS = 2_000
LOCK_WAIT_SECONDS = 30.0
AGENDA_DAYS = 3_660
