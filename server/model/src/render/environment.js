// What a definition reads of the place where it is compiled: Dataform's variables, and the locale.
// engine.rs puts this ahead of dataform.js, in one function.

/* global host */
/* exported projectConfigWith, setVariables, unsetReads, distrustLocale */

// ---- Variables ----

/** Cortex's build sets these itself, from its config. */
const BUILD_VARIABLE = /^cortex_(datasets|catalogs)_/;

/** How often a variable was read that is not set. */
let unsetReads = 0;

/** @type {Record<string, unknown>} */
const givenVariables = {};
/** @type {string[]} */
let holeVariables = [];

/** @param {Job} job */
function setVariables(job) {
  Object.defineProperties(givenVariables, Object.getOwnPropertyDescriptors(JSON.parse(job.variables)));
  holeVariables = job.holeVariables;
}

/** @param {any} unknown */
function projectConfigWith(unknown) {
  // An unset variable whose value is needed. It is as false as `undefined`, and in all else like `unknown`.
  const unset = host.asFalse(new Proxy(() => {}, { apply: () => unknown, get: (_, key) => unknown[key] }));

  const variables = new Proxy(givenVariables, {
    get(given, name) {
      if (typeof name !== "string") return undefined;
      if (BUILD_VARIABLE.test(name) && !(name in given)) return unknown;
      host.variableRead(name in given ? undefined : name);
      if (name in given) return given[name];
      unsetReads++;
      return holeVariables.includes(name) ? unset : undefined;
    },
    has: (given, name) => (host.variableRead(undefined), name in given),
    ownKeys: (given) => (host.variableRead(undefined), Object.keys(given)),
    getOwnPropertyDescriptor(given, name) {
      host.variableRead(undefined);
      return Object.getOwnPropertyDescriptor(given, name);
    },
  });

  const projectConfig = new Proxy({}, { get: (_, key) => (key === "vars" ? variables : unknown[key]) });
  return { projectConfig, unset };
}

// ---- The locale. QuickJS has no tables for it, so its own results would differ from those of Node.js. ----

/** The order of ASCII in the default collation. */
const COLLATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

/**
 * A text that sorts by its code units as `text` does in that collation: by letters first, and then lower case first.
 * @param {string} text
 */
function sortKey(text) {
  const letters = [...text.toLowerCase()].map((letter) => COLLATION.indexOf(letter) + 1);
  return String.fromCharCode(...letters, 0) + text.replace(/./gs, (letter) => (/[A-Z]/.test(letter) ? "1" : "0"));
}

/**
 * @param {any} type
 * @param {string[]} names
 * @param {(original: Function) => Function} replacement
 */
function replaceMethods(type, names, replacement) {
  for (const name of names) type.prototype[name] = replacement(type.prototype[name]);
}

/**
 * Makes each method that depends on the locale give what Node.js does, or else `unknown`.
 * @param {any} unknown
 */
function distrustLocale(unknown) {
  // How often two texts were compared whose order is not known.
  let unknownOrders = 0;
  String.prototype.localeCompare = function (/** @type {unknown[]} */ ...[other, locale = "en", options]) {
    const texts = [`${this}`, `${other}`];
    if (options !== undefined || !/^en\b/.test(`${locale}`) || texts.some((text) => /[^\t-\r -~]/.test(text))) {
      unknownOrders++;
      return unknown;
    }
    const [left, right] = texts.map(sortKey);
    return Number(left > right) - Number(left < right);
  };
  replaceMethods(Date, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"], () => () => unknown);
  for (const type of [Number, BigInt]) {
    // BigInt only inherits the method, and a new one must not show among the keys.
    Object.defineProperty(type.prototype, "toLocaleString", { value: () => unknown });
  }
  replaceMethods(String, ["toLocaleLowerCase", "toLocaleUpperCase"], (original) =>
    /** @this {string} */
    function (locale = "en") {
      return /^(az|el|hy|lt|tr)\b/i.test(locale) ? unknown : original.call(this);
    });
  replaceMethods(Array, ["sort", "toSorted"], (original) =>
    /**
     * @this {unknown[]}
     * @param {unknown} compare
     */
    function (compare) {
      const before = unknownOrders;
      const sorted = original.call(this, compare);
      return unknownOrders === before ? sorted : sorted.fill(unknown);
    });
}
