// A host serves the 404 page at any depth and under any prefix, so the chart's root is the nearest one with a build id.
(async () => {
  for (let path = location.pathname; path; ) {
    path = path.slice(0, path.lastIndexOf("/"));
    const root = `${location.origin}${path}/`;
    const response = await fetch(`${root}assets/build-id.txt`, { method: "HEAD" }).catch(() => {});
    if (!response?.ok) continue;
    document.querySelector("a").href = root;
    return;
  }
})();
