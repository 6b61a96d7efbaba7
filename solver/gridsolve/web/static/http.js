// Calls to the server. A refusal becomes an error with its reason and status; no answer at all has status 0.

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const isTemporary = (error) => error.status === 0 || error.status === 503;

async function call(address, options) {
  const response = await fetch(address, options).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return body;
  throw Object.assign(new Error(body?.error ?? "The server is not answering."), { status: body ? response.status : 0 });
}

export const get = (path, parameters = {}) => call(`/api/${path}?${new URLSearchParams(parameters)}`);

export function post(path, body, token) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  return call(`/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
}
