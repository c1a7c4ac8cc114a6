// Creates a request's file through GitHub's Contents API.
import { encodeText } from "./storage.js";

const REQUEST_TIMEOUT_MS = 20_000;
// GitHub asks for at least a minute after a secondary rate limit, then for longer each time, and for an end to retries.
const REFUSAL_DELAY_MS = 60_000;
const MAX_REFUSAL_RETRIES = 5;

// `summary` fits the status bar. `retryAt` is the earliest time to send again, and `needsUser` stops the retries.
export class SendError extends Error {
  constructor(summary, message, options = {}) {
    super(message);
    Object.assign(this, { summary }, options);
  }
}

const encodeBase64 = (text) => btoa(Array.from(encodeText(text), (byte) => String.fromCharCode(byte)).join(""));
const createOfflineError = () =>
  new SendError("No connection", "GitHub cannot be reached. The actions are sent when the chart is open and online.", {
    isOffline: true,
  });

// Returns the delay that `headers` ask for, or 0.
function getRequestedDelayMs(headers) {
  const resetAt = headers.get("x-ratelimit-remaining") === "0" && headers.get("x-ratelimit-reset") * 1000;
  return headers.get("retry-after") * 1000 || (resetAt ? Math.max(resetAt - Date.now(), REFUSAL_DELAY_MS) : 0);
}

// `refusalCount` is the number of refusals since the last success, without this one.
function createRefusalError(summary, reason, headers, refusalCount) {
  if (refusalCount >= MAX_REFUSAL_RETRIES) {
    const advice = `${reason} Press Send now to try again, or discard the oldest unsent action.`;
    return new SendError("GitHub keeps refusing", advice, { isRefusal: true, needsUser: true });
  }
  const [requestedMs, backoffMs] = [getRequestedDelayMs(headers), REFUSAL_DELAY_MS * 2 ** refusalCount];
  const retryAt = Date.now() + (refusalCount ? Math.max(requestedMs, backoffMs) : requestedMs || backoffMs);
  const time = new Date(retryAt).toLocaleTimeString([], { timeStyle: "short" });
  return new SendError(summary, `${reason} Sending resumes at ${time}.`, { isRefusal: true, retryAt });
}

function createResponseError({ status, headers, type }, message, repository, refusalCount) {
  if (status === 401) {
    const advice = "The token has expired or was revoked. Create a new one, and paste it below.";
    return new SendError("The token has expired", advice, { needsUser: true, needsToken: true });
  }
  if (status === 429 || (status === 403 && (headers.has("retry-after") || /rate limit/i.test(message)))) {
    return createRefusalError("Rate limit", "GitHub's rate limit is reached.", headers, refusalCount);
  }
  // Push protection also reports a rule violation, which the user must not be told to bypass.
  if (status === 409 && /secret detected/i.test(message)) {
    const advice = "GitHub detected a secret in the oldest unsent action. Discard it, then press Send now for any others.";
    return new SendError("GitHub detected a secret", advice, { needsUser: true });
  }
  if (/protected branch|rule violation|pull request|status check/i.test(message)) {
    const advice = `The default branch of ${repository} is protected. Let yourself and GitHub Actions bypass its rules, then press Send now.`;
    return new SendError("The branch is protected", advice, { needsUser: true });
  }
  if (status === 403 || status === 404) {
    const advice = `The token cannot write to ${repository}. Give it that repository, with Contents: Read and write, or paste another.`;
    return new SendError("The token has no access", advice, { needsUser: true, needsToken: true });
  }
  if (type === "opaqueredirect") {
    const advice = `${repository} has moved. Rebuild the chart with its new name.`;
    return new SendError("The repo has moved", advice, { needsUser: true });
  }
  const reason = `GitHub answered with status ${status}. ${message}`;
  // A 409 means that another commit reached the branch first. A 422 means an invalid request, or too many.
  if (status === 409 || status >= 500) return new SendError("Trying again", reason);
  return createRefusalError("Trying again later", reason, headers, refusalCount);
}

// Resolves once the file of `request` exists. Throws `SendError` otherwise.
export async function sendRequest({ api_url, repository, inbox_directory }, token, request, refusalCount) {
  if (!navigator.onLine) throw createOfflineError();
  const path = `${inbox_directory}/${request.id}.json`.split("/").map(encodeURIComponent).join("/");
  const content = encodeBase64(`${JSON.stringify(request)}\n`);
  const response = await fetch(`${api_url}/repos/${repository}/contents/${path}`, {
    method: "PUT",
    headers: { Accept: "application/vnd.github+json", Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify({ message: `Request ${request.operation} from the chart`, content }),
    credentials: "omit",
    redirect: "manual",
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => {
    throw createOfflineError();
  });
  if (response.status === 201) return;
  const { message = "" } = await response.json().catch(() => ({}));
  // The file exists, so an earlier attempt arrived and its reply was lost.
  if (response.status === 422 && /"sha" wasn't supplied/.test(message)) return;
  throw createResponseError(response, message, repository, refusalCount);
}
