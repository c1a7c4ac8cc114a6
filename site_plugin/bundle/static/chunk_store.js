// Downloads the ciphertext of a locked chart, and caches it for offline reading. No key or plaintext comes here.
import { parseJson, root } from "./decryption.js";

const REQUEST_TIMEOUT_MS = 20000;
const [HEADER_PATH, baseUrl] = ["index.json", `${root}locked/`];
// Where storage is refused, the chart opens online only.
const openCache = async () => window.caches?.open(`memlint locked ${root}`).catch(() => {});
let headerUpdate;

export class HostError extends Error {
  constructor(status) {
    super(`The host answered with status ${status}.`);
    this.status = status;
  }
}

async function downloadFile(path) {
  const controller = new AbortController();
  // The timeout ends with the headers, since a large image may take longer on a slow connection.
  const timer = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
  const response = await fetch(baseUrl + path, { cache: "no-cache", signal: controller.signal });
  clearTimeout(timer);
  if (response.status === 204) throw new Error(`The worker could not fetch ${path}.`);
  if (response.status !== 200) throw new HostError(response.status);
  return new Uint8Array(await response.arrayBuffer());
}

export async function readCachedFile(path) {
  const response = await (await openCache())?.match(baseUrl + path);
  return response && new Uint8Array(await response.arrayBuffer());
}

export async function writeCachedFile(path, bytes) {
  await (await openCache())?.put(baseUrl + path, new Response(bytes)).catch(() => {});
}

export async function loadFile(path) {
  const cached = await readCachedFile(path);
  if (cached) return cached;
  const bytes = await downloadFile(path);
  await writeCachedFile(path, bytes);
  return bytes;
}

// Returns the paths of the cached files, each of the form "SALT/NAME.bin".
export async function listCachedFiles() {
  const urls = ((await (await openCache())?.keys()) ?? []).map(({ url }) => url);
  return urls.filter((url) => url.startsWith(baseUrl) && url.endsWith(".bin")).map((url) => url.slice(baseUrl.length));
}

export async function deleteCachedFiles(shouldDelete) {
  const cache = await openCache();
  await Promise.all((await listCachedFiles()).filter(shouldDelete).map((path) => cache.delete(baseUrl + path)));
}

export const isKeepAllSet = async () => Boolean(await (await openCache())?.match(`${root}offline/keep-all`));

export async function readCachedHeader() {
  const bytes = await readCachedFile(HEADER_PATH);
  return bytes && parseJson(bytes);
}

// A new header is cached last, so that the cached build always opens, and lists what it withdraws from earlier ones.
async function updateHeader() {
  const bytes = await downloadFile(HEADER_PATH);
  const [header, cachedHeader] = [parseJson(bytes), await readCachedHeader()];
  if (header.salt === cachedHeader?.salt) return header;
  const names = cachedHeader ? ["map", "files"] : ["map"];
  await Promise.all(names.map((name) => loadFile(`${header.salt}/${name}.bin`)));
  await writeCachedFile(HEADER_PATH, bytes);
  return header;
}

// Returns the header of the host's build. Concurrent callers share one request.
export const fetchHeader = () => (headerUpdate ??= updateHeader().finally(() => (headerUpdate = undefined)));
