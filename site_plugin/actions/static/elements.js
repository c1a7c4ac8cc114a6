// Instantiates the templates of forms.html. Every value is inserted as text.
let templates;

export function loadTemplates(html) {
  templates = Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

export function fillSlots(element, texts) {
  for (const slot of element.querySelectorAll("[data-slot]")) slot.textContent = texts[slot.dataset.slot] ?? "";
}

// Returns a copy of the template `name`, or undefined if this chart lacks it.
export function createElement(name, texts = {}) {
  const template = templates.querySelector(`[data-name="${name}"]`);
  if (!template) return undefined;
  const element = document.importNode(template.content.firstElementChild, true);
  fillSlots(element, texts);
  return element;
}

export function replaceRows(list, rows) {
  list.replaceChildren(...rows);
  list.hidden = !rows.length;
}

export const formatName = (name) => name.replaceAll(/[_.]/g, " ").replace(/^./, (letter) => letter.toUpperCase());

export function describeRequest({ operation, arguments: { field, value, remove, id, text, reason, note, due } }) {
  const title = field ? formatName(field.replace(/^(?:routine|metrics)\./, "")) : formatName(operation);
  const details = [remove && "remove", operation !== "inbox dismiss" && id, text, value, reason, note, due];
  return [title, details.filter(Boolean).join(" ")].filter(Boolean).join(": ");
}
