// The unlock form.
import { deleteSecret, loadSecret, storeSecret } from "./keyring.js";
import { startReading } from "./reader.js";
import { root, importPassphrase, WrongPassphraseError } from "./decryption.js";
import { EncryptedSite } from "./encrypted_site.js";
import { deleteCachedFiles, fetchHeader, HostError } from "./chunk_store.js";

const form = document.querySelector("form");
const button = form.querySelector("button");
const showMessage = (message) => (form.querySelector("[role=alert]").textContent = message);

const lockChannel = new BroadcastChannel(`memlint lock ${root}`);

// The key and the decrypted pages exist only in this document, so a reload discards them.
function lockTab() {
  document.title = "Locked";
  document.body.replaceChildren();
  location.reload();
}

async function lockAllTabs() {
  // The stored key goes first, or another tab would unlock again as it reloads.
  await deleteSecret();
  lockChannel.postMessage("lock");
  lockTab();
}

lockChannel.onmessage = lockTab;
// A document in the back-forward cache receives no message.
addEventListener("pageshow", (event) => event.persisted && lockTab());

async function unlockSite(secret, isUserInput) {
  Object.assign(button, { disabled: true, textContent: "Unlocking…" });
  showMessage("");
  try {
    const site = new EncryptedSite(secret);
    await site.openSite();
    if (isUserInput && form.remember.checked) {
      await storeSecret(secret).catch(() => alert("This browser cannot keep the key, so it will ask again next time."));
    }
    await startReading(site, lockAllTabs);
  } catch (error) {
    if (error instanceof HostError) showMessage(`${error.message} Try again later.`);
    else if (!(error instanceof WrongPassphraseError))
      showMessage("The chart could not be loaded. Check the connection, and try again.");
    else if (isUserInput) showMessage("That passphrase is wrong.");
    else {
      // The offline copy would still open with the former passphrase.
      await Promise.all([deleteSecret(), deleteCachedFiles((path) => !path.endsWith("/map.bin"))]);
      showMessage("The passphrase has changed. Enter the new one.");
    }
    Object.assign(button, { disabled: false, textContent: "Unlock" });
    form.password.select();
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await unlockSite(await importPassphrase(form.password.value), true);
};

// The chart may have been published unlocked before.
window.caches?.delete(`memlint open ${root}`).catch(() => {});

if (!isSecureContext) showMessage("A locked chart opens only over HTTPS, or on localhost.");
else if (!window.DecompressionStream) showMessage("This browser is too old to open the chart.");
else {
  // A later unlock without a connection then knows what has been withdrawn.
  fetchHeader().catch(() => {});
  const secret = await loadSecret();
  if (secret) await unlockSite(secret, false);
  else button.disabled = false;
}
