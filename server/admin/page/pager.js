// A list that the server gives a page at a time, newest first.

import { h } from "./dom.js";
import { newReport, redraw } from "./state.js";

export class Pager {
  #report = newReport();
  #skip = 0;
  // Later pages are counted from the newest item that was seen, so that they stand still.
  #until = 0;

  constructor(path, timeField, size) {
    Object.assign(this, { path, timeField, size });
  }

  get isFirst() {
    return this.#skip === 0;
  }

  rewind() {
    this.#skip = 0;
  }

  // Gives { report, items, buttons }.
  read(view, filters) {
    const place = this.isFirst ? {} : { skip: this.#skip, until: this.#until };
    // One more than is shown tells whether there are older ones.
    const query = new URLSearchParams({ ...filters, ...place, most: this.size + 1 });
    const report = this.#report(`${this.path}?${query}`, view.history_mark);
    const items = report.value?.items ?? [];
    if (this.isFirst && items.length > 0)
      this.#until = Math.max(this.#until, items[0][this.timeField]);
    const hasOlder = items.length > this.size;
    const buttons =
      (hasOlder || !this.isFirst) &&
      h(
        "div.pager",
        h("small", `Page ${this.#skip / this.size + 1}`),
        this.#button("Newer", !this.isFirst, -1),
        this.#button("Older", hasOlder, 1),
      );
    return { report, items: items.slice(0, this.size), buttons };
  }

  #button(text, isPossible, step) {
    const onclick = () => {
      this.#skip += step * this.size;
      redraw();
    };
    return h("button.button", { type: "button", "aria-disabled": !isPossible, onclick }, text);
  }
}
