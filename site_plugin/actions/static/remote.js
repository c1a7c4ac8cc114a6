// The forms of a locked chart. This module is loaded by the unlock page, and outlives each page that reader.js shows.
import { importPassphrase, parseJson } from "../decryption.js";
import { loadSecret } from "../keyring.js";
import { Credentials } from "./credentials.js";
import { openForm } from "./forms.js";
import { Outbox } from "./outbox.js";
import { connectOutbox, decoratePage } from "./page.js";
import { openSettings } from "./settings.js";

// If the passphrase has changed, the unlock page deletes this key once it has fetched the chart and failed to open it.
const storedSecret = loadSecret();
let typedPassphrase;
let sharedText = takeSharedText();
let outbox;
let pendingUpdate = Promise.resolve();

// Returns the text that share_worker.js put in the fragment, and removes it from the address.
function takeSharedText() {
  if (!location.hash.startsWith("#share=")) return undefined;
  const text = new URLSearchParams(location.hash.slice(1)).get("share");
  history.replaceState(null, "", "#/index.html");
  return text;
}

async function createOutbox(state) {
  const [credentials, passphrase] = [new Credentials(), typedPassphrase];
  typedPassphrase = undefined;
  const secret = await (passphrase ? importPassphrase(passphrase) : loadSecret());
  const created = new Outbox(state, secret, credentials);
  await (passphrase ? credentials.setPassphrase(passphrase) : credentials.loadStoredKey());
  if (passphrase && (await storedSecret)) await created.recoverEntries(await storedSecret).catch(() => {});
  connectOutbox(created);
  document.addEventListener("click", ({ target }) => target.closest("button[data-open-outbox]") && openSettings(created));
  document.addEventListener("visibilitychange", () => document.hidden || created.sendQueue());
  addEventListener("online", () => created.sendQueue());
  return created;
}

async function updatePage(isNewPage) {
  // The file is missing if the forms have been turned off since this document was loaded.
  const state = await window.memlintSource.readFile("assets/actions.json").then(parseJson, () => {});
  if (!state) return;
  outbox ??= await createOutbox(state);
  outbox.state = state;
  await outbox.reloadEntries().catch(() => {});
  if (isNewPage) decoratePage(outbox);
  if (sharedText) openForm(outbox, "capture", { text: sharedText });
  sharedText = undefined;
  outbox.sendQueue();
}

function scheduleUpdate(isNewPage) {
  if (window.memlintSource) pendingUpdate = pendingUpdate.then(() => updatePage(isNewPage)).catch(reportError);
}

// The last passphrase that is submitted before the first page shows is the right one.
document.querySelector("body.locked form")?.addEventListener("submit", ({ target }) => {
  typedPassphrase = target.password.value;
});
new MutationObserver(() => scheduleUpdate(true)).observe(document.documentElement, { childList: true });
addEventListener("memlint:build-changed", () => scheduleUpdate(false));
// A stored key may have unlocked the chart before this module was loaded.
if (document.querySelector("[data-built]")) scheduleUpdate(true);
