// Opens a form, and turns its fields into requests. What a request does is decided by `memlint inbox apply`.
import { createTimestamp, getLocalTime } from "./clock.js";
import { openDialog, runDialogTask } from "./dialogs.js";
import { createElement } from "./elements.js";
import { findSecret } from "./secrets.js";

const joinWords = (...words) => words.filter(Boolean).join(" ");
// `memlint log` refuses three decimals, which could be read as a thousand.
const formatNumber = (number) => number.replace(/\.\d{3}$/, "$&0");
// Without am or pm, `memlint log` refuses a bedtime from 10:00 to 12:59 as ambiguous.
const formatBedtime = (time) => time + (/^1[01]:/.test(time) ? " am" : /^12:/.test(time) ? " pm" : "");

function buildCountedEntry({ field, date, time, amount_mg, duration_min, source, items, type }) {
  const amount = amount_mg && `${formatNumber(amount_mg)}mg`;
  // A semicolon would start another entry.
  const description = (source ?? items ?? type)?.replaceAll(";", ",");
  const value = joinWords(time, amount, description) + (duration_min ? `, ${duration_min} min` : "");
  return [{ operation: "log", field, date, value }];
}

// Each returns the operation and arguments of the requests for one form.
const BUILDERS = {
  caffeine: buildCountedEntry,
  meals: buildCountedEntry,
  snacks: buildCountedEntry,
  workouts: buildCountedEntry,
  sleep: ({ date, ...fields }) =>
    Object.entries(fields).map(([field, value]) => ({
      operation: "log",
      field,
      date,
      value: field === "sleep.bedtime" ? formatBedtime(value) : value,
    })),
  metric: ({ field, date, value, scale }) => [
    { operation: "log", field, date, value: formatNumber(value) + (scale ? `/${scale}` : "") },
  ],
  correction({ operation, field, date, time, previous, value }) {
    if (operation === "replace") return [{ operation: "log", field, date, value: joinWords(time, value), replace: true }];
    return [{ operation: "log", field, date, ...(time && { value: joinWords(time, previous) }), remove: true }];
  },
};

const buildDefault = ({ reference, ...fields }) => [reference ? { ...fields, text: `${fields.text} ${reference}` } : fields];

export function createRequest({ operation, ...requestArguments }, id = crypto.randomUUID()) {
  return { version: 1, id, created_at: createTimestamp(), operation, arguments: requestArguments };
}

function readFields(form) {
  const pairs = [...new FormData(form)].map(([name, value]) => [name, value.trim().toWellFormed()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

function fillFields(form, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = form.elements.namedItem(name);
    if (field) field.value = value;
  }
}

// A usual value may lack a field that the previous one filled.
function fillUsualValues(form, button) {
  if (!button.dataset.fill) return;
  fillFields(form, { source: "", amount_mg: "", type: "", duration_min: "", ...JSON.parse(button.dataset.fill) });
}

function updateSections(form) {
  for (const section of form.querySelectorAll("[data-operations]")) {
    section.hidden = section.disabled = !section.dataset.operations.split(",").includes(form.operation.value);
  }
}

function validateFields(form, fields, secretPatterns) {
  if ([...form.querySelectorAll("[required]:enabled")].some(({ name }) => !fields[name])) {
    throw new Error("A required field holds only spaces.");
  }
  // A field's name and its value end up on one line, where the name can be a secret's label.
  for (const text of [...Object.values(fields), `${fields.field}: ${fields.value}`]) {
    const secretName = findSecret(text, secretPatterns);
    if (secretName) throw new Error(`This holds what looks like ${secretName}, which git would keep. Remove it first.`);
  }
}

// Opens the form `name` with `values`. On submission its requests go to `outbox`.
export function openForm(outbox, name, values = {}) {
  const form = createElement(name, values);
  const now = getLocalTime(outbox.state.zone);
  for (const input of form.querySelectorAll("[type=date]")) input["future" in input.dataset ? "min" : "max"] = now.date;
  fillFields(form, { date: now.date, ...(name !== "correction" && { time: now.time }), ...values });
  updateSections(form);
  // Focus on a field raises the keyboard, which a form with its usual values does not need.
  if (!form.querySelector("[autofocus]") && form.checkValidity()) form.querySelector(".primary").autofocus = true;
  const dialog = openDialog(form);
  // Submitting the same content again reuses its id, so a retry after a lost reply is applied once.
  const requestIds = new Map();

  async function submitForm() {
    const fields = readFields(form);
    validateFields(form, fields, outbox.state.secrets);
    const contents = (BUILDERS[name] ?? buildDefault)(fields);
    if (!contents.length) throw new Error("Fill in at least one value.");
    for (const content of contents) {
      const request = createRequest(content, requestIds.get(JSON.stringify(content)));
      requestIds.set(JSON.stringify(content), request.id);
      await outbox.addRequest(request, values.subject);
    }
    outbox.saveDraft?.();
    dialog.close();
  }

  form.addEventListener("input", () => {
    updateSections(form);
    outbox.saveDraft?.({ name, values: { ...values, ...Object.fromEntries(new FormData(form)) } });
  });
  dialog.addEventListener("close", () => outbox.saveDraft?.());
  form.addEventListener("click", ({ target }) => fillUsualValues(form, target));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (dialog.open) runDialogTask(dialog, submitForm);
  });
}
