// Gathers what the host tells of a turn across several hooks. The worker decides what it means.

const REMEMBERED = 500; // of each kind; the oldest go first
const MESSAGE_CHARS = 200_000;
const CONTEXT_CHARS = 1_000_000;
const API_RUN = /^(chatcmpl|resp)_/; // a caller may choose its session and its channel, but not this
export const OWN_CHANNELS = ["", "webchat", "cli", "tui", "node"];

/** Plain data, so that it outlives a reload of this code. */
export function emptyLedger() {
  const kinds = ["runs", "running", "spawners", "arrivals", "groups", "clients", "writers", "callers", "calls"];
  return Object.fromEntries(kinds.map((kind) => [kind, new Map()]));
}

export function remember(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > REMEMBERED) map.delete(map.keys().next().value);
  return value;
}

export function noteArrival(ledger, event, ctx) {
  remember(ledger.arrivals, arrivalKey(ctx.sessionKey, event.content), event.timestamp);
  // A message can join a turn that is running, and steer it.
  const sender = String(event.senderId ?? ctx.senderId ?? "");
  const chat = { chat_id: ctx.conversationId ?? "", chat_type: event.isGroup ? "group" : "" };
  const who = { channel: ctx.channelId ?? "", sender, ...chat };
  const writers = remember(ledger.writers, ctx.sessionKey, ledger.writers.get(ctx.sessionKey) ?? new Map());
  remember(writers, JSON.stringify(who), { who, at: Date.now() });
  // A session's chat type follows its newest message, which need not be the one being answered.
  if (event.isGroup) remember(ledger.groups, `${ctx.channelId}:${ctx.conversationId}`, true);
}

/** Only the host's record of a message tells that a client of the gateway sent it, and who had signed in there. */
export function noteRecord(ledger, message) {
  const runId = /^(.+):user$/.exec(message.idempotencyKey ?? "")?.[1];
  const { channel, sender, is_admin } = authorOf(message);
  if (message.role === "user" && runId && OWN_CHANNELS.includes(channel)) {
    remember(ledger.clients, runId, { sender, is_admin });
  }
}

/** The message's own time, which the host's transcript has too. */
export function sentAt(ledger, ctx, prompt) {
  const key = arrivalKey(ctx.sessionKey, prompt);
  const time = ledger.arrivals.get(key);
  ledger.arrivals.delete(key);
  return time ?? Date.now();
}

export function originOf(ledger, ctx, entry) {
  const channel = ctx.channel ?? ctx.messageProvider ?? "";
  return {
    session_key: ctx.sessionKey ?? "",
    chat_type: ledger.groups.has(`${channel}:${ctx.chatId}`) ? "group" : (entry.chatType ?? ""),
    spawned_by: entry.spawnedBy ?? "",
    trigger: ctx.trigger ?? "",
    provenance: ctx.inputProvenance?.kind ?? "",
    ...speakerOf(ledger.clients.get(ctx.runId), channel, ctx),
  };
}

function speakerOf(client, channel, ctx) {
  if (API_RUN.test(ctx.runId)) return { channel: "api", sender: "" };
  if (!client) return { channel, sender: String(ctx.senderId ?? ""), chat_id: String(ctx.chatId ?? "") };
  if (OWN_CHANNELS.includes(channel)) return { channel, ...client };
  // A client's turn inherits the route of its session's last message. In one person's session, they read on.
  const isTheirs = client.is_admin && /:(direct|dm):/.test(ctx.sessionKey);
  return isTheirs ? { channel, sender: String(ctx.chatId ?? "") } : { channel: "", ...client };
}

/** A command does not update its session's entry, so its own address says where it was typed. */
export function originOfCommand(ctx, entry) {
  let chatType = entry.chatType ?? "direct";
  if (/:(group|channel):/.test(ctx.from)) chatType = "group";
  else if (ctx.from === `${ctx.channel}:${ctx.senderId}`) chatType = "direct";
  const [channel, sender] = [ctx.channel ?? "", String(ctx.senderId ?? "")];
  const who = { channel, sender, chat_id: ctx.from ?? "", is_admin: ctx.gatewayClientScopes?.includes("operator.admin") };
  return { session_key: ctx.sessionKey ?? "", chat_type: chatType, ...who };
}

/** For a sub-agent, or the turn that hears its result: the origin of the turn that began it all. */
export function spawnerOf(ledger, ctx, entry) {
  return (
    ledger.spawners.get(ctx.sessionKey) ??
    ledger.spawners.get(ctx.inputProvenance?.sourceSessionKey) ??
    ledger.running.get(entry.spawnedBy) // the child can start before its parent hears that it has
  );
}

/** All that the model can already read. */
export function contextOf(messages) {
  return messages.map(textOf).join("\n").slice(-CONTEXT_CHARS);
}

/** What was said in a run. Only a message that joined it while it ran names its sender. */
export function saidSince(messages, startedAt) {
  const said = messages.filter((message) => message.role === "user" || message.role === "assistant");
  const first = said.findIndex((message) => message.timestamp >= startedAt);
  return (first < 0 ? [] : said.slice(first)).map((message) => ({
    role: message.role,
    text: clipped(textOf(message)),
    time: message.timestamp,
    ...authorOf(message),
  }));
}

export function clipped(text) {
  return text.slice(0, MESSAGE_CHARS);
}

function authorOf({ __openclaw: { senderId, senderIsOwner, transport } = {} }) {
  const channel = transport?.channel ?? (transport?.clients ? "webchat" : "");
  return { channel, sender: String(senderId ?? ""), is_admin: senderIsOwner === true };
}

export function textOf({ content, summary }) {
  if (!Array.isArray(content)) return String(content ?? summary ?? "");
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function arrivalKey(sessionKey, text) {
  return `${sessionKey} ${String(text).slice(0, 200)}`;
}
