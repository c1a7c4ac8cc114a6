// The Today page: the plan as a checklist, and the day's facts, each with the requests that are still pending.
import { getLocalTime } from "./clock.js";
import { createElement, describeRequest, formatName, replaceRows } from "./elements.js";
import { createRequest } from "./forms.js";

const DOUBLE_TAP_MS = 600;
const ROUTINE_PREFIX = "routine.";
let latestTap = {};

export const getSelectedDate = () => document.querySelector(".day-picker")?.value;
const isRoutine = ({ field }) => field.startsWith(ROUTINE_PREFIX);

// Returns the plan of `date`. Without one, it returns the latest earlier plan, or else the routines that were logged.
function selectPlan(days, date) {
  const [planDate, { plan } = {}] = Object.entries(days).find(([day, { plan }]) => day <= date && plan.length) ?? [];
  if (plan) return { plan, note: planDate === date ? "" : `This day has no plan yet. This is the plan of ${planDate}.` };
  const routines = Object.values(days).flatMap(({ facts }) => facts.filter(isRoutine));
  const ids = new Set(routines.map(({ field }) => field.slice(ROUTINE_PREFIX.length)));
  const note = `This day has no plan yet. ${ids.size ? "These are your recent routines." : "memlint plan stores one."}`;
  return { plan: [...ids].map((id) => ({ id })), note };
}

async function logRoutine(outbox, date, field, status) {
  const isDoubleTap = latestTap.field === field && performance.now() - latestTap.time < DOUBLE_TAP_MS;
  if (isDoubleTap) return;
  latestTap = { field, time: performance.now() };
  const request = createRequest({ operation: "log", field, date, ...(status ? { value: status } : { remove: true }) });
  await outbox.addRequest(request).catch((error) => alert(error.message));
}

function createPlanRow(outbox, date, item, facts, pendingRequests) {
  const field = ROUTINE_PREFIX + item.id;
  const pending = pendingRequests.findLast((request) => request.arguments.field === field)?.arguments;
  const [status] = ((pending ?? facts.find((fact) => fact.field === field))?.value ?? "").split(" ");
  const duration = item.duration_min && `${item.duration_min} min`;
  const details = [pending && "Pending", status === "skipped" && "Skipped", item.expected_window, duration, item.note];
  const title = formatName(item.id);
  const row = createElement("plan-row", { title, detail: details.filter(Boolean).join(" · ") });
  const createHandler = (nextStatus) => (event) => {
    event.preventDefault();
    logRoutine(outbox, date, field, status === nextStatus ? "" : nextStatus);
  };
  const skipLabel = status === "skipped" ? "Undo" : "Skip";
  Object.assign(row.querySelector("input"), { id: `done-${item.id}`, checked: status === "done" });
  // The box keeps the state that the user gave it until the row is rendered again.
  row.querySelector("input").onchange = async (event) => {
    await logRoutine(outbox, date, field, status === "done" ? "" : "done");
    event.target.checked = status === "done";
  };
  Object.assign(row.querySelector("button"), {
    id: `skip-${item.id}`,
    textContent: skipLabel,
    ariaLabel: `${skipLabel}: ${title}`,
    onclick: createHandler("skipped"),
  });
  return row;
}

function createFactRow(date, { field, time = "", value }) {
  const title = describeRequest({ arguments: { field, value: `${time} ${value}`.trim() } });
  const row = createElement("fact-row", { title });
  const button = Object.assign(row.querySelector("button"), { ariaLabel: `Correct: ${title}` });
  button.dataset.values = JSON.stringify({ subject: title, field, date, time, value, previous: value });
  return row;
}

function createPendingRow(request) {
  const row = createElement("fact-row", { title: describeRequest(request), detail: "Pending" });
  row.querySelector("button").remove();
  return row;
}

export function renderToday(outbox, requests) {
  const picker = document.querySelector(".day-picker");
  if (!picker) return;
  const { days, zone } = outbox.state;
  const today = getLocalTime(zone).date;
  // A page that stays open overnight moves on to the new day.
  if (!picker.value || picker.value === picker.max || picker.value > today) picker.value = today;
  Object.assign(picker, { max: today, onchange: () => renderToday(outbox, requests) });
  const [date, focusedId] = [picker.value, document.activeElement?.id];
  const pending = requests.filter((request) => request.operation === "log" && request.arguments.date === date);
  const [facts, { plan, note }] = [days[date]?.facts ?? [], selectPlan(days, date)];
  const isUnplanned = ({ field }) => !plan.some(({ id }) => field === ROUTINE_PREFIX + id);
  Object.assign(document.querySelector("[data-plan-note]"), { textContent: note, hidden: !note });
  replaceRows(
    document.querySelector("[data-plan]"),
    plan.map((item) => createPlanRow(outbox, date, item, facts, pending)),
  );
  replaceRows(document.querySelector("[data-facts]"), [
    ...facts.filter(isUnplanned).map((fact) => createFactRow(date, fact)),
    ...pending.filter((request) => isUnplanned(request.arguments)).map(createPendingRow),
  ]);
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}
