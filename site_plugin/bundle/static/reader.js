// Shows the pages of an unlocked chart. An address follows the #, which a browser never sends to the host.
import { HostError } from "./chunk_store.js";
import { root, WrongPassphraseError } from "./decryption.js";
import { MissingFileError, waitBriefly } from "./encrypted_site.js";

const decodeText = (bytes) => new TextDecoder().decode(bytes);
const scripts = new Map();
const styles = new Set();
const scrollPositions = new Map();
const sessionValues = new Map();
let site;
let onLock;
let historyEntryId;
let shownPage;
let latestRequestId = 0;

function parseRoute() {
  const [, path, anchor = ""] = location.hash.match(/^#\/([^#]*)(?:#(.*))?$/) ?? [];
  return { path: path || "index.html", anchor };
}

// Returns the chart address and anchor of `url` on `page`, or undefined if `url` is outside the chart.
function resolveAddress(url, page) {
  const { href } = new URL(url, root + page);
  return /^[a-z][a-z\d+.-]*:|^\/\//i.test(url) || !href.startsWith(root) ? undefined : href.slice(root.href.length);
}

const readFile = (path) => site.readFile(decodeURIComponent(path));

// A data URL, since a browser may spill a blob to disk.
async function createImageUrl(path) {
  const bytes = await readFile(path);
  const suffix = path.split(".").pop().toLowerCase();
  let binary = "";
  for (let offset = 0; offset < bytes.length; offset += 8192)
    binary += String.fromCharCode(...bytes.subarray(offset, offset + 8192));
  return `data:image/${{ svg: "svg+xml", jpg: "jpeg" }[suffix] ?? suffix};base64,${btoa(binary)}`;
}

// Parses the page at `path` and rewrites its URLs, so that no request reveals a path to the host.
async function preparePage(path) {
  const html = decodeText(await readFile(path));
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const link of page.querySelectorAll("link[rel=stylesheet]")) {
    const address = resolveAddress(link.getAttribute("href"), path);
    if (styles.has(address)) continue;
    const textContent = decodeText(await readFile(address));
    page.body.before(Object.assign(page.createElement("style"), { textContent, id: address }));
  }
  const scriptUrls = [];
  for (const script of page.querySelectorAll("script")) {
    script.remove();
    if ("unlockedOnly" in script.dataset) continue;
    const address = resolveAddress(script.getAttribute("src"), path);
    if (!scripts.has(address)) {
      scripts.set(
        address,
        URL.createObjectURL(new Blob([await readFile(address)], { type: "text/javascript;charset=utf-8" })),
      );
    }
    scriptUrls.push(scripts.get(address));
  }
  for (const link of page.body.querySelectorAll("a[href]")) {
    const target = resolveAddress(link.getAttribute("href"), path);
    if (target !== undefined) link.setAttribute("href", `#/${target}`);
  }
  for (const image of page.body.querySelectorAll("img[src]")) {
    const target = resolveAddress(image.getAttribute("src"), path);
    if (target === undefined) continue;
    image.removeAttribute("src");
    // Images load after the text, and one that fails shows its alt text.
    createImageUrl(target).then(
      (url) => (image.src = url),
      () => {},
    );
  }
  return { page, scriptUrls, path, html };
}

function replacePage({ page, scriptUrls }) {
  for (const style of page.querySelectorAll("html > style")) {
    if (!styles.has(style.id)) document.head.append(style);
    styles.add(style.id);
  }
  document.title = page.title;
  document.body = page.body;
  const button = Object.assign(document.createElement("button"), {
    className: "relock",
    textContent: "Lock",
    onclick: onLock,
  });
  document.querySelector("header, article").append(button);
  for (const src of scriptUrls)
    document.body.append(Object.assign(document.createElement("script"), { src, async: false }));
}

// The browser scrolls to, and styles, only an element whose id is the whole fragment.
function scrollToAnchor(anchor) {
  const target = anchor && document.getElementById(decodeURIComponent(anchor));
  if (!target) return;
  target.id = location.hash.slice(1);
  location.replace(location.href);
}

function describeError(error) {
  if (error instanceof MissingFileError || error instanceof URIError)
    return ["No such page", "It has moved, or is no longer published."];
  if (error instanceof HostError) return ["The host has a problem", `${error.message} Try again later.`];
  return ["You are offline", "There is no copy of this page on this device."];
}

async function prepareErrorPage(error) {
  const [title, explanation] = describeError(error);
  const home = await preparePage("index.html").catch(() => ({
    page: new DOMParser().parseFromString("<main><article></article></main>", "text/html"),
    scriptUrls: [],
  }));
  const createElement = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const article = home.page.querySelector("article");
  article.replaceChildren(
    createElement("h1", title),
    createElement("p", explanation),
    Object.assign(createElement("a", "Go to the home page"), { href: "#/index.html" }),
    ...article.querySelectorAll("[data-built]"),
  );
  home.page.title = title;
  return { ...home, html: undefined };
}

async function showPage() {
  const requestId = ++latestRequestId;
  const { path, anchor } = parseRoute();
  const prepared = await preparePage(path).catch(prepareErrorPage);
  if (requestId !== latestRequestId) return;
  if (historyEntryId) scrollPositions.set(historyEntryId, scrollY);
  // Each entry in the history is marked, so that going back returns to where the reader was.
  historyEntryId = history.state ?? crypto.randomUUID();
  shownPage = prepared;
  replacePage(prepared);
  scrollTo(0, 0);
  scrollToAnchor(anchor);
  history.replaceState(historyEntryId, "");
  if (scrollPositions.has(historyEntryId)) scrollTo(0, scrollPositions.get(historyEntryId));
}

// A build that cannot be opened, as after a new passphrase, needs the form. With no network, the open one serves.
const refreshSite = () => site.refreshBuild().catch((error) => error instanceof WrongPassphraseError && location.reload());

async function reportCopyStatus() {
  const detail = await site.getCopyStatus().catch(() => {});
  if (detail) dispatchEvent(new CustomEvent("memlint:copy-status", { detail }));
}

async function synchronizeCopy() {
  reportCopyStatus();
  await refreshSite();
  await site.downloadCopy();
  await reportCopyStatus();
}

async function reloadPage() {
  await waitBriefly(refreshSite());
  await showPage();
  synchronizeCopy();
}

// A page that still exists stays as it is, so that the scroll position and an open search survive.
async function handleBuildChange() {
  document.body.dispatchEvent(new Event("memlint:build-changed", { bubbles: true }));
  const { path, html } = shownPage;
  if (!html || !(await site.isPublished(decodeURIComponent(path)))) return showPage();
  const latestHtml = await readFile(path).then(decodeText, () => html);
  if (html !== shownPage.html || html === latestHtml) return;
  dispatchEvent(new CustomEvent("memlint:page-outdated", { detail: showPage }));
}

export async function startReading(unlockedSite, lock) {
  [site, onLock] = [unlockedSite, lock];
  window.memlintSource = {
    link: (address) => `#/${encodeURI(address)}`,
    get: (key) => sessionValues.get(key),
    set: (key, value) => sessionValues.set(key, value),
    async readFile(address) {
      if (address === "search/previous.json") return site.readEarlier("search/index.json");
      if (address === "search/index.json") await waitBriefly(refreshSite());
      return site.readFile(address);
    },
  };
  history.scrollRestoration = "manual";
  // This downloads the chunk of the styles and scripts together with that of the page, not after it.
  site.readFile("assets/icon.svg").catch(() => {});
  await showPage();
  site.addEventListener("change", handleBuildChange);
  site.addEventListener("unpublish", () => location.reload());
  addEventListener("hashchange", reloadPage);
  addEventListener("memlint:sync", synchronizeCopy);
  addEventListener("memlint:host-changed", synchronizeCopy);
  // An installed chart has no reload button, so a link to the page that is showing stands in for one.
  addEventListener(
    "click",
    (event) => event.target.closest("a")?.href === location.href && !parseRoute().anchor && reloadPage(),
  );
  synchronizeCopy();
}
