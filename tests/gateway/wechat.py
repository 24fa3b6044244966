"""As much of WeChat's bot API as Tencent's channel plugin uses."""

import contextlib
import json
import queue
import time

from .loopback import Service

CHANNEL, PACKAGE = "openclaw-weixin", "@tencent-weixin/openclaw-weixin"
OWNER, STRANGER = "o9cqOwner@im.wechat", "o9cqOther@im.wechat"


class WeChat(Service):
    def __init__(self):
        super().__init__()
        self.sent = []
        self._inbox = queue.SimpleQueue()

    def log_in(self, state):
        """What scanning the QR code leaves behind. With no user id in it, the plugin admits anyone."""
        accounts = state / CHANNEL / "accounts"
        accounts.mkdir(parents=True)
        (accounts.parent / "accounts.json").write_text('["bot"]')
        (accounts / "bot.json").write_text(json.dumps({"token": "scripted", "baseUrl": self.url}))

    def receive(self, text, sender):
        about = {"from_user_id": sender, "create_time_ms": int(time.time() * 1000), "context_token": "c"}
        self._inbox.put({**about, "item_list": [{"type": 1, "text_item": {"text": text}}]})

    def respond(self, path, fields):
        if path.endswith("/getupdates"):
            with contextlib.suppress(queue.Empty):
                return {"ret": 0, "msgs": [self._inbox.get(timeout=2)]}
        elif path.endswith("/sendmessage"):
            self.sent += [
                item["text_item"]["text"] for item in fields["msg"]["item_list"] if item["type"] == 1
            ]
        return {"ret": 0}
