// The agent's memory tools, and the record of its other calls. The worker decides who may use them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { remember, textOf } from "./runs.js";

const CALLS_IN_A_RUN = 200; // the last ones count
const CALL_CHARS = 20_000;

export function definitions(folder) {
  return JSON.parse(readFileSync(join(folder, "tools.json"), "utf8"));
}

/** A tool is not told whose turn it is in; the hook before it is. */
export function noteCaller(ledger, event, ctx) {
  remember(ledger.callers, `${ctx.sessionKey} ${event.toolCallId ?? ctx.toolCallId}`, event.runId ?? ctx.runId);
}

/** The run that made a call, with all who wrote to its session meanwhile. Undefined outside a turn. */
export function callerOf(ledger, sessionKey, callId) {
  const key = `${sessionKey} ${callId}`;
  const run = ledger.runs.get(ledger.callers.get(key));
  ledger.callers.delete(key);
  return run?.origin && speakersOf(ledger, run);
}

export function speakersOf(ledger, { workspace, origin, began }) {
  const writers = [...(ledger.writers.get(origin.session_key)?.values() ?? [])];
  return { workspace, origin, began, joined: writers.filter(({ at }) => at >= began).map(({ who }) => who) };
}

export function noteCall(ledger, event, ctx) {
  const runId = event.runId ?? ctx.runId;
  const call = callOf(event.toolName, event.params, event.result, event.error);
  if (call) remember(ledger.calls, runId, [...(ledger.calls.get(runId) ?? []), call].slice(-CALLS_IN_A_RUN));
}

/** Undefined while it is not known how the call ends. */
export function callOf(tool, params, result, error) {
  const { status, exitCode } = result?.details ?? {};
  if (["running", "approval-pending"].includes(status)) return;
  // The host takes a command that ran to its end for a success, whatever its exit code.
  const why = error || exitCode ? textOf(result ?? {}) || String(error || exitCode) : "";
  const given = typeof params?.command === "string" ? params.command : JSON.stringify(params ?? {});
  return { tool, arguments: given.slice(0, CALL_CHARS), error: why.slice(-CALL_CHARS) };
}
