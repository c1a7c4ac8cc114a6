// Starts the worker that maintains the offline copy, and shows the state of that copy and of the host's build.
(async () => {
  const root = new URL("..", document.currentScript.src);
  if (root.protocol === "file:") return;
  const POLL_INTERVAL_MS = 60_000;
  const isLocked = document.body.classList.contains("locked");
  const [cacheName, keepAllUrl] = [`memlint ${isLocked ? "locked" : "open"} ${root}`, `${root}offline/keep-all`];
  const pageRevision = document.querySelector("meta[name=revision]")?.content;
  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const requestSync = () => document.hidden || dispatchEvent(new Event("memlint:sync"));
  const dispatchBuildChange = () => document.body.dispatchEvent(new Event("memlint:build-changed", { bubbles: true }));

  async function setKeepAll(keepAll) {
    const cache = await caches.open(cacheName);
    await (keepAll ? cache.put(keepAllUrl, new Response()) : cache.delete(keepAllUrl));
    if (keepAll) navigator.storage?.persist?.();
    requestSync();
  }

  async function showCopyStatus({ size, hasAll }) {
    const keepAll = Boolean(await caches.match(keepAllUrl, { cacheName }));
    const footer = document.querySelector("[data-built]");
    if (!footer || !size) return;
    if (!footer.querySelector(".keep-all")) {
      const label = createElement("label", { className: "keep-all" });
      const checkbox = createElement("input", { type: "checkbox", checked: keepAll });
      checkbox.onchange = () => setKeepAll(checkbox.checked);
      label.append(checkbox, createElement("span"));
      footer.append(label);
    }
    const state = !keepAll ? `${Math.ceil(size / 1e6)} MB` : hasAll ? "saved" : "not all saved yet";
    footer.querySelector(".keep-all span").textContent = `Keep everything offline (${state})`;
  }

  // A reload would lose the reader's position, or cancel a navigation that has started.
  function showUpdateNotice(onclick) {
    if (document.querySelector(".update-notice")) return;
    const notice = createElement("aside", { className: "update-notice", ariaLabel: "Update", ariaLive: "polite" });
    notice.append("There is a newer build.", createElement("button", { type: "button", textContent: "Show it", onclick }));
    document.body.append(notice);
  }

  function removePageContent() {
    document.title = "No longer published";
    const homeLink = createElement("a", { href: root, textContent: "Go to the home page" });
    document.querySelector("article")?.replaceChildren(createElement("h1", { textContent: document.title }), homeLink);
    dispatchEvent(new Event("memlint:page-withdrawn"));
  }

  function handleWorkerMessage({ data }) {
    if (data?.type === "build-changed") {
      if (isLocked) dispatchEvent(new Event("memlint:host-changed"));
      else dispatchBuildChange();
    }
    if (data?.type !== "status" || isLocked) return;
    if (!data.revision) return removePageContent();
    if (data.revision !== pageRevision) showUpdateNotice(() => location.reload());
    showCopyStatus(data);
  }

  // reader.js dispatches these two for a locked chart.
  addEventListener("memlint:copy-status", (event) => showCopyStatus(event.detail).catch(() => {}));
  addEventListener("memlint:page-outdated", (event) => showUpdateNotice(event.detail));
  // A page in the background, or in the back-forward cache, may have missed a build.
  document.addEventListener("visibilitychange", requestSync);
  addEventListener("online", requestSync);
  addEventListener("pageshow", (event) => event.persisted && dispatchBuildChange() && requestSync());
  setInterval(requestSync, POLL_INTERVAL_MS);

  try {
    navigator.serviceWorker.onmessage = handleWorkerMessage;
    // Nothing is fetched ahead until this page has loaded.
    if (document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
    // On a stalled connection, registering waits for the host even if a worker is active.
    const registering = navigator.serviceWorker.register(new URL("worker.js", root));
    if (navigator.serviceWorker.controller) registering.catch(() => {});
    else await registering;
    const registration = await navigator.serviceWorker.ready;
    const synchronizeCache = () => {
      const resourceUrls = performance.getEntriesByType("resource").map(({ name }) => name);
      registration.active.postMessage([location.href, ...resourceUrls]);
    };
    addEventListener("memlint:sync", synchronizeCache);
    navigator.serviceWorker.oncontrollerchange = synchronizeCache;
    synchronizeCache();
  } catch {
    // A private window may refuse workers, and the chart works without one.
  }
})();
