// Sets up one agent or provider. A key goes to the server, and never comes back.

import { call, post } from "./api.js";
import { act, confirm, openDialog, toast } from "./dialog.js";
import { h } from "./dom.js";
import { Form } from "./form.js";
import { listed } from "./format.js";
import { redraw, state } from "./state.js";
import { button, disclosure, formActions, select, toggle } from "./widgets.js";

const APIS = { openai: "OpenAI", anthropic: "Anthropic", google: "Google" };

const LOGIN_TERMS = [
  "Lending a login lets others use your account. Several vendors forbid sharing a " +
    "subscription, and may close an account for it. Read your vendor’s terms first.",
  "The login also has to enter the jail, where the agent can read it.",
];

// The server's messages are written for the command line.
const WORDS_OF_FLAGS = [
  [/(give|give one with) --key-file( FILE)?/, "paste one"],
  [/ with --login/, ""],
  [/with --path/, "under Advanced"],
  [/--base-url/, "the base URL"],
];
const FIELDS_OF_WORDS = {
  key: /--key-file|the key field/,
  path: /--path/,
  base_url: /^the base URL/,
  name: /share's name/,
};

function inPageWords(error) {
  for (const [flag, words] of WORDS_OF_FLAGS) error.message = error.message.replace(flag, words);
  throw error;
}

// For a form, which shows the message at that field.
function atItsField(error) {
  const [name] =
    Object.entries(FIELDS_OF_WORDS).find(([, words]) => words.test(error.message)) ?? [];
  throw Object.assign(error, { field: name });
}

// Returns false if the operator backs out at a warning.
export async function share(wish) {
  const reply = await post("shares", wish).catch(atItsField).catch(inPageWords);
  const { shared, enabled, notes, warnings } = reply;
  if (!shared)
    return (
      Boolean(await confirm("Before you share it", warnings, "Share anyway")) &&
      share({ ...wish, warned: true })
    );
  const outcome = enabled ? `Sharing “${wish.name}”.` : `“${wish.name}” is saved, and stays off.`;
  toast([outcome, ...warnings, ...notes].join(" "), warnings.length > 0 ? "warn" : undefined);
  return true;
}

async function forget({ name, title }, offers, close) {
  const { same_key } = await call("GET", `shares/${name}`);
  const others = offers.filter((offer) => same_key.includes(offer.name));
  const paragraphs = [
    "Its settings and its own copy of any key are forgotten, and its runs are ended.",
    others.length > 0 &&
      `The same key is still used by ${listed(others.map((offer) => offer.title))}.`,
  ];
  if (!(await confirm(`Remove ${title}?`, paragraphs, "Remove"))) return;
  await call("DELETE", `shares/${name}`);
  close();
}

function keyField(form, offer) {
  const placeholder = offer.has_key ? "Saved. Paste another to replace it" : "";
  const box = { name: "key", type: "password", placeholder };
  return form.text("API key", box, "Once saved, it is never shown again.");
}

const modelsField = (form, offer) =>
  form.text(
    "Models",
    { name: "models", value: offer.models.join(", "), placeholder: "Any" },
    "Parted by commas. The first is the default.",
  );

const baseUrlField = (form, attributes) =>
  form.text("Base URL", { name: "base_url", ...attributes }, "As the vendor’s SDK takes it.");

function advanced(form, offer, login) {
  const program = { name: "path", value: offer.path ?? "", placeholder: "Not found" };
  return disclosure(
    "Advanced",
    h(
      "div.stack",
      !login &&
        baseUrlField(form, { value: offer.base_url ?? "", placeholder: "The vendor’s own" }),
      offer.kind === "agent" && form.text("Program", program),
    ),
  );
}

function loginRow(login, isUnsaved, flip) {
  const title = "Lend my login instead of a key";
  return h(
    "div.row",
    { "data-unsaved": isUnsaved },
    toggle(title, login, flip),
    h("strong.grow", title),
  );
}

const refusal = (field, message) => Object.assign(new Error(message), { field });

async function saveOffer(offer, login, { key, path, base_url, models }) {
  if (offer.login && !login && !key) throw refusal("key", "paste a key to take the login’s place");
  if (path === "") throw refusal("path", "give the path of the agent’s program");
  if (login && !offer.login && !(await confirm("Lend your login?", LOGIN_TERMS, "I accept")))
    return false;
  return share({
    name: offer.name,
    key: key || undefined,
    path,
    base_url: base_url === "" ? "default" : base_url,
    models,
    login,
    accept_terms: login,
    keep_switch: true,
  });
}

export function editShare(name) {
  const form = new Form();
  const find = (view) => view.offers.find((offer) => offer.name === name);
  let login = find(state.view).login;
  const chooseLogin = (on) => {
    login = on;
    redraw();
  };
  openDialog(`Share ${find(state.view).title}`, (view, close) => {
    const offer = find(view);
    if (!offer) return null;
    const remove = () => act(() => forget(offer, view.offers, close));
    return form.draw(
      "form.stack",
      async (values) => (await saveOffer(offer, login, values)) && close(),
      !login && keyField(form, offer),
      offer.has_login && loginRow(login, login !== offer.login, chooseLogin),
      modelsField(form, offer),
      advanced(form, offer, login),
      formActions(
        offer.shared ? "Save" : "Share",
        close,
        offer.shared && h("div.apart", button(".quiet.grave", "Remove…", remove)),
      ),
    );
  });
}

export function addProvider() {
  const form = new Form();
  openDialog("Add a provider", (view, close) =>
    form.draw(
      "form.stack",
      async (values) => {
        // A key that is saved under this name must not go to the new address unasked.
        if (view.offers.some((offer) => offer.name === values.name.toLowerCase()))
          throw refusal("name", `“${values.name}” is in the list already; set it up there`);
        return (await share({ ...values, key: values.key || undefined })) && close();
      },
      h("p.muted", "Any server that speaks one of these APIs, such as Ollama or OpenRouter."),
      h(
        "div.field-grid",
        form.text("Name", { name: "name", placeholder: "ollama", required: true }),
        select("API", Object.entries(APIS), "openai", { name: "api" }),
      ),
      baseUrlField(form, { placeholder: "http://127.0.0.1:11434/v1", required: true }),
      keyField(form, {}),
      modelsField(form, { models: [] }),
      formActions("Share", close),
    ),
  );
}
