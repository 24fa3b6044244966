"""Conversations in the shapes of ChatGPT's and Claude's data exports."""

import json
import zipfile
from datetime import datetime

CLAUDE_ROOT = "00000000-0000-4000-8000-000000000000"


def node(role, parts, at=None, content_type="text", **fields):
    content = {"content_type": content_type, "parts": parts if isinstance(parts, list) else [parts]}
    message = {"author": {"role": role}, "create_time": at, "content": content, "recipient": "all"}
    return message | {"metadata": {}} | fields


def chatgpt(day, *said, name=None):
    """`said` has the owner's messages, each of which is answered, or whole nodes."""
    began = datetime.fromisoformat(f"{day}T02:00:00+00:00").timestamp()
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None, "children": []}}, "root"
    for each in said:
        messages = [node("user", each), node("assistant", "Sure.")] if isinstance(each, str) else [each]
        for message in messages:
            key = f"n{len(mapping)}"
            message = message | {"create_time": message["create_time"] or began + 30.5 * len(mapping)}
            mapping[key] = {"id": key, "message": message, "parent": parent, "children": []}
            mapping[parent]["children"].append(key)
            parent = key
    return {"conversation_id": name or day, "create_time": began, "mapping": mapping, "current_node": parent}


def claude(day, *said):
    messages = []
    for sender, text in (pair for each in said for pair in (("human", each), ("assistant", "Sure."))):
        messages.append(
            {
                "uuid": f"m{len(messages)}",
                "parent_message_uuid": messages[-1]["uuid"] if messages else CLAUDE_ROOT,
                "sender": sender,
                "text": text,
                "content": [{"type": "text", "text": text}],
                "created_at": f"{day}T02:{len(messages):02}:00.548091Z",
                "attachments": [],
            }
        )
    return {"uuid": day, "created_at": f"{day}T02:00:00.000000Z", "chat_messages": messages}


def saved(file, *conversations):
    """As a zip, if that is the file's suffix."""
    if file.suffix == ".zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr("user.json", "{}")
            packed.writestr("conversations.json", json.dumps(conversations))
    else:
        file.write_text(json.dumps(conversations), "utf-8")
    return file
