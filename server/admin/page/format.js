// Amounts, times and messages as people read them.

import { h } from "./dom.js";

export const DAY_MS = 86400000;

const compactNumbers = new Intl.NumberFormat("en", { notation: "compact" });
const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
const lists = new Intl.ListFormat("en-GB");

export const compact = (number) => compactNumbers.format(number);
export const listed = (names) => lists.format(names);
export const exact = (number) => number.toLocaleString("en");
export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const tokensOf = (usage) => usage.input_tokens + usage.output_tokens;

export const moment = (ms) => moments.format(ms);

const inDollars = (value, maximumFractionDigits) =>
  `$${value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits })}`;
export const exactDollars = (value) => inDollars(value, 9);

// What was spent never looks like nothing.
export function dollars(value) {
  if (value > 0 && value < 0.0001) return "< $0.0001";
  return inDollars(value, value < 0.01 ? 4 : 2);
}

// These two take a run's figures or a sum of usage. "≈" marks an estimate, and "+" a cost that
// leaves out tokens which have no price.
export const tokenCount = (sum, show = exact) =>
  `${sum.estimated ? "≈ " : ""}${show(tokensOf(sum))}`;

export function cost(sum, show = dollars) {
  const isPartial = sum.dollars === null || sum.unpriced_tokens > 0;
  if (isPartial && !sum.dollars) return "Unpriced";
  return `${sum.estimated ? "≈ " : ""}${show(sum.dollars)}${isPartial ? " +" : ""}`;
}

const STEPS = {
  bytes: { TB: 2 ** 40, GB: 2 ** 30, MB: 2 ** 20, KB: 2 ** 10, B: 1 },
  seconds: { days: 86400, h: 3600, min: 60, s: 1 },
};

// Exact, and but for a time in a form that the server reads back. Only "places" and a "rate" can be
// nought; elsewhere that is no limit.
export function amount(value, unit) {
  if (unit === "time") return value ? moment(value) : "never";
  if (unit === "rate") return exactDollars(value);
  if (unit === "places") return exact(value);
  if (value === 0) return "unlimited";
  if (unit === "dollars") return exactDollars(value);
  if (unit === "count") return exact(value);
  const fits = ([name, size]) =>
    unit === "bytes"
      ? value >= size && (value * 4) % size === 0
      : value % size === 0 && (name !== "days" || value > size);
  const [name, size] = Object.entries(STEPS[unit]).find(fits);
  return `${value / size} ${name}`;
}

export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

// To the nearest of the largest unit.
export function span(ms) {
  const minutes = Math.round(ms / 60000);
  const hours = Math.round(minutes / 60);
  if (minutes < 60) return ms < 60000 ? "under a minute" : `${minutes} min`;
  return hours < 24 ? `${hours} h` : counted(Math.round(hours / 24), "day");
}

export const ago = (ms) => (ms < 60000 ? "just now" : `${span(ms)} ago`);

// One of the server's messages, in which backticks mark what to type.
export function sentence(text) {
  const keepsItsCase = /^(guestroom|bubblewrap|\S*[./:_])/.test(text);
  const whole = (keepsItsCase ? text : capitalized(text)) + (/[.?]$/.test(text) ? "" : ".");
  return whole.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
}
