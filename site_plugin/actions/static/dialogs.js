// The modal dialog that holds a form.
const REPEATED_TAP_MS = 500;

// The second tap of a double tap on Save lands on whatever the dialog covered.
function ignoreRepeatedTap() {
  const cancelTap = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", cancelTap, { capture: true, signal: AbortSignal.timeout(REPEATED_TAP_MS) });
}

export function openDialog(content) {
  document.querySelector(".action-dialog")?.remove();
  const dialog = Object.assign(document.createElement("dialog"), { className: "action-dialog" });
  dialog.setAttribute("aria-labelledby", "action-title");
  dialog.append(content);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("submit", ignoreRepeatedTap);
  dialog.addEventListener("click", (event) => event.target.closest("[data-close]") && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Runs `task`, and shows its error in `dialog`. While it runs, a second call, as from a double tap, is ignored.
export async function runDialogTask(dialog, task) {
  if (dialog.ariaBusy) return;
  const alert = dialog.querySelector("[role=alert]");
  [dialog.ariaBusy, alert.textContent] = ["true", ""];
  try {
    await task();
  } catch (error) {
    alert.textContent = error.message;
  } finally {
    dialog.ariaBusy = null;
  }
}
