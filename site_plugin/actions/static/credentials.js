// The GitHub token. It is stored only encrypted, together with the one destination that it may be sent to.
import { importPassphrase, root } from "../decryption.js";
import { loadSecret, storeSecret } from "../keyring.js";
import { createPasskey, derivePasskeyKey } from "./passkey.js";
import { decryptValue, deriveStorageKey, encryptValue, runTransaction } from "./storage.js";

const TOKEN_KEY_NAME = "token key";
const readRecord = () => runTransaction("credentials", "readonly", (store) => store.get("token"));
const writeRecord = (record) => runTransaction("credentials", "readwrite", (store) => store.put(record, "token"));
const formatAudience = ({ api_url, repository }) => `${api_url} ${repository}`;

// "Stay unlocked" stores a key that can derive anything from the bare passphrase, so this one has a prefix.
const deriveTokenKey = async (passphrase) => deriveStorageKey(await importPassphrase(`token:${passphrase.trim()}`));

// Returns whether other sites can read the storage of a chart at `url`.
export const isSharedOrigin = (url) =>
  url.pathname !== "/" || /\.(?:github\.io|gitlab\.io|codeberg\.page)\.?$/.test(url.hostname);

export class Credentials {
  #key;
  #passkeyKey;

  hasKey = () => Boolean(this.#key);

  async setPassphrase(passphrase) {
    this.#key = await deriveTokenKey(passphrase);
    // The keyring is deleted by the Lock button, and this key with it.
    if (!isSharedOrigin(root) && (await loadSecret())) await storeSecret(this.#key, TOKEN_KEY_NAME).catch(() => {});
  }

  async loadStoredKey() {
    if (!isSharedOrigin(root)) this.#key = await loadSecret(TOKEN_KEY_NAME);
  }

  // Returns the token for `destination`, if it can be decrypted, and what is stored. It rereads what another tab erased.
  async getStatus(destination) {
    const record = await readRecord();
    const value =
      (await decryptValue(this.#key, record?.ciphertext)) ??
      (await decryptValue(this.#passkeyKey, record?.passkey?.ciphertext));
    return {
      token: value?.audience === formatAudience(destination) ? value.token : undefined,
      isStored: Boolean(record),
      isLocked: Boolean(record && !value && !this.#key),
      hasPasskey: Boolean(record?.passkey),
      hasFormerPassphrase: Boolean(record && !value && this.#key),
    };
  }

  async saveToken(token, destination) {
    if (!/^github_pat_\w{20,}$/.test(token)) {
      throw new Error("A fine-grained token starts with github_pat_. A classic token would open all your repos.");
    }
    const ciphertext = await encryptValue(this.#key, { token, audience: formatAudience(destination) });
    await writeRecord({ ciphertext });
  }

  // Encrypts the token again, if `formerPassphrase` opens it. Returns whether it did.
  async recoverToken(formerPassphrase) {
    const record = await readRecord();
    const value = this.#key && (await decryptValue(await deriveTokenKey(formerPassphrase), record?.ciphertext));
    if (value) await writeRecord({ ...record, ciphertext: await encryptValue(this.#key, value) });
    return Boolean(value);
  }

  async addPasskey() {
    const [{ id, key }, record] = [await createPasskey(), await readRecord()];
    const ciphertext = await encryptValue(key, await decryptValue(this.#key, record.ciphertext));
    await writeRecord({ ...record, passkey: { id, ciphertext } });
  }

  async usePasskey() {
    this.#passkeyKey = await derivePasskeyKey((await readRecord()).passkey.id);
  }

  eraseToken = () => runTransaction("credentials", "readwrite", (store) => store.clear());
}
