// Reads the files of a locked chart. Each build has its own key and chunk names, so the host cannot tell what changed.
// The cached chunks of earlier builds therefore stay, without their withdrawn pages, until they are replaced.
import * as store from "./chunk_store.js";
import { decryptChunk, deriveKey, encryptChunk, packChunk, parseJson, unpackChunk } from "./decryption.js";

export class MissingFileError extends Error {}

const CACHE_FALLBACK_TIMEOUT_MS = 400;
const isSharedFile = (address) => /^(?:assets|search)\//.test(address);

// Resolves to the value of `promise`, or to undefined if it rejects or times out.
export const waitBriefly = (promise) =>
  Promise.race([promise.catch(() => {}), new Promise((resolve) => setTimeout(resolve, CACHE_FALLBACK_TIMEOUT_MS))]);

class Build {
  #key;
  #firstAddresses;
  #fileList;
  #chunks = new Map();

  static async openBuild(secret, header) {
    const build = Object.assign(new Build(), { salt: header.salt, header });
    build.#key = await deriveKey(secret, header);
    build.#firstAddresses = parseJson(await build.#loadChunk("map"));
    return build;
  }

  getPath = (name) => `${this.salt}/${name}.bin`;
  getChunkName = (address) => (this.#firstAddresses.findLast(([first]) => first <= address) ?? this.#firstAddresses[0])[1];
  listChunkNames = () => this.#firstAddresses.map(([, name]) => name);
  #loadChunk = async (name) => decryptChunk(this.#key, name, await store.loadFile(this.getPath(name)));

  loadFileList() {
    this.#fileList ??= this.#loadChunk("files").then(parseJson);
    this.#fileList.catch(() => (this.#fileList = undefined));
    return this.#fileList;
  }

  async listCachedChunkNames() {
    const paths = new Set(await store.listCachedFiles());
    return this.listChunkNames().filter((name) => paths.has(this.getPath(name)));
  }

  async readFile(address) {
    const name = this.getChunkName(address);
    if (!this.#chunks.has(name)) {
      this.#chunks.set(name, this.#loadChunk(name).then(unpackChunk));
      this.#chunks.get(name).catch(() => this.#chunks.delete(name));
    }
    const bytes = (await this.#chunks.get(name)).get(address);
    if (!bytes) throw new MissingFileError(address);
    return bytes;
  }

  async readCachedChunk(name) {
    const ciphertext = await store.readCachedFile(this.getPath(name));
    return ciphertext ? unpackChunk(await decryptChunk(this.#key, name, ciphertext)) : new Map();
  }

  // Rewrites each cached chunk without the files for which `shouldDelete(address, bytes)` is true.
  async deleteCachedFiles(shouldDelete) {
    for (const name of await this.listCachedChunkNames()) {
      const files = await this.readCachedChunk(name);
      const kept = new Map([...files].filter(([address, bytes]) => !shouldDelete(address, bytes)));
      if (kept.size === files.size) continue;
      await store.writeCachedFile(this.getPath(name), await encryptChunk(this.#key, name, packChunk(kept)));
    }
  }
}

// Deletes from `build` the files that `latestBuild` lacks, the search index, and the pages that link to one.
async function deleteWithdrawnFiles(build, latestBuild) {
  const published = new Set((await latestBuild.loadFileList()).addresses);
  const isWithdrawn = (address) => !published.has(address) && !isSharedFile(address);
  const hasFileList = await store.readCachedFile(build.getPath("files"));
  if (hasFileList && !(await build.loadFileList()).addresses.some(isWithdrawn)) return;
  const publishedUrls = new Set([...published].map(encodeURI));
  const linksToWithdrawnFile = (bytes) =>
    [...new TextDecoder().decode(bytes).matchAll(/ href="(?:\.\.\/)*([^"#:]+\.html)["#]/g)].some(
      ([, url]) => !publishedUrls.has(url),
    );
  await build.deleteCachedFiles(
    (address, bytes) =>
      isWithdrawn(address) || address.startsWith("search/") || (address.endsWith(".html") && linksToWithdrawnFile(bytes)),
  );
  // The list names the withdrawn files.
  await store.deleteCachedFiles((path) => path === build.getPath("files"));
}

export class EncryptedSite extends EventTarget {
  #secret;
  #build;
  #earlierBuilds = Promise.resolve([]);
  #pendingOpen = Promise.resolve();
  #pendingDownloads = Promise.resolve();
  #completedDownload;

  constructor(secret) {
    super();
    this.#secret = secret;
  }

  // Opens the host's build, or the cached one if the host does not answer promptly.
  async openSite() {
    const request = store.fetchHeader();
    await this.#openBuild((await waitBriefly(request)) ?? (await store.readCachedHeader()) ?? (await request));
  }

  // Opens the latest build that the host or another tab has supplied, and dispatches "change" if it is new.
  async refreshBuild() {
    const header = await store.fetchHeader().catch((error) => {
      if (error.status === 404) this.dispatchEvent(new Event("unpublish"));
      return store.readCachedHeader();
    });
    this.#pendingOpen = this.#pendingOpen.catch(() => {}).then(() => header && this.#openBuild(header));
    await this.#pendingOpen;
  }

  async #openBuild(header) {
    const previousBuild = this.#build;
    if (header.salt === previousBuild?.salt) return;
    const build = (this.#build = await Build.openBuild(this.#secret, header));
    this.#earlierBuilds = this.#earlierBuilds.then(() => this.#openEarlierBuilds(build, previousBuild));
    if (previousBuild) this.dispatchEvent(new Event("change"));
  }

  async #openEarlierBuilds(latestBuild, previousBuild) {
    const builds = [];
    const maps = (await store.listCachedFiles()).filter((path) => path.endsWith("/map.bin")).reverse();
    const salts = maps.map((path) => path.split("/")[0]);
    // The cache lists files in the order of insertion, and another tab may have added a later build.
    for (const salt of salts.slice(salts.indexOf(latestBuild.salt) + 1)) {
      if (salt === (await store.readCachedHeader())?.salt) continue;
      try {
        const header = { ...latestBuild.header, salt };
        const build = salt === previousBuild?.salt ? previousBuild : await Build.openBuild(this.#secret, header);
        await deleteWithdrawnFiles(build, latestBuild);
        builds.push(build);
      } catch {
        // It has another passphrase, or cannot be checked for withdrawn pages.
        await store.deleteCachedFiles((path) => path.startsWith(salt));
      }
    }
    return builds;
  }

  // Returns `address` from the cached chunks of an earlier build, or undefined.
  async readEarlier(address) {
    for (const build of await this.#earlierBuilds) {
      const bytes = (await build.readCachedChunk(build.getChunkName(address))).get(address);
      if (bytes) return bytes;
    }
  }

  async readFile(address) {
    const request = this.#build.readFile(address);
    const bytes = await waitBriefly(request);
    if (bytes) return bytes;
    const earlierBytes = this.readEarlier(address).then(async (found) => {
      if (!found && (await this.isPublished(address).catch(() => true)) === false) throw new MissingFileError(address);
      return found ?? request;
    });
    return Promise.race([request.catch(() => earlierBytes), earlierBytes]);
  }

  async isPublished(address) {
    return (await this.#build.loadFileList()).addresses.includes(address);
  }

  async getCopyStatus() {
    const build = this.#build;
    const hasAll = (await build.listCachedChunkNames()).length === build.listChunkNames().length;
    return { size: (await build.loadFileList()).size, hasAll };
  }

  // Downloads what is fetched ahead and what replaces the earlier builds, then deletes those builds.
  downloadCopy() {
    return (this.#pendingDownloads = this.#pendingDownloads.then(() => this.#downloadChunks()).catch(() => {}));
  }

  async #downloadChunks() {
    const [build, earlierBuilds, keepAll] = [this.#build, await this.#earlierBuilds, await store.isKeepAllSet()];
    if (this.#completedDownload === `${build.salt} ${keepAll}`) return;
    const names = new Set((await build.loadFileList()).prefetch.map(build.getChunkName));
    for (const earlierBuild of keepAll ? [] : earlierBuilds) {
      for (const name of await earlierBuild.listCachedChunkNames()) {
        for (const address of (await earlierBuild.readCachedChunk(name)).keys()) names.add(build.getChunkName(address));
      }
    }
    for (const name of new Set([...names, ...(keepAll ? build.listChunkNames() : [])])) {
      if (build !== this.#build) return;
      await store.loadFile(build.getPath(name));
    }
    if (build.salt !== (await store.readCachedHeader())?.salt) return;
    await store.deleteCachedFiles((path) => earlierBuilds.some(({ salt }) => path.startsWith(salt)));
    this.#completedDownload = `${build.salt} ${keepAll}`;
  }
}
