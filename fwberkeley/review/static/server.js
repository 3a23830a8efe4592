// Talking to the server, and showing when it is gone.

import { find } from "./dom.js";

export class Refusal extends Error {
  constructor(message, isOutdated) {
    super(message);
    this.isOutdated = isOutdated;
  }
}

const PATIENCE = 30_000;

export async function ask(name, body = {}) {
  const { response, answer } = await post(name, body);
  find("#lost").hidden = Boolean(response);
  document.body.classList.toggle("is-lost", !response);
  if (!response) throw new Refusal("The server is gone, so this may not be saved.");
  if (!response.ok) throw new Refusal(answer.error ?? `The server failed (${response.status}).`, response.status === 409);
  return answer;
}

async function post(name, body) {
  try {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE),
    });
    // A later server on the same port has another token.
    return response.status === 403 ? {} : { response, answer: await response.json().catch(() => ({})) };
  } catch {
    return {};
  }
}
