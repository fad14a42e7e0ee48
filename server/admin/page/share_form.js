// Sets up one agent or provider. A key goes to the server, and never comes back.

import { call, post } from "./api.js";
import { act, confirm, openDialog, toast } from "./dialog.js";
import { h } from "./dom.js";
import { redraw, state } from "./state.js";
import { button, disclosure, field, form, input, submitButton, toggle } from "./widgets.js";

const APIS = { openai: "OpenAI", anthropic: "Anthropic", google: "Google" };

const LOGIN_TERMS = [
  "Lending a login lets others use your account. Several vendors forbid sharing a " +
    "subscription, and may close an account for it. Read your vendor’s terms first.",
  "The login also has to enter the jail, where the agent can read it.",
];

// The server's messages are written for the command line.
const FIELDS_OF_FLAGS = [
  [/(give|give one with) --key-file( FILE)?/, "paste one"],
  [/ with --login/, ""],
  [/with --path/, "under Advanced"],
  [/--base-url/, "the base URL"],
];

function inPageWords(error) {
  for (const [flag, words] of FIELDS_OF_FLAGS) error.message = error.message.replace(flag, words);
  throw error;
}

// Returns false if the operator backs out at a warning.
export async function share(wish) {
  const { shared, notes, warnings } = await post("shares", wish).catch(inPageWords);
  if (!shared)
    return (
      Boolean(await confirm("Before you share it", warnings, "Share anyway")) &&
      share({ ...wish, warned: true })
    );
  toast([`Sharing “${wish.name}”.`, ...warnings, ...notes].join(" "), warnings.length && "warn");
  return true;
}

async function forget(offer, close) {
  const text = "Its settings and any key are forgotten, and its runs are ended.";
  if (await confirm(`Remove ${offer.title}?`, [text], "Remove"))
    await act(() => call("DELETE", `shares/${offer.name}`).then(() => close()));
}

function keyField(offer) {
  const placeholder = offer.has_key ? "Saved. Paste another to replace it" : "";
  return field(
    "API key",
    input({ name: "key", type: "password", placeholder }),
    "Once saved, it is never shown again.",
  );
}

const modelsField = (offer) =>
  field(
    "Models",
    input({ name: "models", value: offer.models.join(", "), placeholder: "Any" }),
    "Parted by commas. The first is the default.",
  );

const baseUrlField = (attributes) =>
  field("Base URL", input({ name: "base_url", ...attributes }), "As the vendor’s SDK takes it.");

function advanced(offer, login) {
  const program = input({ name: "path", value: offer.path ?? "", placeholder: "Not found" });
  return disclosure(
    "Advanced",
    h(
      "div.stack",
      !login && baseUrlField({ value: offer.base_url ?? "", placeholder: "The vendor’s own" }),
      offer.kind === "agent" && field("Program", program),
    ),
  );
}

function loginRow(login, flip) {
  const title = "Lend my login instead of a key";
  return h("div.row", toggle(title, login, flip), h("strong.grow", title));
}

async function saveOffer(offer, login, { key, path, base_url, models }) {
  if (offer.login && !login && !key) throw new Error("paste a key to take the login’s place");
  if (login && !offer.login && !(await confirm("Lend your login?", LOGIN_TERMS, "I accept")))
    return false;
  return share({
    name: offer.name,
    key: key || undefined,
    path: path || undefined,
    base_url: base_url === "" ? "default" : base_url,
    models,
    login,
    accept_terms: login,
  });
}

export function editShare(name) {
  const find = (view) => view.offers.find((offer) => offer.name === name);
  let login = find(state.view).login;
  const chooseLogin = (on) => {
    login = on;
    redraw();
  };
  openDialog(`Share ${find(state.view).title}`, (view, close) => {
    const offer = find(view);
    if (!offer) return null;
    return form(
      "form.stack",
      async (values) => (await saveOffer(offer, login, values)) && close(),
      !login && keyField(offer),
      offer.has_login && loginRow(login, chooseLogin),
      modelsField(offer),
      advanced(offer, login),
      h(
        "div.actions",
        offer.shared && button(".quiet.apart", "Remove…", () => forget(offer, close)),
        button("", "Cancel", () => close()),
        submitButton(offer.enabled ? "Save" : "Share"),
      ),
    );
  });
}

export function addProvider() {
  const options = () => Object.entries(APIS).map(([value, text]) => h("option", { value }, text));
  openDialog("Add a provider", (view, close) =>
    form(
      "form.stack",
      async (values) => {
        // A key that is saved under this name must not go to the new address unasked.
        if (view.offers.some((offer) => offer.name === values.name.toLowerCase()))
          throw new Error(`“${values.name}” is in the list already; set it up there`);
        return (await share({ ...values, key: values.key || undefined })) && close();
      },
      h("p.muted", "Any server that speaks one of these APIs, such as Ollama or OpenRouter."),
      h(
        "div.field-grid",
        field("Name", input({ name: "name", placeholder: "ollama", required: true })),
        field("API", h("select", { name: "api" }, options())),
      ),
      baseUrlField({ placeholder: "http://127.0.0.1:11434/v1", required: true }),
      keyField({}),
      modelsField({ models: [] }),
      h(
        "div.actions",
        button("", "Cancel", () => close()),
        submitButton("Share"),
      ),
    ),
  );
}
