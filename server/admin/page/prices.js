// What each model costs, and the models for which that is not known.

import { post } from "./api.js";
import { act, openDialog, toast } from "./dialog.js";
import { h } from "./dom.js";
import { Form } from "./form.js";
import { compact, exactDollars, listed } from "./format.js";
import { newReport, redraw } from "./state.js";
import { readUsage } from "./usage.js";
import { badge, button, callout, formActions, pending, table } from "./widgets.js";

const MOST_SHOWN = 40;
const MOST_NAMED = 4;
const RATES = {
  input: "Input",
  output: "Output",
  cache_read: "Cache read",
  cache_write: "Cache write",
  cache_write_1h: "Cache write, 1 hour",
  searches: "A thousand searches",
};
const LISTED_RATES = ["input", "output", "cache_read", "cache_write"];

// `price` is a row of the list, or has at most a model's name.
function editPrice(price) {
  const form = new Form();
  const rateField = ([name, title]) => {
    const value = name in price ? exactDollars(price[name]) : "";
    return form.amount(title, {
      name,
      unit: "rate",
      value,
      required: ["input", "output"].includes(name),
    });
  };
  const content = (view, close) => {
    const send = async (model, rates, outcome) => {
      await post("prices", { model, rates });
      close();
      toast(`The price of ${model} is ${outcome}`);
    };
    const save = ({ model = price.model, ...typed }) => {
      const rates = Object.keys(RATES).map((name) => [name, typed[name] ?? price[name] ?? ""]);
      return send(model, Object.fromEntries(rates.filter(([, rate]) => rate !== "")), "saved");
    };
    const forget = () => act(() => send(price.model, null, "no longer your own"));
    const tier = price.long_context && compact(price.long_context.above);
    return form.draw(
      "form.stack",
      save,
      h("p.muted", "In dollars for a million tokens. It holds for calls from now on."),
      tier && callout("warn", `Your price also replaces the higher one above ${tier} tokens.`),
      !price.model && form.text("Model", { name: "model", required: true }),
      h("div.field-grid", Object.entries(RATES).map(rateField)),
      formActions(
        "Save",
        close,
        price.own && h("div.apart", button(".quiet.grave", "Remove", forget)),
      ),
    );
  };
  openDialog(price.model ? `Price of ${price.model}` : "Add a price", content);
}

export function unpricedNotice(view, most = MOST_NAMED) {
  const models = readUsage(view).value?.unpriced_models ?? [];
  if (models.length === 0) return null;
  const named = models.slice(0, most);
  const more = models.length > most ? [`${models.length - most} more`] : [];
  return callout(
    "warn",
    h(
      "p.grow",
      h("strong", `No price is known for ${listed([...named, ...more])}. `),
      "Such calls are left out of the dollars, and are refused under a budget.",
    ),
    named.map((model) => button("", `Price ${model}`, () => editPrice({ model }))),
  );
}

const priceRow = (price) => [
  [price.model, " ", price.own && badge("Yours", "good")],
  ...LISTED_RATES.map((name) => (name in price ? exactDollars(price[name]) : "")),
  button(".quiet", "Edit", () => editPrice(price), `Edit the price of ${price.model}`),
];

export function showPrices() {
  const report = newReport();
  let wanted = "";
  const oninput = ({ target }) => {
    wanted = target.value.trim().toLowerCase();
    redraw();
  };
  const content = (view) => {
    const answer = report("prices", view.history_mark);
    if (!answer.value) return pending(answer);
    const { source, date, prices } = answer.value;
    const used = new Set(readUsage(view).value?.rows.map((row) => row.model));
    const rank = (price) => (price.own ? 0 : used.has(price.model) ? 1 : 2);
    const found = prices.filter((price) => price.model.toLowerCase().includes(wanted));
    const rows = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_SHOWN);
    const columns = [
      "Model",
      ...LISTED_RATES.map((name) => RATES[name]),
      h("span.unseen", "Action"),
    ];
    const search = h("input", { type: "search", autocomplete: "off", oninput });
    return [
      h(
        "p.muted",
        `Dollars for a million tokens. The built-in prices are of ${date}, from ${source}.`,
      ),
      unpricedNotice(view, Infinity),
      h(
        "div.filters",
        h("div.field", h("label", h("span", "Find a model"), search)),
        button("", "Add a price", () => editPrice({})),
      ),
      table("Prices", columns, rows.map(priceRow), 1),
      h("small", `${rows.length} of ${prices.length} prices are shown.`),
    ];
  };
  openDialog("Prices", content, ".wide");
}
