// Line icons, on a grid of 24.

import { h } from "./dom.js";

const SHIELD = "M12 3l7.5 2.8v5.7c0 4.5-3 7.9-7.5 9.5c-4.5-1.6-7.5-5-7.5-9.5V5.8z";

const PATHS = {
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  dash: "M7 12h10",
  plus: "M12 5v14M5 12h14",
  warning: "M12 4l9 16H3zM12 10.5v4M12 17.2v.1",
  "shield-good": `${SHIELD}M8.8 12l2.3 2.3l4.2-4.5`,
  "shield-warn": `${SHIELD}M12 8v4.5M12 15.7v.1`,
  "shield-bad": `${SHIELD}M9.5 9.3l5 5M14.5 9.3l-5 5`,
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
