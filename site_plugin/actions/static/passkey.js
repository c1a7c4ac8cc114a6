// Derives a key from a passkey, through WebAuthn's PRF extension. The key exists only after the user's gesture.
import { root } from "../decryption.js";
import { encodeText, importRandomKey } from "./storage.js";

const createRandomBytes = () => crypto.getRandomValues(new Uint8Array(32));
const extensions = { prf: { eval: { first: encodeText(`memlint token ${root}`) } } };
const getPrfOutput = (credential) => credential.getClientExtensionResults().prf?.results?.first;

export async function derivePasskeyKey(id) {
  const allowCredentials = [{ type: "public-key", id }];
  const publicKey = { challenge: createRandomBytes(), allowCredentials, userVerification: "required", extensions };
  const output = getPrfOutput(await navigator.credentials.get({ publicKey }));
  if (!output) throw new Error("This passkey cannot encrypt the token. Use the passphrase.");
  return importRandomKey(output);
}

export async function createPasskey() {
  const publicKey = {
    challenge: createRandomBytes(),
    rp: { name: "memlint" },
    user: { id: createRandomBytes(), name: `memlint ${root.pathname}`, displayName: "memlint" },
    pubKeyCredParams: [-7, -257].map((alg) => ({ type: "public-key", alg })), // ES256 and RS256
    authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
    extensions,
  };
  const credential = await navigator.credentials.create({ publicKey });
  // Some authenticators evaluate the PRF only on an assertion.
  const output = getPrfOutput(credential);
  return { id: credential.rawId, key: await (output ? importRandomKey(output) : derivePasskeyKey(credential.rawId)) };
}
