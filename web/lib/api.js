// The HTTP API. The token travels in a header, and is never part of an address.

const TOKEN_KEY = "menagerie.token";

/** A refusal by the server, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} code The server's `error_code`.
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** The page's own copy. Its socket outlives a sign-out in another tab, so its stop must too. */
let ownToken = localStorage.getItem(TOKEN_KEY);

export const token = () => ownToken;

/** Whether another tab has signed out, or in as someone else. */
export const isTokenOutdated = () => localStorage.getItem(TOKEN_KEY) !== ownToken;

/** @param {string | null} value */
export function setToken(value) {
  ownToken = value || null;
  if (value) localStorage.setItem(TOKEN_KEY, value);
  else localStorage.removeItem(TOKEN_KEY);
}

/**
 * A tag for routes, which escapes what is put into them: path`/creature/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * @param {string} method
 * @param {string} route Below `/api/v1`.
 * @param {unknown} [body] A blob goes as it is, and anything else as JSON.
 * @param {{headers?: Record<string, string>, signal?: AbortSignal}} [options]
 */
export async function request(method, route, body, { headers = {}, signal } = {}) {
  const secret = token();
  const response = await fetch(`/api/v1${route}`, {
    method,
    signal,
    cache: "no-store",
    // A page that closes still has to end its playback.
    keepalive: method === "DELETE",
    headers: secret ? { authorization: `Bearer ${secret}`, ...headers } : headers,
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, "unreachable", "The server cannot be reached.");
  });
  if (response.ok) return response;
  const status = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw new ApiError(response.status, status.error_code, status.message);
}

/** The WebSocket keeps this up to date. */
export const connection = { isLost: false };

/**
 * A stalled network would deliver a command when it heals, and start something that nobody expects any more.
 * @param {string} method
 * @param {string} route
 */
const isHarmlessLate = (method, route) => method === "GET" || method === "DELETE" || /\/(stop|finish)$/.test(route);

/**
 * Callers name the answer's type.
 * @param {string} method
 * @returns {<Answer = unknown>(route: string, body?: unknown) => Promise<Answer>}
 */
const verb = (method) => async (route, body) => {
  if (connection.isLost && !isHarmlessLate(method, route)) {
    throw new ApiError(0, "unreachable", "That was not sent, because the connection is lost.");
  }
  return (await request(method, route, body)).json();
};

export const api = {
  get: verb("GET"),
  post: verb("POST"),
  put: verb("PUT"),
  patch: verb("PATCH"),
  delete: verb("DELETE"),
};

/**
 * @template [Item=unknown]
 * @param {string} route
 * @returns {Promise<Item[]>}
 */
export async function list(route) {
  return /** @type {{items: Item[]}} */ (await api.get(route)).items;
}
