// Asks the owner's own model through the host, which holds the keys.

/** `{text, input_tokens, output_tokens}`, or `{error}`. Never rejects. */
export async function complete(llm, { prompt, model, tokens, seconds }, agentId) {
  const request = {
    messages: [{ role: "user", content: prompt }],
    purpose: "memory-system",
    maxTokens: tokens,
    // No tools and no history. Unlike a direct call, it also reaches a model behind a CLI or a subscription.
    execution: { mode: "isolated-agent-runtime", timeoutMs: Math.ceil(seconds * 1000) },
    ...(model && { model }),
    ...(agentId && { agentId }),
  };
  try {
    const { text, usage = {} } = await llm.complete(request);
    const input = (usage.inputTokens ?? 0) + (usage.cacheReadTokens ?? 0);
    return { text, input_tokens: input, output_tokens: usage.outputTokens ?? 0 };
  } catch (error) {
    return { error: String(error?.message ?? error) };
  }
}
