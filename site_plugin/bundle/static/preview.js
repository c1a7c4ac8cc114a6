// Reloads a page of `site serve` when the repository changes.
(async () => {
  const url = new URL(`../preview/version?after=${document.currentScript.dataset.version}`, document.currentScript.src);
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  for (;;) {
    // A waiting request holds one of the few connections that a browser opens to a host.
    const response = document.hidden ? undefined : await fetch(url).catch(() => sleep(2000));
    if (response?.status === 200) return location.reload();
    if (!response) await sleep(200);
  }
})();
