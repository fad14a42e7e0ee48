// Forms. What the server says about a field, and how it reads an amount, is shown at that field.

import { post } from "./api.js";
import { act } from "./dialog.js";
import { h } from "./dom.js";
import { amount, sentence } from "./format.js";
import { redraw } from "./state.js";
import { button } from "./widgets.js";

const PAUSE_MS = 250;
const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
const UNIT_CHOICES = {
  bytes: ["MB", "GB"],
  seconds: ["s", "min", "h", "days"],
  time: ["h", "days"],
};

let formCount = 0;

// [field, text]. The server starts a message with the name of the field that it is about.
const partsOf = ({ field, message }) =>
  field ? [field, message] : /^(?:(\w+): )?(.*)/s.exec(message).slice(1);

const boxesOf = (element) => [...element.elements].filter((box) => box.name);

export const splitList = (typed = "") => typed.split(/[,;\s]+/).filter(Boolean);

// The answers to the server's question about an amount, as far as they can be told.
function choicesFor({ typed, text }, unit) {
  const readings = /mean (\S+) or (\S+) dollars/.exec(text);
  if (readings) return readings.slice(1).map((number) => `$${number}`);
  if (/no limit/.test(text)) return ["unlimited"];
  return /^[\d.]+$/.test(typed) ? (UNIT_CHOICES[unit] ?? []).map((to) => `${typed} ${to}`) : [];
}

// Make one when a dialog opens, and draw it at each update.
export class Form {
  #id = `form-${++formCount}`;
  // By field: { text, tone, typed: what it is about }.
  #remarks = new Map();
  #timers = new Map();
  #isSaving = false;

  // `save(values)` gets only the fields that were changed, so that it undoes nobody else's change.
  // Afterwards the fields follow the server again, unless `save` returned false.
  draw(selector, save, ...children) {
    return h(selector, { onsubmit: (event) => this.#submit(event, save) }, ...children);
  }

  text(label, attributes, hint) {
    const oninput = () => this.#remarks.delete(attributes.name) && redraw();
    return this.#field(label, { ...attributes, oninput }, hint);
  }

  // The server reads what is typed as it would on saving. `note(value)` adds to how it was read.
  amount(label, { unit, peer, note, ...attributes }, hint) {
    const { name } = attributes;
    const oninput = ({ target }) => {
      if (this.#remarks.delete(name)) redraw();
      clearTimeout(this.#timers.get(name));
      const read = () => this.#read(target, { unit, peer, note });
      this.#timers.set(name, setTimeout(read, PAUSE_MS));
    };
    const remark = this.#remarks.get(name);
    const choices = remark?.tone ? choicesFor(remark, unit) : [];
    const choose = (text) => {
      const box = document.getElementById(`${this.#id}-${name}`);
      box.value = text;
      box.focus();
      oninput({ target: box });
    };
    const buttons = choices.map((text) => button("", text, () => choose(text)));
    return this.#field(label, { ...attributes, oninput }, hint, buttons);
  }

  #field(label, attributes, hint, buttons = []) {
    const id = `${this.#id}-${attributes.name}`;
    const { text, tone } = this.#remarks.get(attributes.name) ?? {};
    const state = { "aria-invalid": tone === "bad", "aria-describedby": `${id}-remark` };
    return h(
      "div.field",
      { "data-key": attributes.name },
      h("label", h("span", label), h("input", { id, ...VERBATIM, ...attributes, ...state })),
      h(
        "div.remarks",
        { id: `${id}-remark`, "aria-live": "polite" },
        text && h("small.remark", { "data-tone": tone }, sentence(text)),
        buttons.length > 0 && h("div.chips", buttons),
        hint && h("small", hint),
      ),
    );
  }

  async #read(box, { unit, peer, note }) {
    const { name, value } = box;
    const typed = value.trim();
    if (!typed) return;
    const remark = await post("amount", { name, unit, peer, text: typed }).then(
      ({ value }) => ({ text: `Read as ${amount(value, unit)}. ${note?.(value) ?? ""}`.trim() }),
      (error) => ({ text: partsOf(error)[1], tone: "warn" }),
    );
    if (box.value !== value || value === box.defaultValue || this.#remarks.has(name)) return;
    this.#remarks.set(name, { ...remark, typed });
    redraw();
  }

  // Returns the box that the error is about, or throws it on.
  #blame(element, error) {
    const [name, text] = partsOf(error);
    const box = boxesOf(element).find((box) => box.name === name);
    if (!box) throw error;
    this.#remarks.set(name, { text, tone: "bad", typed: box.value.trim() });
    box.closest("details")?.setAttribute("open", "");
    return box;
  }

  async #submit(event, save) {
    event.preventDefault();
    if (this.#isSaving) return;
    const element = event.currentTarget;
    const sent = new Map(boxesOf(element).map((box) => [box, box.value]));
    const changed = [...sent].filter(([box, value]) => value !== box.defaultValue);
    const values = Object.fromEntries(changed.map(([box, value]) => [box.name, value.trim()]));

    let isSaved = false;
    let blamed = null;
    this.#isSaving = true;
    await act(async () => {
      try {
        isSaved = (await save(values)) !== false;
      } catch (error) {
        blamed = this.#blame(element, error);
      }
    });
    this.#isSaving = false;
    blamed?.focus();
    if (!isSaved) return;

    const typedSince = [...sent].filter(([box, value]) => box.value !== value);
    const kept = typedSince.map(([box]) => [box, box.value]);
    element.reset();
    for (const [box, value] of kept) box.value = value;
    this.#remarks.clear();
    redraw();
  }
}
