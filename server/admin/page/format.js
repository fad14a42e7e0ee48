// Amounts, times and messages as people read them.

import { h } from "./dom.js";

export const DAY_MS = 86400000;

const compactNumbers = new Intl.NumberFormat("en", { notation: "compact" });
const lists = new Intl.ListFormat("en-GB");

export const compact = (number) => compactNumbers.format(number);
export const listed = (names) => lists.format(names);
export const counted = (count, noun) => `${compact(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const tokensOf = (usage) => usage.input_tokens + usage.output_tokens;

const STEPS = {
  bytes: { GB: 2 ** 30, MB: 2 ** 20, KB: 2 ** 10, B: 1 },
  seconds: { h: 3600, min: 60, s: 1 },
};

// Exact, and in a form that the server reads back.
export function amount(value, unit) {
  if (value === 0) return "none";
  if (unit === "count") return value.toLocaleString("en");
  const [name, size] = Object.entries(STEPS[unit]).find(([, size]) => value % size === 0);
  return `${value / size} ${name}`;
}

export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function ago(ms) {
  const minutes = Math.floor(ms / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (ms < DAY_MS) return `${Math.floor(minutes / 60)} h ago`;
  return `${counted(Math.floor(ms / DAY_MS), "day")} ago`;
}

// One of the server's messages, in which backticks mark what to type.
export function sentence(text) {
  const keepsItsCase = /^(guestroom|bubblewrap|\S*[./:_])/.test(text);
  const whole = (keepsItsCase ? text : capitalized(text)) + (/[.?]$/.test(text) ? "" : ".");
  return whole.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
}
