// The OpenClaw plugin: it passes the host's events to the Python worker, where the logic lives.
import { readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { complete } from "./model.js";
import { explain, isSurelyOwner } from "./outage.js";
import * as runs from "./runs.js";
import * as tab from "./tab.js";
import * as tools from "./tools.js";
import { Worker } from "./worker.js";

const ID = "memory-system";
const TURN_MS = 900; // all that one reply may wait for us, over both hooks
const PREPARE_MS = 500;
const COMMAND_MS = 5000;
const SELF_TEST_MS = 20_000;
const TOOL_MS = 120_000;
const LESSON_MS = 500;
const NOT_THE_OWNER = "Memory is the owner's alone, and is not available in this conversation.";
const NO_ANSWER = "Memory did not answer, so this may not have been done. The owner can type /memory to see why.";

// The host calls register() several times, each with fresh module state.
const shared = (globalThis[Symbol.for(ID)] ??= { worker: null, ledger: runs.emptyLedger(), told: null });
const ledger = Object.assign(shared.ledger, { ...runs.emptyLedger(), ...shared.ledger }); // an older release's has less

class Plugin {
  stopped = false;

  constructor(api) {
    this.api = api;
    this.pack = dirname(api.rootDir); // import.meta.url names the host's copy of this folder
    const policy = api.config.plugins?.entries?.[ID]?.hooks ?? {};
    this.allowed = policy.allowConversationAccess === true && policy.allowPromptInjection !== false;
  }

  get config() {
    return this.api.runtime.config.current();
  }

  worker() {
    return (shared.worker ??= new Worker({
      python: this.api.pluginConfig?.python || (process.platform === "win32" ? "python" : "python3"),
      launcher: join(this.pack, "scripts", "mem.py"),
      hello: () => ({ workspaces: this.workspaces(), allowed: this.allowed }),
      complete: (question) => this.complete(question),
      logger: this.api.logger,
    }));
  }

  stop() {
    this.stopped = true;
    shared.worker?.close();
    shared.worker = null;
  }

  agents(config = this.config) {
    const agents = Object.keys(config.agents?.entries ?? {});
    return agents.length ? agents : ["main"];
  }

  workspaces() {
    return this.agents().map((agentId) => this.workspace({ agentId }));
  }

  /** The agent's own: in a sandbox, ctx.workspaceDir can be a copy. */
  workspace(ctx) {
    const agentId = ctx.agentId ?? /^agent:([^:]+):/.exec(ctx.sessionKey)?.[1] ?? "main";
    return this.api.runtime.agent.resolveAgentWorkspaceDir(this.config, agentId);
  }

  entry({ agentId, sessionKey }) {
    return (sessionKey && this.api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })) || {};
  }

  describe(ctx) {
    const entry = this.entry(ctx);
    return {
      workspace: this.workspace(ctx),
      origin: runs.originOf(ledger, ctx, entry),
      spawner: runs.spawnerOf(ledger, ctx, entry),
      label: entry.label ?? "",
      started: entry.sessionStartedAt ?? 0,
      compactions: entry.compactionCount ?? 0,
    };
  }

  /** The last moment before the host reads MEMORY.md, so the time to bring our block up to date. */
  async prepare(ctx) {
    const began = Date.now();
    await this.worker().ask({ op: "prepare", ...this.describe(ctx) }, PREPARE_MS);
    runs.remember(ledger.runs, ctx.runId, { ...ledger.runs.get(ctx.runId), waited: Date.now() - began });
  }

  async prompt(event, ctx) {
    const [worker, turn] = [this.worker(), this.describe(ctx)];
    const prompt = runs.clipped(event.currentUserMessage ?? event.prompt ?? "");
    const earlier = ledger.runs.get(ctx.runId) ?? {}; // a retry builds the prompt again
    const run = { ...turn, prompt, sent: earlier.sent ?? runs.sentAt(ledger, ctx, prompt) };
    runs.remember(ledger.running, ctx.sessionKey, turn.spawner ?? turn.origin);
    const began = earlier.began ?? Date.now();
    const context = runs.contextOf(event.messages ?? []);
    const knownFault = worker.fault;
    const answer = await worker.ask({ op: "prompt", ...run, context }, TURN_MS - (earlier.waited ?? 0));
    runs.remember(ledger.runs, ctx.runId, { ...run, began, served: Boolean(answer) });
    if (answer) return { appendSystemContext: answer.system, prependContext: answer.beside };
    worker.missed();
    const isDown = knownFault || ["missing", "died"].includes(worker.fault.kind);
    return isDown ? { prependContext: this.outageNotice(worker.fault, turn) } : undefined;
  }

  /** Once for each fault in each session. */
  outageNotice(fault, { workspace, origin, started }) {
    const outage = explain(fault, workspace, this.pack);
    const occasion = [fault.kind, fault.detail, origin.session_key, started].join();
    if (!outage || shared.told === occasion || !isSurelyOwner(origin, this.config, outage.owners)) return;
    shared.told = occasion;
    return `<memory-system-notice>\n${outage.lead}\n- ${outage.cause} ${outage.fix}\n</memory-system-notice>`;
  }

  finish(event, ctx) {
    const run = ledger.runs.get(ctx.runId);
    ledger.running.delete(ctx.sessionKey);
    if (!run?.origin) return; // it began before the plugin was loaded, so who spoke is unknown
    const calls = ledger.calls.get(ctx.runId) ?? [];
    const { joined } = tools.speakersOf(ledger, run);
    ledger.calls.delete(ctx.runId);
    if (event.success) for (const kind of [ledger.runs, ledger.clients]) kind.delete(ctx.runId);
    const said = runs.saidSince(event.messages ?? [], run.began);
    return this.worker().tell({ op: "turn", ...run, served: run.served && event.success, said, calls, joined });
  }

  async useTool(tool, given, sessionKey, callId) {
    const caller = tools.callerOf(ledger, sessionKey, callId);
    if (!caller || this.stopped) throw new Error(NOT_THE_OWNER);
    const answer = await this.worker().call({ op: "tool", ...caller, tool, arguments: given }, TOOL_MS);
    if (!answer) throw new Error(NO_ANSWER);
    if (answer.text === undefined) throw new Error(answer.error ?? NOT_THE_OWNER);
    return { content: [{ type: "text", text: answer.text }], details: {} };
  }

  /** A failed call's result gets what was learned from the same failure before. */
  async withLessons({ toolName, args, result, isError }, ctx) {
    const run = ledger.runs.get(ctx.runId);
    const call = tools.callOf(toolName, args, result, isError);
    if (this.stopped || !run?.origin || !call?.error) return;
    const question = { op: "failed", ...tools.speakersOf(ledger, run), calls: [call] };
    const text = (await this.worker().ask(question, LESSON_MS))?.text;
    if (text) return { result: { ...result, content: [...result.content, { type: "text", text }] } };
  }

  /** An agent's notes go to its own model: another agent's may be with another provider. */
  async complete(question) {
    const agents = this.agents();
    const home = (agentId) => realpath(this.workspace({ agentId })).catch(() => "");
    const agentId = agents[(await Promise.all(agents.map(home))).indexOf(question.workspace)];
    if (!agentId) return { error: `No agent has the workspace ${question.workspace}` };
    return complete(this.api.runtime.llm, question, agents.length > 1 && agentId);
  }

  /** Without conversation access, a queued notice is the one way to reach the model. */
  async warnBlocked(ctx) {
    const where = { ...ctx, channel: ctx.channelId, chatId: ctx.conversationId };
    const turn = this.describe({ ...where, trigger: "user" });
    const text = (await this.worker().ask({ op: "blocked", ...turn }, TURN_MS))?.beside;
    const injection = { sessionKey: ctx.sessionKey, text, idempotencyKey: "blocked", ttlMs: 60_000 };
    if (text) await this.api.session.workflow.enqueueNextTurnInjection(injection);
  }

  async command(ctx) {
    const [worker, workspace] = [this.worker(), this.workspace(ctx)];
    const origin = runs.originOfCommand(ctx, this.entry(ctx));
    const answer = await worker.ask({ op: "command", workspace, origin }, COMMAND_MS);
    if (answer?.text) return answer;
    if (!answer) worker.missed();
    const outage = answer ? null : explain(worker.fault, workspace, this.pack);
    const isOwner = outage && isSurelyOwner(origin, this.config, outage.owners);
    return { text: isOwner ? `${outage.cause} ${outage.fix}` : `${origin.channel}:${origin.sender || origin.chat_id}` };
  }

  /** For `setup` and `health`: are the hooks allowed, and can the worker build this workspace's brief? */
  async selfTest(workspace = this.workspaces()[0]) {
    const worker = this.worker();
    const answer = await worker.ask({ op: "check", workspace }, SELF_TEST_MS);
    if (answer) return { hooks: this.allowed, worker: answer.ok === true, fault: answer.fault ?? null };
    worker.missed();
    const { cause = worker.fault.detail, fix = "" } = explain(worker.fault, workspace, this.pack) ?? {};
    return { hooks: this.allowed, worker: false, fault: { cause, fix } };
  }
}

export default {
  id: ID,
  register(api) {
    const plugin = new Plugin(api);
    const on = (hook, handler) => api.on(hook, (event, ctx) => (plugin.stopped ? undefined : handler(event, ctx)));
    const tell = (op, ctx) =>
      plugin.worker().tell({ op, workspace: plugin.workspace(ctx), session_key: ctx.sessionKey ?? "" });

    api.registerService({
      id: ID,
      start() {
        plugin.stopped = false;
        plugin.worker();
      },
      stop: () => plugin.stop(),
    });
    on("before_dispatch", async (event, ctx) => {
      runs.noteArrival(ledger, event, ctx);
      if (!plugin.allowed) await plugin.warnBlocked(ctx);
    });
    on("before_message_write", (event) => runs.noteRecord(ledger, event.message));
    on("before_model_resolve", (_, ctx) => plugin.prepare(ctx));
    on("before_prompt_build", (event, ctx) => plugin.prompt(event, ctx));
    on("agent_end", (event, ctx) => plugin.finish(event, ctx));
    const ours = tools.definitions(api.rootDir);
    const isOurs = (name) => ours.some((tool) => tool.name === name);
    for (const tool of ours) {
      const execute = (ctx) => (callId, given) => plugin.useTool(tool.name, given, ctx.sessionKey, callId);
      api.registerTool((ctx) => ({ ...tool, execute: execute(ctx) }), { name: tool.name });
    }
    on("before_tool_call", (event, ctx) => void (isOurs(event.toolName) && tools.noteCaller(ledger, event, ctx)));
    on("after_tool_call", (event, ctx) => void (isOurs(event.toolName) || tools.noteCall(ledger, event, ctx)));
    // The host withholds a result whose middleware throws.
    const withLessons = async (event, ctx) =>
      isOurs(event.toolName) ? undefined : plugin.withLessons(event, ctx).catch(() => {});
    api.registerAgentToolResultMiddleware(withLessons, { runtimes: ["openclaw", "codex"] });
    on("subagent_spawned", (_, ctx) => {
      const spawner = ledger.running.get(ctx.requesterSessionKey);
      if (spawner) runs.remember(ledger.spawners, ctx.childSessionKey, spawner);
    });
    // The host waits for these, and nothing it does depends on them.
    on("before_compaction", (_, ctx) => void tell("compaction", ctx));
    on("session_end", (event, ctx) => {
      // The conversation goes on after these three.
      if (!["compaction", "shutdown", "restart"].includes(event.reason)) void tell("end", ctx);
    });
    tab.register(api, plugin);
    api.registerCommand({
      name: "memory",
      description: "Show whether memory is working",
      requireAuth: false, // someone who is not yet named as the owner needs their id
      handler: (ctx) => plugin.command(ctx),
    });
    api.registerGatewayMethod(
      `${ID}.status`,
      async ({ params, respond }) => respond(true, await plugin.selfTest(params?.workspace)),
      { scope: "operator.read" },
    );
    // For commands. The question is in a file, since anyone on the machine can read a command line.
    api.registerGatewayMethod(
      `${ID}.complete`,
      async ({ params, respond }) => {
        const question = JSON.parse(await readFile(params.file, "utf8"));
        respond(true, await plugin.complete(question));
      },
      { scope: "operator.admin" },
    );
  },
};
