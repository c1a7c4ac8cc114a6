// A locked chart has no URL for a PDF, so it is decrypted and shown in a new tab, or downloaded if there is no viewer.
// The blob's type keeps a browser from rendering it as HTML, and its URL expires with this document.
async function openAttachment(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const { address, anchor } = parseChartUrl(link.href);
  // A popup blocker allows the tab only during the click. An app on the iOS home screen has no tabs.
  const tab = navigator.pdfViewerEnabled && !navigator.standalone && window.open();
  if (tab) {
    tab.opener = null; // A site that the PDF links to must not be able to navigate the chart.
    addEventListener("pagehide", () => tab.close()); // Locking reloads the chart.
  }
  try {
    const href = URL.createObjectURL(new Blob([await lockedSource.readFile(address)], { type: "application/pdf" }));
    if (tab) tab.location.replace(`${href}#${anchor}`);
    else createElement("a", { href, download: address.split("/").pop() }).click();
  } catch {
    if (tab) tab.close();
    link.after(createElement("span", { className: "render-error", role: "alert" }, " Could not be opened."));
  }
}

if (lockedSource) for (const link of article.querySelectorAll("a[data-attachment]")) link.onclick = openAttachment;
