// Dataform's API as a definition sees it, and the functions that the rewritten definition reports through.
// This file is the body of a function of `host`, which host.rs provides.
// It runs once. All that a job then changes is undone before the next.

/* global host, distrustLocale, projectConfigWith, setVariables, unsetReads */
/* exported run, culprit */

// Were one of its functions freed, rewinding could not bring it back.
Object.freeze(host);

// ---- Values that cannot be known ----

/** How often `unknown` was used. An error right after a use is a consequence, not a new mistake. */
let unknownUses = 0;

/**
 * Takes the place of whatever failed. It can be read, called and spread, and prints as a hole.
 * @type {any}
 */
const unknown = new Proxy(Object.assign(() => {}, { [host.hole]: true }), {
  apply: () => unknown,
  get(_, key) {
    unknownUses++;
    if (key === Symbol.toPrimitive || key === "toJSON") return () => host.hole;
    return key === Symbol.iterator ? () => [unknown].values() : unknown;
  },
});

const { projectConfig, unset } = projectConfigWith(unknown);
distrustLocale(unknown);

/** @param {unknown} value */
const isUnknown = (value) => value === unknown || value === unset || (typeof value === "string" && value.includes(host.hole));

/** @param {unknown} value */
const knownText = (value) => (typeof value === "string" && value && !isUnknown(value) ? value : undefined);

// ---- Reporting ----

/** The place in the definition that is running, and the last one that started. */
let site = 0;
let latestSite = 0;
/** How many of the definition's own `try` blocks are running. They get their errors. */
let tryDepth = 0;
/** The outermost loop that is running, and the place that was running when a limit was reached. */
let loopSite = 0;
let fatalSite = 0;
let hasFailed = false;

/** @param {ReferenceError} error */
const missingName = (error) => error.message.split(" ")[0];

/** Asked after a limit has ended the run. */
const culprit = () => fatalSite || loopSite || site;

/**
 * @param {number} at
 * @param {any} error
 */
function report(at, error) {
  // A new include of that name would define it, so the result depends on there being none.
  if (error instanceof ReferenceError) host.resolve(`includes/${missingName(error)}.js`, undefined);
  if (host.isFatal(error)) fatalSite = culprit();
  if (host.isFatal(error) || tryDepth > 0) throw error;
  hasFailed = true;
  host.fault(at, error);
}

/**
 * A script that checks a value which we cannot know, and throws, may well be content with the real one.
 * @param {any} error
 */
const mayBeVerdict = (error) => error?.constructor === Error && !("missingPath" in error);

/**
 * An error for which the host has a message of its own.
 * @param {"NotAFunction" | "MisplacedPublishArguments"} ownCause
 */
const errorOf = (ownCause) => Object.assign(new TypeError(ownCause), { ownCause });

/**
 * `getPublishConfig` checks nothing, so arguments out of order give options with no dataset, or with no type.
 * @param {any[]} values
 * @param {any} options
 */
function hasMisplacedArguments(values, options) {
  if (values.includes(unknown)) return false;
  const modulePosition = values.findLastIndex((value) => value?.targetDatasetId);
  const isModuleMisplaced = (modulePosition >= 0 && modulePosition !== 2) || Array.isArray(values[2]);
  return typeof options?.type === "object" || (isModuleMisplaced && !options?.schema && !options?.dataset);
}

/**
 * Cuts a text into what a call of `replace` or `replaceAll` keeps and what it replaces, in turn.
 * @param {Function} callee
 * @param {unknown} text
 * @param {unknown} pattern
 * @returns {string[]} Nothing for any other call.
 */
function replacedPieces(callee, text, pattern) {
  if (callee !== String.prototype.replace && callee !== String.prototype.replaceAll) return [];
  // A sticky pattern would not match the same text twice.
  const isRepeatable = typeof pattern === "string" || (pattern instanceof RegExp && !pattern.sticky);
  return typeof text === "string" && isRepeatable ? callee.call(text, pattern, "\0$&\0").split("\0") : [];
}

const hooks = {
  unknown,

  /**
   * @param {number} at
   * @param {any} error
   */
  statementFailed(at, error) {
    if (!mayBeVerdict(error) || unknownUses + unsetReads === 0) report(at, error);
    loopSite = 0;
  },

  /**
   * Notes the outcome of a condition on variables.
   * @param {number} at
   * @param {unknown} condition
   */
  decided(at, condition) {
    host.decided(at, Boolean(condition));
    return condition;
  },

  /** @param {number} at */
  loopStarts(at) {
    loopSite ||= at;
  },

  /** @param {number} at */
  loopEnds(at) {
    if (loopSite === at) loopSite = 0;
  },

  /** @param {number} step */
  trying(step) {
    tryDepth += step;
  },

  /**
   * Runs `action`, and goes on with `unknown` if it throws.
   * @param {number} at
   * @param {() => any} action
   * @returns {any}
   */
  guard(at, action) {
    const outerSite = site;
    const outerLoop = loopSite;
    const uses = unknownUses;
    const reads = unsetReads;
    site = latestSite = at;
    try {
      return action();
    } catch (error) {
      if (isCuredByIncludes(error)) return hooks.guard(at, action);
      const isConsequence = unknownUses > uses || (unsetReads > reads && mayBeVerdict(error));
      if (!isConsequence || host.isFatal(error)) report(at, error);
      unknownUses++;
      return unknown;
    } finally {
      site = outerSite;
      loopSite = outerLoop;
    }
  },

  /**
   * Evaluates a `${…}`.
   * @param {number} at
   * @param {() => any} expression
   */
  show(at, expression) {
    const first = host.mark();
    let isNothing = false;
    const shown = hooks.guard(at, () => {
      const uses = unknownUses;
      const value = expression();
      // Arithmetic on an unknown value gives `NaN`, and a lookup by one gives `undefined`.
      if ((Number.isNaN(value) && unknownUses > 0) || (value === undefined && unknownUses > uses)) return unknown;
      const text = `${value}`;
      const isObject = typeof value === "function" || (typeof value === "object" && text.includes("[object Object]"));
      isNothing = value === undefined || value === null || Number.isNaN(value) || (isObject && value !== unknown);
      return text;
    });
    const text = `${shown}`;
    host.interpolated(at, first, text, isNothing);
    return text;
  },

  /**
   * Makes a call.
   * @param {number} at
   * @param {string | null} method
   * @param {() => any[]} operands The receiver of `method`, or else the function; then the arguments.
   */
  call(at, method, operands) {
    const first = host.mark();
    return hooks.guard(at, () => {
      const values = operands();
      const subject = values.shift();
      const callee = method === null ? subject : subject[method];
      if (typeof callee !== "function") throw errorOf("NotAFunction");
      if (values.some(isUnknown)) unknownUses++;

      const result = callee.apply(method === null ? undefined : subject, values);
      const helper = helpers.get(callee);
      if (helper) {
        const lacksArgument = values.length < callee.length || values.includes(undefined);
        host.helperCalled(at, first, [helper.include, method ?? helper.name], values, result, lacksArgument);
        if (helper.name === "getPublishConfig" && hasMisplacedArguments(values, result)) {
          throw errorOf("MisplacedPublishArguments");
        }
      }
      const pieces = replacedPieces(callee, subject, values[0]);
      if (pieces.length > 1) host.replaced(at, first, pieces, result);
      return result;
    });
  },

  /**
   * Adds the action of a SQLX file.
   * @param {number} at
   * @param {string} name
   * @param {any} options
   * @param {(action: any) => void} addStatements
   */
  sqlx(at, name, options, addStatements) {
    site = at;
    if (options.type === "test") return void addTest(options);
    if (options.type === "dataPreparation") Object.assign(globalThis, { EXPECT: unknown });
    const stated = { name, type: options === unknown ? unknown : "operations", ...options };
    addStatements(addAction(stated, { options: asJson(stated) }));
  },
};

// ---- Includes ----

/** @type {string[]} */
let globalIncludes = [];
/** @type {Map<string, { exports: any }>} */
const modules = new Map();
/** @type {Map<unknown, { include: string, name: string }>} */
const helpers = new Map();

/**
 * @param {string} [from] The include that requires.
 * @returns {(path: string) => any}
 */
const requireFrom = (from) => (path) => {
  if (path === "@dataform/core") return new Proxy({ session }, { get: (core, key) => Reflect.get(core, key) ?? unknown });
  // Dataform can require YAML, which is not among the files that are read here.
  if (/\.ya?ml$/.test(`${path}`)) return unknown;
  const include = host.resolve(`${path}`, from);
  if (include !== undefined) return load(include);
  throw Object.assign(new Error(`Cannot find module '${path}'`), { missingPath: `${path}`, missingFrom: from });
};

/** @param {string} include */
function load(include) {
  if (include === "config.js") return config;
  const loaded = modules.get(include);
  if (loaded) return loaded.exports;

  /** @type {{ exports: any }} */
  const module = { exports: {} };
  modules.set(include, module);
  try {
    host.compile(include).call(module.exports, module.exports, requireFrom(include), module);
  } catch (error) {
    module.exports = unknown;
    throw error;
  }
  if (isWithholding && include === "publish_config.js") letPassOn(module.exports);
  for (const name of Object.keys(module.exports ?? {})) {
    const value = module.exports[name];
    if (typeof value === "function" && value !== unknown && !helpers.has(value)) helpers.set(value, { include, name });
  }
  return module.exports;
}

/**
 * Dataform runs every top-level include first, and one of them may set a global.
 * @param {unknown} error
 */
function isCuredByIncludes(error) {
  if (!(error instanceof ReferenceError)) return false;
  const name = missingName(error);
  if (name in globalThis) return false;
  for (const stem of globalIncludes) {
    try {
      requireFrom()(`includes/${stem}.js`);
    } catch {
      // Its own mistakes are reported where it is used.
      modules.delete(`${stem}.js`);
    }
  }
  return name in globalThis;
}

/**
 * One section of `config`, which parses a module when it is first read.
 * @param {string} section
 */
function lazySection(section) {
  /** @type {(parsed: any, id: string | symbol) => any} */
  const withModule = (parsed, id) => {
    const json = typeof id === "string" && !Object.hasOwn(parsed, id) && host.module(section, id);
    if (json) parsed[id] = JSON.parse(json);
    return parsed;
  };
  return new Proxy({}, {
    get: (parsed, id) => withModule(parsed, id)[id],
    has: (parsed, id) => id in withModule(parsed, id),
    ownKeys: () => host.moduleIds(section),
    getOwnPropertyDescriptor: (parsed, id) => Object.getOwnPropertyDescriptor(withModule(parsed, id), id),
  });
}

const config = { foundation: lazySection("foundation"), product: lazySection("product") };

// ---- The table's config ----

/** @type {any} */
let tableConfig;

/**
 * An object that gets its members when it is first looked into. `asJson` does not count, as it leaves the object out.
 * @param {() => object} members
 */
function lazyObject(members) {
  const target = {};
  let isFilled = false;
  const fill = () => {
    if (!isFilled) Object.defineProperties(target, Object.getOwnPropertyDescriptors(members()));
    isFilled = true;
  };
  /** @type {(target: any, key: string | symbol) => unknown} */
  const get = (_, key) => (key !== "toJSON" && fill(), Reflect.get(target, key));
  return new Proxy(target, new Proxy({}, { get: (_, trap) => (trap === "get" ? get : fill()) }));
}

/** @param {Job} job */
function tableConfigOf(job) {
  const parsed = JSON.parse(job.tableConfig);
  if (job.hasColumns) parsed.columns = lazyObject(() => JSON.parse(host.columns()));
  isWithholding = job.withholdsAnnotation;
  if (!isWithholding) return parsed;
  for (const key of ANNOTATED) parsed[key] = lazyObject(() => ((hasOpenedWithheld = true), {}));
  return watchingWithheld(parsed);
}

// An outline runs without the annotation. It holds only if `getPublishConfig` and `publish` alone handle its stand-ins.

/** @type {(string | symbol)[]} */
const ANNOTATED = ["description", "columns"];
let isWithholding = false;
let hasAskedForWithheld = false;
let hasOpenedWithheld = false;

/** @param {object} options */
function watchingWithheld(options) {
  /** @type {(trap: (target: object, key: string | symbol) => any) => typeof trap} */
  const noting = (trap) => (target, key) => ((hasAskedForWithheld ||= ANNOTATED.includes(key)), trap(target, key));
  const { get, has, getOwnPropertyDescriptor } = Reflect;
  return new Proxy(options, { get: noting(get), has: noting(has), getOwnPropertyDescriptor: noting(getOwnPropertyDescriptor) });
}

/**
 * Does work that only passes the annotation's texts on.
 * @template T
 * @param {() => T} work
 */
function passingOn(work) {
  const hadAsked = hasAskedForWithheld;
  const result = work();
  hasAskedForWithheld = hadAsked;
  return result;
}

/** @param {any} exports Those of publish_config.js. */
function letPassOn(exports) {
  const original = exports?.getPublishConfig;
  if (typeof original !== "function") return;
  /** @type {(...values: unknown[]) => object} */
  const watched = (...values) => watchingWithheld(passingOn(() => original.apply(exports, values)));
  Reflect.set(exports, "getPublishConfig", watched);
}

// ---- Actions ----

const TABLE_TYPES = ["table", "view", "incremental"];
const OPTIONS = ["type", "database", "schema", "uniqueKey", "bigquery", "hasOutput", "disabled", "assertions", "protected", "materialized"];
const IGNORED = ["dependencies", "tags", "description", "columns", "hermetic", "where", "jitCode"];
const TAKE_SQL = ["query", "queries", "preOps", "postOps", "jitCode"];
const SCHEMA_CHANGES = ["IGNORE", "FAIL", "EXTEND", "SYNCHRONIZE"];

/** @typedef {{ function?: string, name?: string, options: string, calls?: unknown[] }} Given What an action is made with. */
/** @typedef {{ site: number, options: any, given: Given, texts: { role: string, site: number, source: any }[] }} Action */

/** @type {Action[]} */
const actions = [];

/**
 * Options as JSON, for the host to verify. `undefined` is marked, and the annotation's texts are left out.
 * @param {unknown} options
 */
function asJson(options) {
  /** @type {(key: string, value: unknown) => unknown} */
  const replace = (key, value) => {
    if (value === undefined) return "\0undefined";
    if (key === "columns" && value === tableConfig.columns) return { annotated: "" };
    if (key === "description" && value === tableConfig.description) return "annotated";
    return Number.isNaN(value) || value === unset ? host.hole : typeof value === "function" || value;
  };
  const uses = unknownUses;
  try {
    return passingOn(() => JSON.stringify(options, replace));
  } catch (error) {
    if (host.isFatal(error)) throw error;
    return "null";
  } finally {
    unknownUses = uses;
  }
}

/** @param {string} role */
const addText = (role) => (/** @type {Action} */ action, /** @type {unknown} */ source) => action.texts.push({ role, site, source });

/** @type {Record<string, (action: Action, value: any) => unknown>} */
const ACTION_METHODS = {
  ...Object.fromEntries(OPTIONS.map((name) => [name, (/** @type {Action} */ { options }, value = true) => (options[name] = value)])),
  ...Object.fromEntries([...IGNORED, "setDependOnDependencyAssertions"].map((name) => [name, () => {}])),
  dependencies: ({ options }, more) => (options.dependencies = [options.dependencies ?? [], more].flat()),
  config: ({ options }, more) => passingOn(() => Object.assign(options, more)),
  query: addText("Query"),
  queries: addText("Query"),
  preOps: addText("PreOp"),
  postOps: addText("PostOp"),
};

const ACTION = Symbol();

/** @type {Record<string, Function>} */
const BUILDER = {};
for (const [name, apply] of Object.entries(ACTION_METHODS)) {
  /** @this {{ [ACTION]: Action }} */
  BUILDER[name] = function (/** @type {unknown} */ value) {
    const argument = TAKE_SQL.includes(name) ? "" : asJson(name === "where" ? `${value}` : value);
    this[ACTION].given.calls?.push({ site, method: name, argument });
    apply(this[ACTION], value);
    return this;
  };
}

/**
 * @param {any} options
 * @param {Given} given
 * @returns {any} What the definition calls its methods on.
 */
function addAction(options, given) {
  /** @type {Action} */
  const action = { site, options, given: Object.assign(given, { calls: [] }), texts: [] };
  actions.push(action);
  return { __proto__: BUILDER, [ACTION]: action };
}

/**
 * `publish`, `operate` or `assert`, whose second argument is either the options or the SQL.
 * @param {string} type
 * @returns {(name: string, second?: any) => any}
 */
const actionOfType = (type) => (name, second) => {
  const hasOptions = second === unknown || (typeof second === "object" && !Array.isArray(second));
  const options = passingOn(() => ({ name, ...(hasOptions && second) }));
  const given = { function: type, name: knownText(name), options: asJson(Array.isArray(second) ? second : options) };
  const builder = addAction({ ...options, type: (type === "view" && options.type) || (options[host.hole] ?? type) }, given);
  return hasOptions || !second ? builder : builder.query(second);
};

/**
 * The action that a name, a list of its parts or an object stands for, if it is known.
 * @param {any} given
 */
function targetOf(given) {
  const isObject = typeof given === "object" && given && !Array.isArray(given);
  const parts = isObject ? [given.database ?? given.project, given.schema ?? given.dataset, given.name] : [given].flat();
  const [name, dataset, project] = parts.map(knownText).toReversed();
  return name && !parts.some(isUnknown) ? { project, dataset, name } : null;
}

/** @type {{ site: number, options: any, inputs: unknown[] }[]} */
const tests = [];

/** @param {any} options */
function addTest(options) {
  /** @type {(typeof tests)[number]} */
  const test = { site, options: { ...options }, inputs: [] };
  tests.push(test);
  /** @type {Record<string, (value: any) => unknown>} */
  const builder = {
    config: (more) => (Object.assign(test.options, more), builder),
    dataset: (dataset) => builder.config({ dataset }),
    input: (name) => (test.inputs.push(targetOf(name)), builder),
    expect: () => builder,
  };
  return builder;
}

/** @param {unknown} flag */
const isOn = (flag) => Boolean(flag) && !isUnknown(flag);

/** @param {unknown} list */
const knownTexts = (list) => (list === undefined ? [] : [list].flat().filter(knownText));

/**
 * What the options say about merges, checks and order.
 * @param {any} options
 */
function describeRuns({ bigquery, assertions, onSchemaChange, ...options }) {
  const keys = [assertions?.uniqueKey, ...[assertions?.uniqueKeys].flat()].map((key) => knownTexts(key?.uniqueKey ?? key));
  const dependencies = [options.dependencies, options.dependencyTargets].flat();
  const change = typeof onSchemaChange === "number" ? SCHEMA_CHANGES[onSchemaChange] : knownText(onSchemaChange);
  return {
    onSchemaChange: SCHEMA_CHANGES.find((known) => known === change?.toUpperCase()) ?? "IGNORE",
    requiresPartitionFilter: isOn(bigquery?.requirePartitionFilter ?? options.requirePartitionFilter),
    isProtected: isOn(options.protected),
    isMaterializedView: isOn(options.materialized),
    overwritesPartitions: ["2", "INSERT_OVERWRITE"].includes(String(options.incrementalStrategy).toUpperCase()),
    updatePartitionFilter: knownText(bigquery?.updatePartitionFilter ?? options.updatePartitionFilter),
    incrementalPredicates: knownTexts(bigquery?.incrementalPredicates ?? options.incrementalPredicates),
    assertions: {
      uniqueKeys: keys.filter((key) => key.length > 0),
      nonNull: knownTexts(assertions?.nonNull),
      rowConditions: knownTexts(assertions?.rowConditions),
    },
    dependencies: dependencies.map((it) => targetOf(knownText(it)?.split(".") ?? it)).filter(Boolean),
  };
}

/**
 * A project or dataset that is unknown without any failure comes from a variable, and is a hole.
 * @param {unknown} part
 */
const pathPart = (part) => (isUnknown(part) && !hasFailed ? host.hole : knownText(part));

/**
 * @param {Action} action
 * @param {{ project?: string, dataset?: string }} defaults
 */
function describe({ site, options, given }, defaults) {
  const { name, uniqueKey, bigquery } = options;
  // A data preparation makes a table whose columns only BigQuery knows.
  const type = options.type === "dataPreparation" ? "operations" : options.type;
  const project = [options.database, options.project, defaults.project].find((part) => part || part === unset);
  const dataset = [options.schema, options.dataset, type !== "assertion" && defaults.dataset].find((part) => part || part === unset);
  const isValid = [...TABLE_TYPES, "operations", "assertion", "declaration"].includes(type);
  // A wrong type that comes from the table settings is reported there.
  if (!isValid && !isUnknown(type) && type !== tableConfig.materializationType) {
    report(site, new Error(`Dataform has no action type '${type}'`));
  }
  const keys = [uniqueKey ?? []].flat();
  const guessedType = TABLE_TYPES.find((known) => known === tableConfig.materializationType) ?? "table";
  return {
    site,
    kind: isValid ? type : guessedType,
    target: { project: pathPart(project), dataset: pathPart(dataset), name: knownText(name) ?? tableConfig.tableName ?? "" },
    isKnown: isValid && !options[host.hole] && ![name, hasFailed && dataset, ...keys].some(isUnknown),
    hasOutput: options.type !== "operations" || Boolean(options.hasOutput),
    isDisabled: options.disabled === true,
    uniqueKeys: keys.filter(knownText),
    partitionBy: knownText(bigquery?.partitionBy ?? options.partitionBy),
    clusterBy: knownTexts(bigquery?.clusterBy ?? options.clusterBy),
    ...describeRuns(options),
    given,
  };
}

/** @typedef {ReturnType<typeof describe>["target"]} Target */

/** The members of `ctx` that set an option, which comes too late to matter. */
const IDLE_CONTEXT = Object.fromEntries([...OPTIONS, ...IGNORED].map((name) => [name, () => ""]));

/**
 * The `ctx` of one run.
 * @param {Action} action
 * @param {Target} own
 * @param {Target[]} siblings All that this file publishes.
 * @param {boolean} incremental
 */
function contextOf(action, own, siblings, incremental) {
  /** @type {(kind: string) => (...parts: any[]) => string} */
  const reference = (kind) => (...parts) => {
    const [first] = parts;
    const isObject = typeof first === "object" && first && !Array.isArray(first);
    const given = isObject ? [first.database ?? first.project, first.schema ?? first.dataset, first.name] : parts.flat();
    if (given.some(isUnknown)) return unknown;
    const [name, dataset, project] = given.toReversed();
    if (!name || given.length > 3 || !(isObject ? [name] : given).every((part) => typeof part === "string")) {
      throw new Error(`${kind.toLowerCase()} takes a name, with a dataset and a project before it, but got (${given.map(String).join(", ")})`);
    }
    const guess = siblings.find((sibling) => sibling.name === name) ?? own;
    return host.referred(site, kind, [project, dataset, name], [guess.project, guess.dataset]);
  };

  /** @type {(role: string) => (source: unknown) => string} */
  const addOperations = (role) => (source) => (incremental || addText(role)(action, source), "");

  /** @type {any} */
  const context = {
    __proto__: IDLE_CONTEXT,
    ref: reference("Ref"),
    resolve: reference("Resolve"),
    self: () => host.referred(site, "Own", [own.project, own.dataset, own.name], []),
    name: () => own.name,
    schema: () => own.dataset ?? unknown,
    database: () => own.project ?? unknown,
    incremental: () => incremental,
    /** @type {(condition: unknown, yes: unknown, no?: unknown) => unknown} */
    when: (condition, yes, no = "") => (condition === unknown ? unknown : condition ? yes : no),
    apply: (/** @type {any} */ source) => (typeof source === "function" ? source(context) : source),
    preOps: addOperations("PreOp"),
    postOps: addOperations("PostOp"),
  };
  if (["operations", "assertion"].includes(action.options.type)) delete context.incremental;
  return context;
}

/** @param {Job} job */
function renderActions({ skipsSql, defaults }) {
  for (const { site, options, inputs } of tests) {
    host.test(JSON.stringify({ site, inputs, subject: targetOf(options.dataset), options: asJson(options) }));
  }
  const defaultPlace = JSON.parse(defaults);
  const described = actions.map((action) => describe(action, defaultPlace));
  const targets = described.map(({ target }) => target);
  described.forEach((options, index) => {
    const action = actions[index];
    host.action(JSON.stringify(options));
    if (skipsSql) return;
    for (const incremental of options.kind === "incremental" ? [false, true] : [false]) {
      const context = contextOf(action, options.target, targets, incremental);
      const query = action.texts.findLast(({ role }) => role === "Query");
      for (const text of action.texts) {
        if (text.role === "Query" && text !== query) continue;
        const first = host.mark();
        const statements = hooks.guard(text.site, () => statementsOf(context.apply(text.source)));
        const role = text === query && options.kind === "operations" ? "Operation" : text.role;
        host.rendered(text.site, first, role, incremental, statements === unknown ? [host.hole] : statements);
      }
    }
  });
}

/** @param {unknown} value */
function statementsOf(value) {
  const statements = [value].flat();
  const wrong = statements.findIndex((statement) => typeof statement !== "string" && !isUnknown(statement));
  if (wrong >= 0) throw new TypeError(`the SQL must be a string, but it is ${typeof statements[wrong]}`);
  return statements.map(String);
}

// ---- The run ----

const session = {
  publish: actionOfType("view"),
  operate: actionOfType("operations"),
  assert: actionOfType("assertion"),
  declare: (/** @type {any} */ options) =>
    addAction({ ...options, type: "declaration" }, { function: "declaration", options: asJson(options) }),
  test: (/** @type {string} */ name) => addTest({ name }),
  jitData() {},
  // These give no SQL, or read what the analysis cannot see.
  notebook: unknown,
  getContents: unknown,
  projectConfig,
};
const SILENT_CONSOLE = new Proxy({}, { get: () => () => {} });
const { publish, operate, assert, declare, test, jitData, notebook, getContents } = session;
Object.assign(globalThis, { publish, operate, assert, declare, test, jitData, notebook, getContents });
Object.assign(globalThis, { dataform: session, config, global: globalThis, console: SILENT_CONSOLE, Intl: unknown, __filename: unknown });

// Equal inputs must give equal SQL, so the clock stands at the start of the day and chance follows a fixed sequence.
const clock = Date.now;
let today = 0;
let seed = 1;
Math.random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
Date.now = () => today;
globalThis.Date = new Proxy(Date, {
  apply: (Original) => new Original(today).toString(),
  construct: (Original, parts, target) => Reflect.construct(Original, parts.length ? parts : [today], target),
});

/**
 * @param {(...parameters: unknown[]) => void} program
 * @param {Job} job
 * @returns {boolean} Whether it used a value that is not known.
 */
function run(program, job) {
  today = clock() - (clock() % 86_400_000);
  tableConfig = tableConfigOf(job);
  globalIncludes = job.globals;
  setVariables(job);
  // Nothing here needs JavaScript's own `escape` or `unescape`.
  for (const stem of globalIncludes.filter((name) => !(name in globalThis) || name.endsWith("escape"))) {
    Object.defineProperty(globalThis, stem, {
      configurable: true,
      get: () => requireFrom()(`includes/${stem}.js`),
      set(value) {
        Object.defineProperty(globalThis, stem, { value, writable: true });
      },
    });
  }
  try {
    program.call({}, hooks, job.texts, requireFrom(), { exports: {} }, {}, JSON.parse(job.moduleContext), tableConfig);
  } catch (error) {
    report(latestSite, error);
  }
  renderActions(job);
  return unknownUses > 0 || hasAskedForWithheld || hasOpenedWithheld;
}

