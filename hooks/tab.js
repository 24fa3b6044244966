// The owner's page as a tab of the Control UI. The host's frame holds a grant to read, so the tab only reads.
import { isTeam, phrasesOf } from "./outage.js";

const ROOT = "/plugins/memory-system/";
const VIEW_MS = 60_000;

export function register(api, plugin) {
  const agents = plugin.agents(api.config);
  api.registerHttpRoute({
    path: ROOT,
    match: "prefix",
    auth: "gateway",
    handler: (request, response) => answer(plugin, request, response).then(() => true),
  });
  for (const agentId of agents) {
    const workspace = api.runtime.agent.resolveAgentWorkspaceDir(api.config, agentId);
    const label = phrasesOf(workspace, plugin.pack, "page").tab ?? "Memory";
    api.session.controls.registerControlUiDescriptor({
      surface: "tab",
      id: `memory-${agentId}`,
      label: agents.length > 1 ? `${label} · ${agentId}` : label,
      icon: "brain",
      group: "agent",
      path: `${ROOT}${encodeURIComponent(agentId)}/known`,
      requiredScopes: ["operator.admin"],
    });
  }
}

async function answer(plugin, request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://gateway");
  const [agentId, view = ""] = pathname.slice(ROOT.length).split("/");
  if (request.method !== "GET") return response.writeHead(405, { Allow: "GET" }).end();
  if (plugin.stopped || !plugin.agents().includes(agentId)) return response.writeHead(404).end();
  const { config } = plugin;
  // Where people sign in under their own names, or not at all, being let in does not make one the owner.
  const isOwner = !isTeam(config) && config.gateway?.auth?.mode !== "none";
  const question = { op: "view", workspace: plugin.workspace({ agentId }), view, is_owner: isOwner };
  const page = await plugin.worker().call({ ...question, query: Object.fromEntries(searchParams) }, VIEW_MS);
  if (page?.status) return response.writeHead(page.status, page.headers).end(page.body);
  const text = phrasesOf(question.workspace, plugin.pack, "page").no_worker;
  response.writeHead(503, { "Content-Type": "text/plain; charset=utf-8" }).end(text);
}
