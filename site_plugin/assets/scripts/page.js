// Shared by the scripts in this directory, which bundle/theme.py joins into one block.
// A locked chart runs the block again for each page, so listeners belong on the body, which it replaces.
const lockedSource = window.memlintSource;
const rootUrl = lockedSource ? "" : new URL("..", document.currentScript.src).href;
const isOnDisk = location.protocol === "file:";
const article = document.querySelector("article");
const isPreviewFrame = window.name === "memlint-preview" && window !== top;

function decodeUrlPart(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// Returns the chart address and anchor of the absolute `url`.
function parseChartUrl(url) {
  const route = lockedSource ? new URL(url).hash.slice(2) : url.slice(rootUrl.length);
  const [, address, anchor = ""] = route.match(/^([^?#]*)[^#]*(?:#(.*))?$/);
  return { address: decodeUrlPart(address).replace(/(^|\/)$/, "$1index.html"), anchor: decodeUrlPart(anchor) };
}

const getChartUrl = (address) => (lockedSource ? lockedSource.link(address) : rootUrl + encodeURI(address));
const pageAddress = parseChartUrl(location.href).address;
// The address of the first part, if the page is paginated.
const firstPartAddress = pageAddress.replace(/~p\d+\.html$/, ".html");

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const foldText = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");

// Rejects with an error that has a `status` if the host answered with one.
async function readText(address) {
  if (lockedSource) return new TextDecoder().decode(await lockedSource.readFile(address));
  const response = await fetch(getChartUrl(address), { cache: "no-cache" });
  if (response.status === 204) throw new Error(`The worker could not fetch ${address}.`);
  if (response.status !== 200) throw Object.assign(new Error(address), { status: response.status });
  return response.text();
}

// Returns the [address, title] of every entry of the list that starts at `address`.
async function loadListing(address) {
  const listingAddress = `listings/${address.replace(/\.html$/, ".js")}`;
  if (!isOnDisk) return JSON.parse((await readText(listingAddress)).replace(/^[^=]*=/, ""));
  const script = createElement("script", { src: getChartUrl(listingAddress) });
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  return script.entries;
}
