// What the plugin says by itself when there is no worker to speak for it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { OWN_CHANNELS } from "./runs.js";

/** The cause and the fix in the owner's language, or null where memory is not set up. */
export function explain(fault, workspace, pack) {
  const settings = settingsOf(workspace);
  if (!settings) return null;
  const words = phrasesOf(workspace, pack, "hooks");
  const say = (key, otherwise) => (words[key] ?? otherwise).replace("{detail}", () => fault.detail);
  return {
    cause: say(`${fault.kind}_cause`, "The memory-system skill's files are gone."),
    fix: say(`${fault.kind}_fix`, "Install the skill again, then run its set-up."),
    lead: say("tell_owner", "Tell the owner this in a sentence or two:"),
    owners: [settings.owners ?? []].flat(),
  };
}

/** One file of templates/<lang>/words/, in that workspace's language. */
export function phrasesOf(workspace, pack, area) {
  const lang = settingsOf(workspace)?.lang === "zh" ? "zh" : "en";
  return readJson(join(pack, "templates", lang, "words", `${area}.json`)) ?? {};
}

/** Narrower than the worker's rule, which is not at hand: a notice holds paths, so it is not for others. */
export function isSurelyOwner(origin, config, owners) {
  const { session_key: key, channel, sender, trigger = "user" } = origin;
  if (trigger !== "user" || origin.provenance || origin.spawned_by) return false;
  if (!["", "direct"].includes(origin.chat_type) || /:(group|channel|subagent|cron):|incognito-/.test(key)) {
    return false;
  }
  if (OWN_CHANNELS.includes(channel)) {
    return origin.is_admin || (!isTeam(config) && ["", "cli", "gateway-owner"].includes(sender));
  }
  if (!sender) return false;
  const allowed = config.channels?.[channel]?.allowFrom ?? [];
  const named = config.commands?.ownerAllowFrom ?? (allowed.length === 1 ? allowed : []);
  return [...named, ...owners].some((owner) => [sender, `${channel}:${sender}`].includes(String(owner)));
}

/** Whether people sign in to the gateway under their own names. */
export function isTeam({ gateway }) {
  return Boolean(gateway?.roles) || gateway?.auth?.mode === "trusted-proxy";
}

function settingsOf(workspace) {
  return readJson(join(workspace, ".memory-system", "config.json"));
}

function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8").trimStart()); // trimming drops a BOM
  } catch (error) {
    return error.code === "ENOENT" ? null : {};
  }
}
