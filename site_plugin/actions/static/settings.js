// The dialog that lists the pending actions, and manages the token.
import { openDialog, runDialogTask } from "./dialogs.js";
import { createElement, fillSlots, replaceRows } from "./elements.js";
import { describeEntry } from "./page.js";

const STATUS_LABELS = {
  queued: "Waiting on this device",
  sent: "Sent. It is pending until the chart is rebuilt.",
  failed: "Failed. Home gives the reason.",
};

// Each takes the outbox and the form that was submitted, if any. The queue is sent afterwards.
const TASKS = {
  async unlockToken(outbox, form) {
    if (!(await outbox.isCurrentPassphrase(form.password.value))) throw new Error("That passphrase is wrong.");
    await outbox.credentials.setPassphrase(form.password.value);
  },
  async recoverStorage(outbox, form) {
    if (!(await outbox.recoverStorage(form.former.value))) throw new Error("That passphrase opens nothing on this device.");
  },
  async discardUnreadable(outbox) {
    if (confirm("Discard the actions under the former passphrase? They may not have been sent.")) await outbox.discardUnreadable();
  },
  saveToken: (outbox, form) => outbox.credentials.saveToken(form.token.value.trim(), outbox.state.destination),
  eraseToken: (outbox) => outbox.credentials.eraseToken(),
  addPasskey: (outbox) => outbox.credentials.addPasskey(),
  usePasskey: (outbox) => outbox.credentials.usePasskey(),
  sendQueue() {},
};

function createEntryRow(outbox, entry) {
  const title = describeEntry(entry);
  const row = createElement("outbox-row", { title, detail: STATUS_LABELS[entry.status] });
  const label = entry.status === "queued" ? "Discard" : "Hide";
  const isConfirmed = () => entry.status !== "queued" || confirm(`Discard this action? It may not have been sent.\n\n${title}`);
  Object.assign(row.querySelector("button"), {
    textContent: label,
    ariaLabel: `${label}: ${title}`,
    onclick: () => isConfirmed() && outbox.discardEntry(entry),
  });
  return row;
}

async function renderSettings(outbox, content) {
  const { credentials, entries, problem } = outbox;
  const { token, isStored, hasPasskey, hasFormerPassphrase } = await credentials.getStatus(outbox.state.destination);
  const needsToken = !token || problem?.needsToken;
  const visibility = {
    recoverStorage: outbox.unreadableCount || hasFormerPassphrase,
    discardUnreadable: outbox.unreadableCount,
    unlockToken: needsToken && !credentials.hasKey(),
    usePasskey: hasPasskey && !token,
    saveToken: needsToken && credentials.hasKey(),
    sendQueue: token && entries.some(({ status }) => status === "queued"),
    addPasskey: token && credentials.hasKey() && !hasPasskey && window.PublicKeyCredential,
    eraseToken: isStored,
  };
  for (const element of content.querySelectorAll("[data-task]")) element.hidden = !visibility[element.dataset.task];
  fillSlots(content, { problem: problem?.message });
  content.querySelector("[data-ready]").hidden = Boolean(needsToken || problem);
  replaceRows(
    content.querySelector("[data-entries]"),
    entries.map((entry) => createEntryRow(outbox, entry)),
  );
}

export async function openSettings(outbox) {
  const content = createElement("outbox");
  const renderContent = () => renderSettings(outbox, content);
  await renderContent();
  const dialog = openDialog(content);

  const runTask = (name, form) =>
    runDialogTask(dialog, async () => {
      await TASKS[name](outbox, form);
      form?.reset();
      outbox.sendQueue({ isUserRetry: true });
      await renderContent();
    });

  outbox.addEventListener("change", renderContent);
  dialog.addEventListener("close", () => outbox.removeEventListener("change", renderContent));
  dialog.addEventListener("click", ({ target }) => target.matches("button[data-task]") && runTask(target.dataset.task));
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    runTask(event.target.dataset.task, event.target);
  });
}
