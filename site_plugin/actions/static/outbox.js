// The encrypted queue of a locked chart. An entry is "queued", then "sent", and is deleted once a build holds it.
import { importPassphrase, root } from "../decryption.js";
import { SendError, sendRequest } from "./github.js";
import { isSettled } from "./page.js";
import { decryptValue, deriveStorageKey, encryptValue, runTransaction } from "./storage.js";

// GitHub allows 80 writes a minute, and asks for a second between them.
const WRITE_INTERVAL_MS = 1000;
const MAX_OFFLINE_DELAY_MS = 60_000;
const MAX_RETRY_DELAY_MS = 15 * 60_000;
const compareEntries = (first, second) => Date.parse(first.request.created_at) - Date.parse(second.request.created_at);
// Every tab shares the queue.
const runExclusively = (name, task) => navigator.locks.request(`memlint ${name} ${root}`, task);

export class Outbox extends EventTarget {
  entries = [];
  unreadableCount = 0;
  problem;
  #key;
  #retryTimer;
  #failureCount = 0;
  #refusalCount = 0;
  #nextWriteAt = 0;

  // `secret` is the passphrase key of the chart.
  constructor(state, secret, credentials) {
    super();
    Object.assign(this, { state, credentials });
    this.#key = deriveStorageKey(secret);
  }

  async isCurrentPassphrase(passphrase) {
    const key = await deriveStorageKey(await importPassphrase(passphrase));
    return Boolean(await decryptValue(key, await encryptValue(await this.#key, true)));
  }

  async #storeEntry(entry) {
    const ciphertext = await encryptValue(await this.#key, entry);
    await runTransaction("outbox", "readwrite", (store) => store.put(ciphertext, entry.request.id));
  }

  #deleteEntry = ({ request }) => runTransaction("outbox", "readwrite", (store) => store.delete(request.id));

  // Returns the entry in `ciphertext`, or undefined. If it was under `formerKey`, it is stored under the current key.
  async #openEntry(ciphertext, formerKey) {
    const current = await decryptValue(await this.#key, ciphertext);
    const entry = current ?? (await decryptValue(formerKey, ciphertext));
    if (entry && !current) await this.#storeEntry(entry);
    return entry;
  }

  // Returns `entry` with the status that the build gives it, or undefined once it is settled.
  async #reconcileEntry(entry) {
    if (isSettled(entry, this.state)) {
      await this.#deleteEntry(entry);
      this.dispatchEvent(new CustomEvent("settle", { detail: entry.request }));
      return undefined;
    }
    if (entry.status === "failed" || !this.state.failedIds.includes(entry.request.id)) return entry;
    await this.#storeEntry({ ...entry, status: "failed" });
    return { ...entry, status: "failed" };
  }

  // Runs `update` on the storage, and then reads every entry again.
  #updateEntries(update, formerKey) {
    return runExclusively("outbox", async () => {
      await update?.();
      const records = await runTransaction("outbox", "readonly", (store) => store.getAll());
      const opened = (await Promise.all(records.map((record) => this.#openEntry(record, formerKey)))).filter(Boolean);
      const entries = await Promise.all(opened.map((entry) => this.#reconcileEntry(entry)));
      this.entries = entries.filter(Boolean).sort(compareEntries);
      this.unreadableCount = records.length - opened.length;
      this.dispatchEvent(new Event("change"));
    });
  }

  reloadEntries = () => this.#updateEntries();

  async addRequest(request, subject) {
    await this.#updateEntries(() => this.#storeEntry({ request, subject, status: "queued" })).catch((error) => {
      throw new Error(`This browser could not store the action (${error.name}). Free some space, or leave private mode.`);
    });
    navigator.storage?.persist?.();
    this.sendQueue();
  }

  async discardEntry(entry) {
    await this.#updateEntries(() => this.#deleteEntry(entry));
    this.sendQueue();
  }

  // Deletes the entries that the current passphrase does not open.
  discardUnreadable() {
    return this.#updateEntries(async () => {
      for (const id of await runTransaction("outbox", "readonly", (store) => store.getAllKeys())) {
        const record = await runTransaction("outbox", "readonly", (store) => store.get(id));
        if (!(await this.#openEntry(record))) await this.#deleteEntry({ request: { id } });
      }
    });
  }

  // Opens the entries that `formerSecret`, the key of a former passphrase, encrypted.
  async recoverEntries(formerSecret) {
    await this.#updateEntries(undefined, await deriveStorageKey(formerSecret));
  }

  // Opens the entries and the token that `formerPassphrase` encrypted. Returns whether there were any.
  async recoverStorage(formerPassphrase) {
    const previousCount = this.unreadableCount;
    await this.recoverEntries(await importPassphrase(formerPassphrase));
    return (await this.credentials.recoverToken(formerPassphrase)) || this.unreadableCount < previousCount;
  }

  async #getToken() {
    const { token, isLocked } = await this.credentials.getStatus(this.state.destination);
    if (token) return token;
    if (isLocked) throw new SendError("Sending needs the passphrase", "Enter the passphrase to send.", { isLocal: true });
    throw new SendError("Sending needs a token", "The actions wait on this device until it has a token.", { isLocal: true });
  }

  async #sendQueuedEntries() {
    await this.reloadEntries();
    for (let entry; (entry = this.entries.find(({ status }) => status === "queued")); ) {
      const token = await this.#getToken();
      if (this.problem?.needsUser || this.problem?.retryAt > Date.now()) throw this.problem;
      await new Promise((resolve) => setTimeout(resolve, this.#nextWriteAt - performance.now()));
      if (!this.entries.some(({ request }) => request.id === entry.request.id)) continue;
      await sendRequest(this.state.destination, token, entry.request, this.#refusalCount);
      [this.#nextWriteAt, this.#failureCount, this.#refusalCount] = [performance.now() + WRITE_INTERVAL_MS, 0, 0];
      this.problem = undefined;
      await this.#updateEntries(() => this.#storeEntry({ ...entry, status: "sent" }));
    }
    if (!this.unreadableCount) return;
    throw new SendError("Some need the former passphrase", "", { isLocal: true });
  }

  #scheduleRetry({ needsUser, isLocal, isOffline, retryAt }) {
    if (needsUser || isLocal) return;
    const maxDelayMs = isOffline ? MAX_OFFLINE_DELAY_MS : MAX_RETRY_DELAY_MS;
    // The random part keeps two devices from colliding again.
    const backoffMs = Math.min(WRITE_INTERVAL_MS * 2 ** this.#failureCount++ * (1 + Math.random()), maxDelayMs);
    this.#retryTimer = setTimeout(() => this.sendQueue(), retryAt ? retryAt - Date.now() + WRITE_INTERVAL_MS : backoffMs);
  }

  // Sends the queued entries in order, one at a time. It never rejects: a failure is left in `problem`.
  sendQueue({ isUserRetry = false } = {}) {
    return runExclusively("send", async () => {
      clearTimeout(this.#retryTimer);
      if (isUserRetry && this.problem?.needsUser) this.problem = undefined;
      try {
        await this.#sendQueuedEntries();
        this.problem = undefined;
      } catch (error) {
        // A call before `retryAt` throws the same error again, and has sent nothing.
        if (error.isRefusal && error !== this.problem) this.#refusalCount++;
        this.problem = error;
        this.#scheduleRetry(error);
      }
      this.dispatchEvent(new Event("change"));
    });
  }
}
