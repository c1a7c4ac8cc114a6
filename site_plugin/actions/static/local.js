// The forms under `memlint site serve`, which applies each request to the local repo at once.
import { openForm } from "./forms.js";
import { connectOutbox, decoratePage, isSettled } from "./page.js";

const root = new URL("../..", import.meta.url);
// The page reloads after each rebuild, so what must survive that is in sessionStorage.
const readSession = (name) => JSON.parse(sessionStorage.getItem(`memlint ${name}`));
const writeSession = (name, value = null) => sessionStorage.setItem(`memlint ${name}`, JSON.stringify(value));

class LocalOutbox extends EventTarget {
  constructor(state) {
    super();
    this.state = state;
    this.entries = (readSession("entries") ?? []).filter((entry) => !isSettled(entry, state));
    writeSession("entries", this.entries);
  }

  saveDraft = (draft) => writeSession("draft", draft);

  async addRequest(request, subject) {
    const response = await fetch(new URL("memlint/requests", root), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      // Under the page's policy, no-referrer, some browsers send "null" as the origin.
      referrerPolicy: "same-origin",
      body: JSON.stringify(request),
    }).catch(() => {
      throw new Error("The server did not answer. Start memlint site serve, and save again.");
    });
    if (!response.ok) throw new Error((await response.json()).message);
    this.entries = [...this.entries.filter((entry) => entry.request.id !== request.id), { request, subject, status: "sent" }];
    writeSession("entries", this.entries);
    this.dispatchEvent(new Event("change"));
  }
}

const outbox = new LocalOutbox(await (await fetch(new URL("assets/actions.json", root), { cache: "no-store" })).json());
connectOutbox(outbox);
decoratePage(outbox);
const draft = readSession("draft");
if (draft) openForm(outbox, draft.name, draft.values);
