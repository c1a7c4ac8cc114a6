// The format of the files that encryption.py writes. Plaintext stays in this page's memory.
export const root = new URL("..", import.meta.url);
export class WrongPassphraseError extends Error {}

const encodeUtf8 = (text) => new TextEncoder().encode(text);
export const parseJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));
const transformBytes = async (bytes, transform) =>
  new Uint8Array(await new Response(new Response(bytes).body.pipeThrough(transform)).arrayBuffer());

// Returns the length-prefixed field at the start of `bytes`, and the remainder.
function splitLengthPrefixed(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0);
  return [bytes.subarray(4, end), bytes.subarray(end)];
}

function concatenateBytes(parts) {
  const bytes = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((offset, part) => (bytes.set(part, offset), offset + part.length), 0);
  return bytes;
}

function prefixLength(bytes) {
  const prefixed = concatenateBytes([new Uint8Array(4), bytes]);
  new DataView(prefixed.buffer).setUint32(0, bytes.length);
  return prefixed;
}

// Returns `passphrase` as a non-extractable key. Unlike a derived key, it stays valid across builds.
export function importPassphrase(passphrase) {
  return crypto.subtle.importKey("raw", encodeUtf8(passphrase.normalize("NFKC").trim()), "PBKDF2", false, [
    "deriveKey",
  ]);
}

export function deriveKey(secret, { salt, rounds }) {
  const saltBytes = Uint8Array.from(salt.match(/../g), (pair) => parseInt(pair, 16));
  const derivation = { name: "PBKDF2", hash: "SHA-256", salt: saltBytes, iterations: rounds };
  return crypto.subtle.deriveKey(derivation, secret, { name: "AES-GCM", length: 256 }, false, ["decrypt", "encrypt"]);
}

export async function decryptChunk(key, name, ciphertext) {
  const cipher = { name: "AES-GCM", iv: ciphertext.subarray(0, 12), additionalData: encodeUtf8(name) };
  const padded = await crypto.subtle.decrypt(cipher, key, ciphertext.subarray(12)).catch((error) => {
    throw error.name === "OperationError" ? new WrongPassphraseError() : error;
  });
  return transformBytes(splitLengthPrefixed(new Uint8Array(padded))[0], new DecompressionStream("gzip"));
}

export async function encryptChunk(key, name, bytes) {
  const cipher = { name: "AES-GCM", iv: crypto.getRandomValues(new Uint8Array(12)), additionalData: encodeUtf8(name) };
  const compressed = prefixLength(await transformBytes(bytes, new CompressionStream("gzip")));
  return concatenateBytes([cipher.iv, new Uint8Array(await crypto.subtle.encrypt(cipher, key, compressed))]);
}

export function unpackChunk(bytes) {
  const [sizes, data] = splitLengthPrefixed(bytes);
  let end = 0;
  return new Map(parseJson(sizes).map(([address, size]) => [address, data.subarray(end, (end += size))]));
}

export function packChunk(files) {
  const sizes = [...files].map(([address, bytes]) => [address, bytes.length]);
  return concatenateBytes([prefixLength(encodeUtf8(JSON.stringify(sizes))), ...files.values()]);
}
