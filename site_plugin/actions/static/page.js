// Connects the page that is showing to an outbox, which local.js or outbox.js provides.
// An outbox has `state` (assets/actions.json), `entries`, `problem` and `addRequest`, and dispatches "change".
import { createElement, describeRequest, loadTemplates } from "./elements.js";
import { openForm } from "./forms.js";
import { getSelectedDate, renderToday } from "./today.js";

const MAX_SUMMARY_LENGTH = 60;
// The items that a request has acted on. Their rows stay disabled until the page is replaced by a newer one.
const actedIds = new Set();

const readValues = ({ dataset }) => ({ subject: dataset.subject, ...JSON.parse(dataset.values ?? "{}") });
const getTargetId = ({ id, reference }) => id ?? reference;

export const describeEntry = ({ request, subject }) =>
  describeRequest({ ...request, arguments: { ...request.arguments, id: request.arguments.id && subject } });

// Returns whether the build that `state` describes holds the outcome of `entry`.
export function isSettled({ request, status }, { appliedIdSuffixes, appliedBefore, failedIds }) {
  if (appliedIdSuffixes.some((suffix) => request.id.endsWith(suffix))) return true;
  if (failedIds.includes(request.id) || status === "queued") return false;
  return status === "failed" || Date.parse(request.created_at) < Date.parse(appliedBefore);
}

function markButtons(requests) {
  for (const button of document.querySelectorAll("button[data-values]")) {
    const targetId = getTargetId(readValues(button));
    if (!targetId) continue;
    const isPending = requests.some(({ arguments: { id, text } }) => id === targetId || text?.endsWith(targetId));
    button.dataset.label ??= button.textContent;
    button.disabled = isPending || actedIds.has(targetId);
    button.textContent = isPending ? "Pending" : button.disabled ? "Done" : button.dataset.label;
    button.ariaLabel = `${button.textContent}: ${button.dataset.subject}`;
  }
}

// The build never publishes a request's text, but the device that sent it still has it.
function showFailedTexts(entries) {
  for (const row of document.querySelectorAll("li[data-failed-id]")) {
    const entry = entries.find(({ request }) => request.id === row.dataset.failedId);
    if (entry) row.querySelector("small").textContent = describeEntry(entry);
  }
}

function renderStatus(outbox, entries) {
  const bar = document.querySelector(".action-status");
  if (!bar) return;
  bar.hidden = !entries.length && !outbox.unreadableCount;
  bar.classList.toggle("stale", Boolean(outbox.problem));
  const latest = entries.length ? describeEntry(entries.at(-1)) : "";
  const summary = latest.length > MAX_SUMMARY_LENGTH ? `${latest.slice(0, MAX_SUMMARY_LENGTH)}…` : latest;
  const count = entries.length + (outbox.unreadableCount ?? 0);
  const text = bar.hidden ? "" : [`${count} pending`, summary, outbox.problem?.summary].filter(Boolean).join(" · ");
  // A live region announces every assignment.
  if (bar.firstElementChild.textContent !== text) bar.firstElementChild.textContent = text;
}

function renderPending(outbox) {
  const entries = outbox.entries.filter(({ status }) => status !== "failed");
  const requests = entries.map(({ request }) => request);
  renderToday(outbox, requests);
  markButtons(requests);
  showFailedTexts(outbox.entries);
  renderStatus(outbox, entries);
}

// Adds the controls that every page has. Call it once for each page.
export function decoratePage(outbox) {
  loadTemplates(outbox.state.forms);
  actedIds.clear();
  if (!document.querySelector(".action-status")) {
    document.querySelector("header .brand")?.after(createElement("capture-button"));
    document.body.append(createElement("status"));
    const settingsButton = createElement("settings-button");
    if (settingsButton) document.querySelector("[data-built]")?.prepend(settingsButton);
    else document.querySelector("[data-open-outbox]").remove();
  }
  renderPending(outbox);
}

// Registers the listeners that outlive a page. Call it once for each document.
export function connectOutbox(outbox) {
  outbox.addEventListener("change", () => renderPending(outbox));
  outbox.addEventListener("settle", ({ detail }) => actedIds.add(detail.arguments.id));
  document.addEventListener("visibilitychange", () => renderPending(outbox));
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-form]");
    if (!button) return;
    const date = getSelectedDate();
    openForm(outbox, button.dataset.form, { ...(date && { date }), ...readValues(button) });
  });
}
